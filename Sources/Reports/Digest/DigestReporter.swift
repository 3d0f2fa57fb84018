import ATS
import Evidence
import Pipeline
import Text

/// Gathers connections by host into a `Digest`.
package final class DigestReporter: ConnectionReporter {
  private struct ItemKey: Hashable {
    var host: String
    var port: UInt16
    var finding: Finding.Status
    var rule: Finding.Topic
  }

  /// More rows than fit into a Markdown report.
  private static let markdownDetailLimit: Int = 2000

  private let policy: PolicySummary
  private let isStrict: Bool
  /// How many hosts of each verdict have their findings put into words.
  private let detailLimit: Int
  private let deliver: (Digest) -> Void
  private var table: HostTable = HostTable()
  /// A row holds the findings of many connections, so each is kept with its own files.
  private var items: [ItemKey: Digest.Item] = [:]
  private var listedCounts: [Verdict: Int] = [:]

  /// When strict, undetermined hosts and damaged input are failures.
  package init(
    policy: PolicySummary, isStrict: Bool, format: Format, deliver: @escaping (Digest) -> Void
  ) {
    self.policy = policy
    self.isStrict = isStrict
    detailLimit = format == .markdown ? Self.markdownDetailLimit : 2 * HostTable.rowLimit
    self.deliver = deliver
  }

  package func add(_ record: ConnectionRecord) {
    let overflowCount = table.overflowCount
    table.add(record)
    guard table.overflowCount == overflowCount else { return }
    listedCounts[record.verdict, default: 0] += 1
    let observation = record.observation
    for finding in record.judgement.findings where finding.status != .note {
      let key = ItemKey(
        host: observation.hostLabel, port: observation.port, finding: finding.status,
        rule: finding.topic)
      guard items[key] == nil, items.count < 4 * detailLimit else { continue }
      items[key] = item(for: finding, in: record)
    }
  }

  package func finish(_ runSummary: RunSummary) {
    var digest = Digest(command: "read", headline: "")
    digest.warnings = runSummary.warnings
    digest.isStrict = isStrict
    digest.allowsExceptions = !policy.isManagement
    // The table keeps the system's traffic to a host apart from an app's; here they are one.
    let rows = table.rows
    let groups = Dictionary(grouping: rows, by: \.label)
    var counts: [Verdict: Int] = [:]
    for row in rows {
      guard let group = groups[row.label], group[0] === row else { continue }
      counts[row.verdict, default: 0] += 1
      digest.subjects.append(
        subject(for: group, isDetailed: counts[row.verdict, default: 0] <= detailLimit))
    }
    digest.subjects += runSummary.inputs.flatMap(subjects(forPortsIn:))
    digest.headline = headline(runSummary)
    if table.overflowCount > 0 { digest.subjects.append(overflow(runSummary)) }
    deliver(digest)
  }

  private func headline(_ runSummary: RunSummary) -> String {
    guard runSummary.connectionCount > 0 else { return "Nothing to judge." }
    let others = [
      (count: table.totals.olderFailureCount, state: "blocked only on older OS versions"),
      (count: runSummary.failedHandshakeCount, state: "failed in the recording"),
      (count: runSummary.count(of: .undetermined), state: "undetermined"),
      (count: runSummary.acceptedCount, state: "accepted by the device"),
    ]
    return
      "\(runSummary.share(runSummary.count(of: .fail))) to \(counted(table.hostCount, "host")) "
      + "would be blocked under \(policy.caption)"
      + others.filter { $0.count > 0 }.map { "; \($0.count) \($0.state)" }.joined() + "."
  }

  private func subject(for rows: [HostTable.Row], isDetailed: Bool) -> Digest.Subject {
    let worst = rows[0]
    var subject = Digest.Subject(
      name: worst.label, result: worst.verdict.rawValue,
      standing: Digest.Subject.Standing(worst.verdict, isStrict: isStrict))
    subject.connectionCount = rows.reduce(0) { $0 + $1.connectionCount }
    guard isDetailed else { return subject }
    var seen: Set<ItemKey> = []
    for status in [Finding.Status.fail, .excepted, .hidden] {
      for finding in rows.flatMap({ $0.findings(status) }) {
        let key = ItemKey(host: worst.host, port: worst.port, finding: status, rule: finding.topic)
        guard seen.insert(key).inserted else { continue }
        var item = items[key] ?? Digest.Item(finding, level: .note)
        item.level =
          status == .fail || status == .hidden && isStrict && worst.verdict >= .undetermined
          ? .error : status == .excepted ? .warning : .note
        subject.items.append(item)
      }
    }
    let failures = rows.flatMap(\.failedHandshakes)
    subject.items += failures.map { Mishap($0.first).item(in: $0.file, isError: isStrict) }
    if worst.verdict != .fail, !failures.isEmpty { subject.standing = isStrict ? .failed : .open }
    if rows.allSatisfy(\.isOnlyAbandoned) {
      subject.result = "abandoned"
      subject.standing = .open
    }
    subject.heading = Self.heading(for: worst, didFail: !failures.isEmpty)
    return subject
  }

  private static func heading(for row: HostTable.Row, didFail: Bool) -> Digest.Subject.Heading? {
    if row.verdict == .fail { return .blocked }
    if didFail { return .failed }
    if !row.findings(.excepted).isEmpty { return .excepted }
    if row.restsOnDevice, !row.isInDoubt { return .accepted }
    return row.verdict == .undetermined ? .undetermined : nil
  }

  private func subjects(forPortsIn input: InputSummary) -> [Digest.Subject] {
    input.unreachablePorts.map { port in
      var subject = Digest.Subject(name: port.label, result: "unreachable", standing: .open)
      subject.heading = .failed
      subject.items = [Mishap(port).item(in: input.file, isError: false)]
      return subject
    }
  }

  private func item(for finding: Finding, in record: ConnectionRecord)
    -> Digest.Item
  {
    var item = Digest.Item(finding, level: .note)
    item.locate(finding, capture: record.file, plist: policy.plist(governing: record.observation))
    if let request = record.observation.request?.details {
      item.message += " It was \(request.summary)."
    }
    if finding.isUnconfirmed { item.message += " That is unconfirmed." }
    // The notes that say whose fault a failure is.
    for note in record.judgement.findings
    where finding.status == .fail
      && note.isAbout(.clientStack, .clientOffer, .debuggingProxy, .api)
    {
      item.message += " " + note.message
    }
    return item
  }

  private func overflow(_ runSummary: RunSummary) -> Digest.Subject {
    let worst =
      Verdict.allCases.last { runSummary.count(of: $0) > listedCounts[$0] ?? 0 } ?? .undetermined
    let isFailure = Digest.Subject.Standing(worst, isStrict: isStrict) == .failed
    var subject = Digest.Subject(
      name: "further hosts", result: worst.rawValue, standing: isFailure ? .failed : .open)
    subject.connectionCount = table.overflowCount
    var item = Digest.Item(
      id: NoteTopic.hostLimit.rawValue, title: "More hosts than a report lists",
      level: isFailure ? .error : .warning,
      message:
        "\(counted(table.overflowCount, "connection")) to further hosts are over this report's limit.",
      remedy: "--format ndjson has them.")
    item.file = runSummary.inputs.last?.file
    subject.items = [item]
    return subject
  }

}

extension Digest.Item {
  init(_ finding: Finding, level: Level) {
    self.init(
      id: finding.topic.id, title: finding.rule?.title ?? finding.topic.id, level: level,
      message: finding.message, remedy: finding.remedy)
    key = finding.status.rawValue
    references = finding.references
  }

  /// The plist's line where the finding has one, and else the capture's frame.
  mutating func locate(_ finding: Finding, capture: String, plist: String?) {
    if let plist, finding.line != nil {
      file = plist
      line = finding.line
    } else {
      file = capture
      frame = finding.frame
    }
  }
}
