import Wire

/// What an input other than packets says of a load, beyond what an `Observation` holds anyway. Such
/// an observation has no frames and no client, and may lack its time and the server's address.
package struct Account: Hashable, Sendable {
  /// The raw values are a report's `evidence`.
  package enum Kind: String, Sendable {
    case log, har, charles, url
    case privacyReport = "privacy-report"
  }

  package var kind: Kind
  /// Otherwise the load is taken for https, and may have been cleartext.
  package var isSchemeKnown: Bool = true
  /// What the device's log says was wrong.
  package var faults: [LoggedFault] = []
  /// The suite that `LoggedFault.suite` is about.
  package var refusedSuite: CipherSuite?

  package init(_ kind: Kind) { self.kind = kind }
}

package enum LoggedFault: String, CaseIterable, Sendable {
  // ATS's own violations.
  case oldVersion = "old-version"
  case suite
  case smallKey = "small-key"
  case weakHash = "weak-hash"
  case trustRequirement = "trust-requirement"

  // Violations of the NIAP package.
  case noExtendedMasterSecret = "no-extended-master-secret"
  case sha1Handshake = "sha1-handshake"
  case certificateAlgorithm = "certificate-algorithm"

  // Failures of system trust.
  case untrusted
  case untrustedRoot = "untrusted-root"
  case missingIssuer = "missing-issuer"
  case hostname, expired, lifetime, usage, transparency, pin, revoked
  case untrustedKey = "untrusted-key"
  case untrustedHash = "untrusted-hash"

  package var isOfSystemTrust: Bool {
    switch self {
    case .oldVersion, .suite, .smallKey, .weakHash, .trustRequirement, .noExtendedMasterSecret,
      .sha1Handshake, .certificateAlgorithm:
      false
    default: true
    }
  }

  package var concernsCertificate: Bool {
    ![.oldVersion, .suite, .noExtendedMasterSecret, .sha1Handshake].contains(self)
  }
}

extension Observation {
  /// Those of `opened`, `client` and `server`, where the input shows them.
  package var frame: Int? { account == nil ? opened.frame : nil }
  package var time: Timestamp? { account == nil || opened.time != .epoch ? opened.time : nil }
  package var shownClient: Endpoint? { account == nil ? client : nil }
  package var shownServer: Endpoint? {
    account == nil || server.address != IPAddress(v4: 0) ? server : nil
  }
}
