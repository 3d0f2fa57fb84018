import Wire

/// The fields of an X.509 certificate that the rules look at.
package struct Certificate: Equatable, Sendable {
  /// Empty in a certificate read back from a report.
  package var der: [UInt8] = []
  package var sha256: String = ""
  /// False when libcrypto could not parse it; then only `sha256` is set.
  package var isReadable: Bool = true
  package var subject: String = ""
  package var issuer: String = ""
  package var commonName: String?
  package var key: KeyKind = .unknown
  package var bits: Int = 0
  package var signature: SignatureKind = .unknown
  package var isSelfSigned: Bool = false
  /// The base64 SHA-256 of the SubjectPublicKeyInfo, which pins compare with.
  package var spki: String = ""
  package var notBefore: Timestamp = .epoch
  package var notAfter: Timestamp = .epoch
  package var dnsNames: [String] = []
  package var addresses: [IPAddress] = []
  /// Nil without the extension.
  package var extendedKeyUsages: [KeyPurpose]?
  package var embeddedSCTCount: Int = 0
  /// Where the issuer's certificate can be downloaded (Authority Information Access).
  package var issuerURLs: [String] = []

  package init() {}

  /// A short name for messages.
  package var label: String { commonName ?? (subject.isEmpty ? dnsNames.first ?? "" : subject) }
}

package enum KeyKind: String, Sendable, CustomStringConvertible {
  case rsa, ec, dsa, ed25519, ed448, unknown
  case rsaPSS = "rsa-pss"

  package var description: String { rawValue }
}

/// The hash that a certificate is signed with, or the scheme where that is what matters.
package enum SignatureKind: String, Sendable, CustomStringConvertible {
  case md2, md4, md5, sha1, sha224, sha256, sha384, sha512, ed25519, ed448, unknown
  case rsaPSS = "rsa-pss"

  package var description: String { rawValue }
}

package enum KeyPurpose: String, Sendable {
  case serverAuth, clientAuth, any, other
}

/// Whether a chain leads to a root that an Apple device trusts.
package enum Trust: Equatable, Sendable {
  package enum Anchor: String, Sendable {
    /// A public CA that ships with the OS.
    case system
    /// One of Apple's own roots.
    case apple
    case user
  }

  package enum Fault: String, Sendable {
    case selfSigned = "self-signed"
    case unknownRoot = "unknown-root"
    case badSignature = "bad-signature"
    /// An issuer is no CA, or breaks a constraint.
    case invalidPath = "invalid-path"
  }

  package enum Doubt: String, Sendable {
    case noRootStore = "no-root-store"
    /// Apple's client would download the missing issuer.
    case issuerMissing = "issuer-missing"
    /// Apple ships the root, but this machine lacks its key.
    case rootKeyMissing = "root-key-missing"
    case retiredRoot = "retired-root"
    /// This machine trusts the root, but Apple's list lacks it.
    case unlistedRoot = "unlisted-root"
    /// libcrypto cannot parse a certificate or check its signature.
    case uncheckable
  }

  case trusted(Anchor)
  case untrusted(Fault)
  case unknown(Doubt)
}

/// A server's certificates after path validation. Connections that saw the same ones share it.
package final class Chain: Sendable {
  /// As the server sent them.
  package let sent: [Certificate]
  /// Leaf first, ending in the root when that is known; `sent` when no path could be built.
  package let path: [Certificate]
  package let trust: Trust
  /// The debugging proxy that issued the leaf, if one did.
  package let interceptor: String?

  private static let interceptors: [(marker: StaticString, name: String)] = [
    ("Charles Proxy", "Charles"), ("Proxyman", "Proxyman"), ("mitmproxy", "mitmproxy"),
    ("PortSwigger", "Burp"), ("FiddlerRoot", "Fiddler"), ("HTTP Toolkit", "HTTP Toolkit"),
  ]

  package init(sent: [Certificate], path: [Certificate], trust: Trust) {
    self.sent = sent
    self.path = path
    self.trust = trust
    interceptor = Array((sent.first?.issuer ?? "").utf8).withReader { issuer in
      Self.interceptors.first { issuer.firstIndex(of: $0.marker) != nil }?.name
    }
  }

  /// The certificates of the path that the server did not send.
  package var added: [Certificate] {
    path.filter { link in !sent.contains { $0.sha256 == link.sha256 } }
  }
}

/// A server's certificates as DER, before they are looked into. Equal chains share one object.
package final class SentChain: Sendable {
  package static let certificateLimit: Int = 64

  package let certificates: [[UInt8]]
  package let byteCount: Int

  package init(certificates: [[UInt8]]) {
    self.certificates = certificates
    byteCount = certificates.reduce(0) { $0 + $1.count }
  }
}
