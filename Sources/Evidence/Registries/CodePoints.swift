package struct HandshakeType: RawRepresentable, Hashable, Sendable {
  package var rawValue: UInt8

  package init(rawValue: UInt8) { self.rawValue = rawValue }

  package static var clientHello: Self { Self(rawValue: 1) }
  package static var serverHello: Self { Self(rawValue: 2) }
  package static var newSessionTicket: Self { Self(rawValue: 4) }
  /// A type of its own in the drafts of TLS 1.3; now a ServerHello with a fixed random.
  package static var helloRetryRequest: Self { Self(rawValue: 6) }
  package static var encryptedExtensions: Self { Self(rawValue: 8) }
  package static var certificate: Self { Self(rawValue: 11) }
  package static var serverKeyExchange: Self { Self(rawValue: 12) }
  package static var certificateRequest: Self { Self(rawValue: 13) }
  package static var serverHelloDone: Self { Self(rawValue: 14) }
  package static var certificateVerify: Self { Self(rawValue: 15) }
  package static var clientKeyExchange: Self { Self(rawValue: 16) }
  package static var finished: Self { Self(rawValue: 20) }
  package static var certificateStatus: Self { Self(rawValue: 22) }
  package static var compressedCertificate: Self { Self(rawValue: 25) }
}

package struct ExtensionType: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
  package var rawValue: UInt16

  package init(rawValue: UInt16) { self.rawValue = rawValue }

  package static var serverName: Self { Self(rawValue: 0) }
  package static var statusRequest: Self { Self(rawValue: 5) }
  package static var supportedGroups: Self { Self(rawValue: 10) }
  package static var signatureAlgorithms: Self { Self(rawValue: 13) }
  package static var alpn: Self { Self(rawValue: 16) }
  package static var signedCertificateTimestamp: Self { Self(rawValue: 18) }
  package static var extendedMasterSecret: Self { Self(rawValue: 23) }
  package static var compressCertificate: Self { Self(rawValue: 27) }
  package static var preSharedKey: Self { Self(rawValue: 41) }
  package static var earlyData: Self { Self(rawValue: 42) }
  package static var supportedVersions: Self { Self(rawValue: 43) }
  package static var keyShare: Self { Self(rawValue: 51) }
  package static var encryptedClientHello: Self { Self(rawValue: 0xFE0D) }

  package var description: String { Self.names[rawValue] ?? String(rawValue) }

  private static let names: [UInt16: String] = [
    0: "server_name", 1: "max_fragment_length", 5: "status_request", 10: "supported_groups",
    11: "ec_point_formats", 13: "signature_algorithms", 15: "heartbeat", 16: "alpn",
    18: "signed_certificate_timestamp", 21: "padding", 22: "encrypt_then_mac",
    23: "extended_master_secret", 27: "compress_certificate", 28: "record_size_limit",
    34: "delegated_credential", 35: "session_ticket", 41: "pre_shared_key", 42: "early_data",
    43: "supported_versions", 44: "cookie", 45: "psk_key_exchange_modes",
    49: "post_handshake_auth", 50: "signature_algorithms_cert", 51: "key_share",
    57: "quic_transport_parameters", 13172: "next_protocol_negotiation",
    0xFE0D: "encrypted_client_hello", 0xFF01: "renegotiation_info",
  ]
}

package struct NamedGroup: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
  package var rawValue: UInt16

  package init(rawValue: UInt16) { self.rawValue = rawValue }

  package static var secp256r1: Self { Self(rawValue: 23) }
  package static var secp384r1: Self { Self(rawValue: 24) }
  package static var secp521r1: Self { Self(rawValue: 25) }
  package static var x25519: Self { Self(rawValue: 29) }

  package var description: String { Self.names[rawValue] ?? "group \(rawValue)" }

  private static let names: [UInt16: String] = [
    19: "secp192r1", 21: "secp224r1", 22: "secp256k1", 23: "secp256r1", 24: "secp384r1",
    25: "secp521r1", 26: "brainpoolP256r1", 27: "brainpoolP384r1", 28: "brainpoolP512r1",
    29: "x25519", 30: "x448", 256: "ffdhe2048", 257: "ffdhe3072", 258: "ffdhe4096",
    259: "ffdhe6144", 260: "ffdhe8192", 0x11EC: "X25519MLKEM768", 0x6399: "X25519Kyber768Draft00",
    0xFF01: "an explicit prime curve", 0xFF02: "an explicit binary curve",
  ]
}

/// An alert's description (RFC 8446 §6).
package struct Alert: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
  package var rawValue: UInt8

  package init(rawValue: UInt8) { self.rawValue = rawValue }

  package static var closeNotify: Self { Self(rawValue: 0) }
  package static var handshakeFailure: Self { Self(rawValue: 40) }
  package static var protocolVersion: Self { Self(rawValue: 70) }
  package static var insufficientSecurity: Self { Self(rawValue: 71) }

  package var description: String {
    Self.names[rawValue].map { "alert \(rawValue), \($0)" } ?? "alert \(rawValue)"
  }

  private static let names: [UInt8: String] = [
    0: "close_notify", 10: "unexpected_message", 20: "bad_record_mac", 21: "decryption_failed",
    22: "record_overflow", 30: "decompression_failure", 40: "handshake_failure",
    41: "no_certificate", 42: "bad_certificate", 43: "unsupported_certificate",
    44: "certificate_revoked", 45: "certificate_expired", 46: "certificate_unknown",
    47: "illegal_parameter", 48: "unknown_ca", 49: "access_denied", 50: "decode_error",
    51: "decrypt_error", 60: "export_restriction", 70: "protocol_version",
    71: "insufficient_security", 80: "internal_error", 86: "inappropriate_fallback",
    90: "user_canceled", 100: "no_renegotiation", 109: "missing_extension",
    110: "unsupported_extension", 112: "unrecognized_name", 116: "certificate_required",
    120: "no_application_protocol",
  ]
}
