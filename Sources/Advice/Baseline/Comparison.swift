import ATS
import Evidence
import Wire

/// Recordings held against a baseline: what changed, and the baseline that would record it.
package struct Comparison {
  package struct Options {
    /// Used only to tell whether an entry has expired.
    package var today: Timestamp
    package var failsOnNewHost: Bool = false
    package var isStrict: Bool = false
    /// Whether the recordings were narrowed or damaged, so that a missing host proves nothing.
    package var isPartial: Bool = false

    package init(today: Timestamp) { self.today = today }
  }

  package struct HostResult {
    package var key: Baseline.Key
    package var connectionCount: Int = 0
    package var isUndetermined: Bool = false
    package var changes: [Change] = []
  }

  /// Every host of either side, in order.
  package private(set) var hosts: [HostResult] = []
  /// The hosts of an updated baseline.
  package private(set) var updatedHosts: [Baseline.Key: Baseline.Record] = [:]

  private let options: Options

  package init(_ survey: Survey, against known: [Baseline.Key: Baseline.Record], options: Options) {
    self.options = options
    for key in Set(survey.hosts.keys).union(known.keys).sorted() {
      var result = HostResult(key: key)
      if let facts = survey.hosts[key] {
        (result.connectionCount, result.isUndetermined) = (
          facts.connectionCount, facts.doubt != nil
        )
        result.changes = changes(in: facts, of: key, since: known[key])
        updatedHosts[key] = Self.updating(known[key] ?? Baseline.Record(), with: facts)
      } else if let record = known[key] {
        var change = Change(.notSeen, .notSeen, "Not in this recording.")
        change.note = record.note
        result.changes = [change]
        if record.isAnnotated || options.isPartial { updatedHosts[key] = record }
      }
      hosts.append(result)
    }
  }

  package func count(of effect: Change.Effect) -> Int {
    hosts.reduce(0) { $0 + $1.changes.count { $0.effect == effect } }
  }

  private func changes(in facts: Survey.Facts, of key: Baseline.Key, since known: Baseline.Record?)
    -> [Change]
  {
    var changes: [Change] = []
    let record = known ?? Baseline.Record()
    // Connections without a name may be to any host, known or not.
    if known == nil, key.host != nil {
      changes.append(
        Change(
          options.failsOnNewHost ? .regression : .new, .newHost, "The baseline lacks this host.",
          at: facts.place))
    }
    changes += Rule.all.compactMap { change(of: $0.id, in: facts, since: record) }
    if key.host != nil { changes += Self.handshakeChanges(in: facts, since: record) }
    if options.isStrict, let (finding, place) = facts.doubt {
      var change = Change(
        .regression, .undetermined, finding.message, rule: finding.rule, at: place)
      change.finding = finding
      changes.append(change)
    }
    return changes
  }

  private func change(of rule: String, in facts: Survey.Facts, since record: Baseline.Record)
    -> Change?
  {
    let (entry, note) = (record.rules[rule], record.note(for: rule))
    guard let (finding, place) = facts.findings[rule] else {
      guard let entry else { return nil }
      let past = entry.isFailure ? "failed" : "needed an exception"
      var change =
        facts.hasDecided(rule)
        ? Change(.improvement, .fixed, "It \(past) before, and no longer does.")
        : Change(.unconfirmed, .unconfirmed, "It \(past) before; this recording does not show.")
      (change.rule, change.place, change.note) = (rule, facts.place, note)
      return change
    }
    let isFailure = finding.status == .fail
    let (effect, kind, lead): (Change.Effect, Change.Kind, String) =
      switch (entry?.isFailure, isFailure) {
      case (nil, true), (false, true): (.regression, .newFailure, "Newly fails.")
      case (nil, false): (.regression, .newException, "Newly needs an exception.")
      case _ where note.hasExpired(on: options.today):
        (.regression, .expired, "Its baseline entry expired on \(note.expiry?.date ?? "").")
      case (true, false): (.improvement, .nowExcepted, "No longer fails.")
      case (true, true): (.known, .knownFailure, "Still fails.")
      case (false, false): (.known, .knownException, "Still needs an exception.")
      }
    var change = Change(effect, kind, "\(lead) \(finding.message)", rule: rule, at: place)
    change.finding = finding
    if entry != nil { change.note = note }
    return change
  }

  private static func handshakeChanges(in facts: Survey.Facts, since record: Baseline.Record)
    -> [Change]
  {
    var changes: [Change] = []
    if let before = record.version, let (now, place) = facts.version, now != before {
      changes.append(
        Change(
          now < before ? .regression : .improvement, now < before ? .lowerVersion : .higherVersion,
          "Its lowest version \(now < before ? "fell" : "rose") from \(before.name) to \(now.name).",
          at: place))
    }
    if let before = record.hasForwardSecrecy, let (now, place) = facts.forwardSecrecy, now != before
    {
      changes.append(
        now
          ? Change(.improvement, .forwardSecrecyGained, "It has gained forward secrecy.", at: place)
          : Change(.regression, .forwardSecrecyLost, "It has lost forward secrecy.", at: place))
    }
    return changes
  }

  /// What the recordings do not show stays as it was.
  private static func updating(_ old: Baseline.Record, with facts: Survey.Facts) -> Baseline.Record
  {
    var record = old
    record.version = facts.version?.value ?? old.version
    record.hasForwardSecrecy = facts.forwardSecrecy?.isPresent ?? old.hasForwardSecrecy
    record.rules = old.rules.filter { !facts.hasDecided($0.key) }
    for (rule, seen) in facts.findings {
      record.rules[rule] = Baseline.Entry(
        isFailure: seen.finding.status == .fail, note: old.rules[rule]?.note ?? Baseline.Note())
    }
    return record
  }
}
