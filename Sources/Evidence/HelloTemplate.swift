/// What a ClientHello offers, apart from its name, randoms and key.
package struct HelloTemplate: Hashable, Sendable {
  /// Highest first.
  package var versions: [ProtocolVersion]
  package var suites: [CipherSuite]
  /// The first gets a key share.
  package var groups: [NamedGroup]
  package var signatureSchemes: [UInt16]
  /// In order. Those that mean nothing for `versions` are left out when the hello is written.
  package var extensions: [UInt16]
  package var protocols: [String] = []
  package var hasGREASE: Bool = false

  package init(
    versions: [ProtocolVersion], suites: [CipherSuite], groups: [NamedGroup],
    signatureSchemes: [UInt16], extensions: [UInt16]
  ) {
    self.versions = versions
    self.suites = suites
    self.groups = groups
    self.signatureSchemes = signatureSchemes
    self.extensions = extensions
  }

  /// A hello that leaves a server no reason to refuse but its versions and suites.
  package init(versions: [ProtocolVersion], suites: [CipherSuite]) {
    let groups: [UInt16] = [29, 23, 24, 25, 30] + Array(1...22) + [26, 27, 28, 31, 32, 33]
    let fields: [UInt16] = versions.contains(.tls13) ? Array(256...260) + [0x11EB, 0x11EC] : []
    let modern: [UInt16] = [0x0403, 0x0503, 0x0603] + Array(0x0804...0x080B)
    let older: [UInt16] = [0x0401, 0x0501, 0x0601, 0x0402, 0x0502, 0x0602, 0x0303, 0x0301, 0x0302]
    self.init(
      versions: versions, suites: suites,
      groups: (groups + fields).map(NamedGroup.init(rawValue:)),
      signatureSchemes: modern + Array(0x081A...0x081C) + older + [0x0203, 0x0201, 0x0202],
      extensions: versions == [.ssl3] ? [] : [0, 23, 65281, 10, 11, 5, 13, 18, 51, 45, 43, 21])
  }

  package var highestVersion: ProtocolVersion { versions.first ?? .tls12 }
}
