import Evidence
import Wire

/// One demand that a connection can fail, with its check and its explanation.
package final class Rule: Sendable {
  /// A rule runs only when the evidence that it takes was seen.
  package enum Check: Sendable {
    case request(@Sendable (Trial) -> Outcome)
    case handshake(@Sendable (Trial, Negotiation) -> Outcome)
    case certificate(@Sendable (Trial, Chain, _ leaf: Certificate) -> Outcome)
  }

  package enum Outcome: Sendable {
    case passed
    /// The OS, the settings or the kind of handshake leave the rule out.
    case notApplicable
    indirect case failed(Violation)
    indirect case hidden(Finding)
    /// Passed, with something worth knowing.
    indirect case noted(String)

    var isWorthSaying: Bool {
      switch self {
      case .passed, .notApplicable: false
      case .failed, .hidden, .noted: true
      }
    }
  }

  /// The registry. Reports, `explain` and the reference are all made from it.
  package static let all: [Rule] = [
    .cleartextHTTP, .tlsVersion, .forwardSecrecy, .cipherSuite, .extendedMasterSecret,
    .handshakeSignature, .certificateTrust, .certificateHostname, .certificateSAN,
    .certificateExpired, .certificateKeySize, .certificateSignature, .certificateLifetime,
    .certificateEKU, .certificateTransparency, .certificatePinning,
  ]

  package let id: String
  package let title: String
  package let since: Profile
  /// When it fails.
  package let demand: String
  /// The server's fix, which always comes first.
  package let fix: String
  /// What the app can do about it, if anything.
  package let relaxedBy: String
  package let check: Check

  package init(
    id: String, title: String, since: Profile, demand: String, fix: String, relaxedBy: String,
    check: Check
  ) {
    (self.id, self.title, self.since) = (id, title, since)
    (self.demand, self.fix, self.relaxedBy, self.check) = (demand, fix, relaxedBy, check)
  }

  package static func named(_ id: String) -> Rule? { all.first { $0.id == id } }

  /// Whether it judges what the hellos negotiated.
  package var concernsHandshake: Bool { if case .handshake = check { true } else { false } }

  package static let onlyCode: String =
    "No key alone. With NSExceptionAllowsInsecureHTTPLoads, or ATS off, a trust handler in the app may accept it."
}

extension Chain {
  /// An untrusted chain, or one of unknown trust, is judged as if the user had installed its root.
  package var isPublic: Bool { trust == .trusted(.system) || trust == .trusted(.apple) }
  package var isLoneLeaf: Bool { !isPublic && path.count == 1 && path[0].isSelfSigned }

  /// How messages refer to a certificate of the path.
  package func describe(_ index: Int) -> String {
    index == 0 ? "The server's certificate" : "The certificate of \"\(path[index].label)\""
  }
}

extension Certificate {
  package var lifetimeSeconds: Int { notAfter.seconds - notBefore.seconds }
}

package func days(_ count: Int) -> Int { count * Timestamp.secondsPerDay }
