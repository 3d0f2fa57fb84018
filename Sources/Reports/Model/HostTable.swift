import ATS
import Evidence
import Pipeline

/// Connections gathered into one row for each host and port, in memory that follows the hosts.
struct HostTable {
  /// Applies to failing hosts, and again to the others, so that neither crowds the other out.
  static let rowLimit: Int = 50_000
  static let findingLimit: Int = 32

  final class Row {
    let host: String
    let port: UInt16
    /// The process that the connections were made for, when rows are kept apart by process.
    let process: String?
    let isSystem: Bool
    /// The worst of those connections that were not abandoned.
    fileprivate var worstVerdict: Verdict?
    fileprivate(set) var connectionCount: Int = 0
    fileprivate(set) var failureCount: Int = 0
    fileprivate(set) var hasForeignClient: Bool = false
    fileprivate(set) var library: CleartextRequest.Library?
    /// One for each cause.
    fileprivate(set) var failedHandshakes: [(first: FailedHandshake, file: String, count: Int)] = []
    /// The first hidden evidence that neither TLS 1.3 nor a failed handshake accounts for.
    fileprivate(set) var doubt: Finding?
    /// The first word on a hidden certificate that the device accepted.
    fileprivate(set) var acceptance: Finding?
    /// The first of each kind.
    fileprivate(set) var findings: [Finding] = []
    fileprivate(set) var verdicts: [(profile: Profile, verdict: Verdict)] = []
    /// Set when older systems lack the root.
    fileprivate(set) var firstProfileWithRoot: Profile?

    fileprivate init(_ key: Key) {
      host = key.host
      port = key.port
      process = key.process
      isSystem = key.isSystem
    }

    var label: String { Host.authority(host, port: port) }
    var verdict: Verdict { worstVerdict ?? .undetermined }
    var isOnlyAbandoned: Bool { worstVerdict == nil }
    var isInDoubt: Bool { verdict == .undetermined && doubt != nil }
    var restsOnDevice: Bool { acceptance != nil && verdict != .exempt }

    /// The place of its cause in `failedHandshakes`.
    fileprivate func index(for failure: FailedHandshake, in file: String) -> Int {
      let known = failedHandshakes.firstIndex { $0.first.cause == failure.cause }
      if known == nil { failedHandshakes.append((failure, file, 0)) }
      return known ?? failedHandshakes.count - 1
    }

    fileprivate func addOutcome(of record: ConnectionRecord) {
      let findings = record.judgement.findings
      guard record.observation.failure == nil else { return }
      if record.observation.isAcceptedUnseen, acceptance?.status != .hidden {
        acceptance = findings.first { $0.rule == .certificateTrust }
      }
      guard doubt == nil, record.verdict == .undetermined else { return }
      doubt = findings.first {
        $0.status == .hidden && !$0.isEncryptedCertificate
          && !($0.rule == .certificateTrust && record.observation.isAcceptedUnseen)
      }
    }

    func findings(_ status: Finding.Status) -> [Finding] {
      findings.filter { $0.status == status }
    }
  }

  /// What one connection adds to the counts.
  struct Tally {
    fileprivate let row: Row
    fileprivate let traits: Totals.Traits
    fileprivate var failureIndex: Int?
  }

  fileprivate struct Key: Hashable {
    var host: String
    var port: UInt16
    var process: String?
    var isSystem: Bool
  }

  /// Connections to hosts beyond the limit. They are counted, but have no row.
  private(set) var overflowCount: Int = 0

  private(set) var totals: Totals = Totals()

  private let separatesProcesses: Bool
  private var rowsByKey: [Key: Row] = [:]

  init(separatingProcesses: Bool = false) { separatesProcesses = separatingProcesses }

  /// Worst first, then by name.
  var rows: [Row] {
    rowsByKey.values.sorted {
      ($1.verdict, $0.process ?? "", $0.host, $0.port, $0.isSystem ? 1 : 0)
        < ($0.verdict, $1.process ?? "", $1.host, $1.port, $1.isSystem ? 1 : 0)
    }
  }

  var hostCount: Int { Set(rowsByKey.values.map(\.label)).count }

  /// Returns what another connection of the same case would add. Nil if it got no row.
  @discardableResult
  mutating func add(_ record: ConnectionRecord) -> Tally? {
    let owner = separatesProcesses ? record.observation.owner : nil
    let key = Key(
      host: record.observation.hostLabel, port: record.observation.port,
      process: owner?.beneficiary?.name,
      isSystem: separatesProcesses ? record.isSystem : record.judgement.isOwnRequest)
    guard let row = rowsByKey[key] ?? addRow(for: key, record) else {
      totals.add(Totals.Traits(record))
      overflowCount += 1
      return nil
    }
    var tally = Tally(row: row, traits: Totals.Traits(record))
    if !record.isLostRace {
      tally.failureIndex = record.failure.map { row.index(for: $0, in: record.file) }
      describe(row, by: record)
    }
    add(tally)
    return tally
  }

  mutating func add(_ tally: Tally) {
    totals.add(tally.traits)
    tally.row.connectionCount += 1
    if tally.traits.standing == .fail { tally.row.failureCount += 1 }
    if let index = tally.failureIndex { tally.row.failedHandshakes[index].count += 1 }
  }

  /// It counts nothing, so once for each case is enough.
  private func describe(_ row: Row, by record: ConnectionRecord) {
    row.worstVerdict = max(row.worstVerdict ?? .pass, record.verdict)
    row.library = row.library ?? record.observation.request?.library
    row.addOutcome(of: record)
    if record.observation.clientStack == .other { row.hasForeignClient = true }
    for finding in record.judgement.findings
    where row.findings.count < Self.findingLimit || finding.status == .fail {
      let isFull = row.findings.count >= Self.findingLimit
      let isKnown = row.findings.contains {
        $0.status == finding.status && $0.topic == finding.topic
          && (isFull || $0.summary == finding.summary)
      }
      if !isKnown { row.findings.append(finding) }
    }
    if !record.verdicts.isEmpty,
      let first = record.observation.chain.value?.firstProfileWithRoot(
        at: record.observation.certificateTime)
    {
      row.firstProfileWithRoot = max(first, row.firstProfileWithRoot ?? first)
    }
    row.verdicts =
      row.verdicts.isEmpty
      ? record.verdicts
      : zip(row.verdicts, record.verdicts).map { ($0.profile, max($0.verdict, $1.verdict)) }
  }

  private mutating func addRow(for key: Key, _ record: ConnectionRecord) -> Row? {
    guard rowsByKey.count < Self.rowLimit * (record.verdict == .fail ? 2 : 1) else { return nil }
    let row = Row(key)
    rowsByKey[key] = row
    return row
  }
}
