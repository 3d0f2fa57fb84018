package enum ClientStack: String, Sendable {
  /// Apple's stack, offering only what ATS accepts.
  case appleATS = "apple-ats"
  case apple, other
}

/// A ClientHello's shape and what follows from it, worked out once for each distinct shape.
package final class ClientOffer: Sendable {
  package let shape: HelloShape
  package let highestVersion: ProtocolVersion
  package let stack: ClientStack
  /// Apple's stack offers 3DES or RC4 only when ATS is off or not involved.
  package let showsATSOff: Bool
  package let ja4: String
  package let offersECH: Bool
  /// Whether it asks for signed certificate timestamps in both ways that a server can send them.
  package let asksForSCTs: Bool

  package var suites: [CipherSuite] { shape.suites.map(CipherSuite.init(rawValue:)) }

  package init(shape: HelloShape, ja4: String) {
    self.shape = shape
    let versions = shape.versions.map(ProtocolVersion.init(rawValue:))
    highestVersion = versions.map(\.released).max() ?? shape.legacyVersion.released
    let isApple = Self.isApple(shape)
    let exchanges = shape.suites.map { CipherSuite(rawValue: $0).keyExchange }
    let offersLegacy = shape.suites.contains { [0xC008, 0xC012, 0x000A, 0x0005].contains($0) }
    let offersOnlyATS =
      exchanges.contains(.ephemeralCurve) && !exchanges.contains(.fixed) && !offersLegacy
    stack = !isApple ? .other : offersOnlyATS ? .appleATS : .apple
    showsATSOff = isApple && offersLegacy
    offersECH = shape.has(.encryptedClientHello)
    asksForSCTs = shape.has(.statusRequest) && shape.has(.signedCertificateTimestamp)
    self.ja4 = ja4
  }

  /// Other stacks offer the same suites as Apple's, so only the extensions can tell.
  private static func isApple(_ shape: HelloShape) -> Bool {
    // The server name is missing for an IP host, and ALPN when the caller sets none.
    let order = shape.extensions.filter { $0 != 0 && $0 != 16 }
    if shape.signatureSchemes.count(where: { $0 == 0x0805 }) == 2, shape.has(.statusRequest) {
      return true
    }
    if shape.hasGREASE {
      return order.starts(with: [23, 65281, 10, 11, 5, 13, 18, 51, 45, 43, 27])
        && shape.certificateCompression == 1
    }
    if order.starts(with: [65281, 23, 13, 5]) { return shape.has(.signedCertificateTimestamp) }
    let isSecureTransport = shape.suites.first == 0x00FF && shape.groups == [23, 24, 25]
    return isSecureTransport && order.starts(with: [10, 11])
      && order.dropFirst(2).allSatisfy { [13, 13172, 5, 18, 23, 35].contains($0) }
  }
}
