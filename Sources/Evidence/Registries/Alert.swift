/// An alert's description (RFC 8446 §6).
package struct Alert: CodePoint {
  package var rawValue: UInt8

  package init(rawValue: UInt8) { self.rawValue = rawValue }
  package init(integerLiteral value: UInt8) { rawValue = value }

  package static var closeNotify: Self { 0 }
  package static var handshakeFailure: Self { 40 }
  package static var badCertificate: Self { 42 }
  package static var unsupportedCertificate: Self { 43 }
  package static var certificateRevoked: Self { 44 }
  package static var certificateExpired: Self { 45 }
  package static var certificateUnknown: Self { 46 }
  package static var illegalParameter: Self { 47 }
  package static var unknownCA: Self { 48 }
  package static var accessDenied: Self { 49 }
  package static var decryptError: Self { 51 }
  package static var protocolVersion: Self { 70 }
  package static var insufficientSecurity: Self { 71 }
  package static var internalError: Self { 80 }
  package static var userCanceled: Self { 90 }
  package static var unrecognizedName: Self { 112 }
  package static var certificateRequired: Self { 116 }
  package static var noApplicationProtocol: Self { 120 }

  /// Whether it says that the peer's certificate is at fault.
  package var blamesCertificate: Bool {
    switch self {
    case .badCertificate, .unsupportedCertificate, .certificateRevoked, .certificateExpired,
      .certificateUnknown, .unknownCA:
      true
    default: false
    }
  }
}

extension Alert: CustomStringConvertible {
  package var name: String? { Self.names[self] }

  package var description: String {
    name.map { "alert \(rawValue), \($0)" } ?? "alert \(rawValue)"
  }

  private static let names: [Self: String] = [
    .closeNotify: "close_notify", 10: "unexpected_message", 20: "bad_record_mac",
    21: "decryption_failed", 22: "record_overflow", 30: "decompression_failure",
    .handshakeFailure: "handshake_failure", 41: "no_certificate",
    .badCertificate: "bad_certificate", .unsupportedCertificate: "unsupported_certificate",
    .certificateRevoked: "certificate_revoked", .certificateExpired: "certificate_expired",
    .certificateUnknown: "certificate_unknown", .illegalParameter: "illegal_parameter",
    .unknownCA: "unknown_ca", .accessDenied: "access_denied", 50: "decode_error",
    .decryptError: "decrypt_error", 60: "export_restriction", .protocolVersion: "protocol_version",
    .insufficientSecurity: "insufficient_security", .internalError: "internal_error",
    86: "inappropriate_fallback", .userCanceled: "user_canceled", 100: "no_renegotiation",
    109: "missing_extension", 110: "unsupported_extension", .unrecognizedName: "unrecognized_name",
    .certificateRequired: "certificate_required", .noApplicationProtocol: "no_application_protocol",
  ]
}
