import Evidence

extension HelloTemplate {
  /// The hello that Apple's client sends under `policy`, without X25519MLKEM768.
  package init(policy: Policy, on profile: Profile, assuming app: Assumptions) {
    let minimum = policy.effectiveMinimumVersion(on: profile, assuming: app)
    let versions = Self.versions(on: profile).filter { $0 >= minimum }
    let suites = Self.suiteOrder.filter {
      policy.accepts($0, on: profile) && (minimum < .tls13 || $0.isTLS13)
    }
    let curves: [NamedGroup] = [.secp256r1, .secp384r1, .secp521r1]
    switch profile {
    case ...Profile.ios10:
      self.init(
        versions: versions, suites: [0x00FF] + suites, groups: curves,
        signatureSchemes: [0x0401, 0x0201, 0x0501, 0x0601, 0x0403, 0x0203, 0x0503, 0x0603],
        extensions: [0, 10, 11, 13, 13172, 16, 5, 18] + (profile == .ios10 ? [23] : []))
    case ...Profile.ios14:
      self.init(
        versions: versions, suites: suites, groups: [.x25519] + curves,
        signatureSchemes: Self.schemeOrder,
        extensions: [65281, 0, 23, 13, 5, 13172, 18, 16, 11, 51, 45, 43, 10, 21])
    default:
      self.init(
        versions: versions, suites: suites, groups: [.x25519] + curves,
        signatureSchemes: Self.schemeOrder.filter { $0 != 0x0203 || profile < .ios18 },
        extensions: [0, 23, 65281, 10, 11, 16, 5, 13, 18, 51, 45, 43, 27]
          + (profile < .ios26 ? [21] : []))
      hasGREASE = true
    }
    if policy.requiresNIAP { signatureSchemes.removeAll { $0 == 0x0201 || $0 == 0x0203 } }
    protocols = ["h2", "http/1.1"]
  }

  /// Every version that the OS can speak, highest first.
  package static func versions(on profile: Profile) -> [ProtocolVersion] {
    (profile >= .ios12 ? [.tls13] : []) + [.tls12, .tls11, .tls10]
  }

  /// Apple's client does list 0x0805 twice.
  private static let schemeOrder: [SignatureScheme] = [
    0x0403, 0x0804, 0x0401, 0x0503, 0x0203, 0x0805, 0x0805, 0x0501, 0x0806, 0x0601, 0x0201,
  ]

  /// Every suite of `SuiteSet`, most preferred first.
  private static let suiteOrder: [CipherSuite] = [
    0x1301, 0x1302, 0x1303, 0xC02C, 0xC02B, 0xCCA9, 0xC030, 0xC02F, 0xCCA8, 0xC024, 0xC023, 0xC00A,
    0xC009, 0xC028, 0xC027, 0xC014, 0xC013, 0x009D, 0x009C, 0x003D, 0x003C, 0x0035, 0x002F, 0xC008,
    0xC012, 0x000A, 0xC007, 0xC011, 0x0005, 0x0004,
  ]
}
