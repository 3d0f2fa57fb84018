import ATS

extension Article {
  /// Other words by which the article on device management is asked for, as stems.
  static let managementWords: [String] = [
    "mdm", "devicemanagement", "ddm", "enrolment", "enrollment",
  ]

  /// From Apple Support 126655.
  mutating func describeManagement() {
    let lines: [(label: String, text: String)] = [
      (
        "Covers",
        "MDM, declarative management, automated enrolment, profile and app installation, and software updates. SCEP and content caches are exempt."
      ),
      (
        "Servers need",
        "TLS 1.3, or TLS 1.2 with ECDHE, AES-GCM, the extended master secret and no SHA-1; and certificates that meet ATS."
      ),
      (
        "From a host list",
        "Probe every server, and the web server of the enrolment domain, which account-driven enrolment asks for /.well-known/com.apple.remotemanagement."
      ),
      (
        "From a device",
        "With Apple's Network Diagnostics Logging Profile, 26.4 logs what 27 blocks. Read the log of a sysdiagnose, or a capture."
      ),
    ]
    facts = lines.map { Fact(label: $0.label, text: $0.text) }
    let rules: [Rule] = [
      .tlsVersion, .cipherSuite, .extendedMasterSecret, .handshakeSignature, .certificateSignature,
    ]
    related = rules.map(\.id)
  }
}
