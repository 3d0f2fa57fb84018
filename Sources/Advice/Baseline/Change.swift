import ATS

/// One way in which a host stands to its baseline.
package struct Change: Sendable {
  /// In the order in which they are reported.
  package enum Effect: String, CaseIterable, Sendable {
    case regression, improvement, new, known, unconfirmed
    case notSeen = "not-seen"
  }

  package enum Kind: String, Sendable {
    case newFailure = "new-failure"
    case newException = "new-exception"
    case lowerVersion = "lower-tls-version"
    case forwardSecrecyLost = "forward-secrecy-lost"
    case expired
    case newHost = "new-host"
    case fixed
    case nowExcepted = "now-excepted"
    case higherVersion = "higher-tls-version"
    case forwardSecrecyGained = "forward-secrecy-gained"
    case knownFailure = "known-failure"
    case knownException = "known-exception"
    /// The host was seen, but not the evidence for one of its entries.
    case unconfirmed
    case notSeen = "not-seen"
    /// Only under `--strict`.
    case undetermined
  }

  package var effect: Effect
  package var kind: Kind
  package var rule: String?
  package var message: String
  /// The finding behind it, with its remedy.
  package var finding: Finding?
  package var place: Survey.Place?
  package var note: Baseline.Note = Baseline.Note()

  init(
    _ effect: Effect, _ kind: Kind, _ message: String, rule: String? = nil,
    at place: Survey.Place? = nil
  ) {
    self.effect = effect
    self.kind = kind
    self.message = message
    self.rule = rule
    self.place = place
  }
}
