import Evidence

extension ErrorCode {
  /// The codes of Security's `SecBase.h` that a server's certificate can cause. Trust handlers log them.
  static let ofSecTrust: [ErrorCode] = [
    Self(-25318, "errSecCreateChainFailed", .missingIssuer),
    Self(-67602, "errSecHostNameMismatch", .hostname),
    Self(-67605, "errSecNoBasicConstraintsCA", .untrusted),
    Self(-67609, "errSecInvalidExtendedKeyUsage", .usage),
    Self(-67635, "errSecIncompleteCertRevocationCheck", .revoked),
    Self(-67735, "errSecUnsupportedKeySize", .untrustedKey),
    Self(-67747, "errSecInvalidDigestAlgorithm", .untrustedHash),
    Self(-67818, "errSecCertificateExpired", .expired),
    Self(-67819, "errSecCertificateNotValidYet", .expired),
    Self(-67820, "errSecCertificateRevoked", .revoked),
    Self(-67843, "errSecNotTrusted", .untrustedRoot),
    Self(-67900, "errSecCertificateNameNotAllowed", .untrusted),
    Self(-67901, "errSecCertificateValidityPeriodTooLong", .lifetime),
    Self(-67902, "errSecCertificateIsCA", .untrusted),
  ]

  /// As opposed to an `NSURLError` code.
  package var isOSStatus: Bool { code <= -9800 }
}
