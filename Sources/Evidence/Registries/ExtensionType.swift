/// RFC 8446 §4.2.
package struct ExtensionType: CodePoint {
  package var rawValue: UInt16

  package init(rawValue: UInt16) { self.rawValue = rawValue }
  package init(integerLiteral value: UInt16) { rawValue = value }

  package static var serverName: Self { 0 }
  package static var statusRequest: Self { 5 }
  package static var supportedGroups: Self { 10 }
  package static var ecPointFormats: Self { 11 }
  package static var signatureAlgorithms: Self { 13 }
  package static var alpn: Self { 16 }
  package static var signedCertificateTimestamp: Self { 18 }
  package static var serverCertificateType: Self { 20 }
  package static var padding: Self { 21 }
  package static var extendedMasterSecret: Self { 23 }
  package static var compressCertificate: Self { 27 }
  package static var sessionTicket: Self { 35 }
  package static var preSharedKey: Self { 41 }
  package static var earlyData: Self { 42 }
  package static var supportedVersions: Self { 43 }
  package static var cookie: Self { 44 }
  package static var pskKeyExchangeModes: Self { 45 }
  package static var keyShare: Self { 51 }
  package static var nextProtocolNegotiation: Self { 13172 }
  package static var encryptedClientHello: Self { 0xFE0D }
  package static var renegotiationInfo: Self { 0xFF01 }
}

extension ExtensionType: CustomStringConvertible {
  package var description: String { Self.names[self] ?? String(rawValue) }

  private static let names: [Self: String] = [
    .serverName: "server_name", 1: "max_fragment_length", .statusRequest: "status_request",
    .supportedGroups: "supported_groups", .ecPointFormats: "ec_point_formats",
    .signatureAlgorithms: "signature_algorithms", 15: "heartbeat", .alpn: "alpn",
    .signedCertificateTimestamp: "signed_certificate_timestamp", .padding: "padding",
    22: "encrypt_then_mac", .extendedMasterSecret: "extended_master_secret",
    .compressCertificate: "compress_certificate", 28: "record_size_limit",
    34: "delegated_credential", .sessionTicket: "session_ticket", .preSharedKey: "pre_shared_key",
    .earlyData: "early_data", .supportedVersions: "supported_versions", .cookie: "cookie",
    .pskKeyExchangeModes: "psk_key_exchange_modes", 49: "post_handshake_auth",
    50: "signature_algorithms_cert", .keyShare: "key_share", 57: "quic_transport_parameters",
    .nextProtocolNegotiation: "next_protocol_negotiation",
    .encryptedClientHello: "encrypted_client_hello", .renegotiationInfo: "renegotiation_info",
  ]
}
