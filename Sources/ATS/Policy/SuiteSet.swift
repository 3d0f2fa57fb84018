import Evidence

/// The groups of cipher suites that Apple's client can offer.
package enum SuiteSet: Sendable {
  /// What ATS accepts by default.
  case forwardSecret
  /// Added by `NSExceptionRequiresForwardSecrecy` = NO.
  case staticRSA
  /// Offered with ATS off or, from iOS 18, under an entry with both relaxing keys.
  case legacy

  /// What replaces all three when the NIAP package is required.
  package static let niap: [UInt16] = [0x1301, 0x1302, 0x1303, 0xC02B, 0xC02C, 0xC02F, 0xC030]

  /// Nil for a suite that no key enables on this OS.
  package init?(_ suite: CipherSuite, on profile: Profile) {
    switch (suite.rawValue, profile) {
    case (0xC02B, _), (0xC02C, _), (0xC02F, _), (0xC030, _), (0xC009, _), (0xC00A, _), (0xC013, _),
      (0xC014, .ios10...), (0xCCA8...0xCCA9, .ios11...), (0x1301...0x1303, .ios12...),
      (0xC023...0xC024, ...Profile.ios14), (0xC027...0xC028, ...Profile.ios14):
      self = .forwardSecret
    case (0x009C, _), (0x009D, _), (0x002F, _), (0x0035, _), (0x003C...0x003D, ...Profile.ios14):
      self = .staticRSA
    case (0xC008, _), (0xC012, _), (0x000A, _), (0xC014, .ios9), (0xC007, .ios9), (0xC011, .ios9),
      (0x0004...0x0005, .ios9):
      self = .legacy
    default: return nil
    }
  }
}
