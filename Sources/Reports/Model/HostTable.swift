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
    fileprivate(set) var verdict: Verdict = .pass
    fileprivate(set) var connectionCount: Int = 0
    fileprivate(set) var failureCount: Int = 0
    fileprivate(set) var hasForeignClient: Bool = false
    /// The first of each kind.
    fileprivate(set) var findings: [Finding] = []
    fileprivate(set) var verdicts: [(profile: Profile, verdict: Verdict)] = []

    fileprivate init(_ key: Key) {
      host = key.host
      port = key.port
      process = key.process
      isSystem = key.isSystem
    }

    var label: String { Host.authority(host, port: port) }

    func findings(_ status: Finding.Status) -> [Finding] {
      findings.filter { $0.status == status }
    }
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

  mutating func add(_ record: ConnectionRecord) {
    totals.add(record)
    let owner = separatesProcesses ? record.observation.owner : nil
    let key = Key(
      host: record.observation.hostLabel, port: record.observation.port,
      process: owner?.beneficiary?.name,
      isSystem: record.judgement.isOwnRequest || owner.map(SystemProcess.isSystem) == true)
    guard let row = rowsByKey[key] ?? addRow(for: key, record) else {
      overflowCount += 1
      return
    }
    row.verdict = max(row.verdict, record.verdict)
    row.connectionCount += 1
    if record.observation.clientStack == .other { row.hasForeignClient = true }
    if record.verdict == .fail { row.failureCount += 1 }
    for finding in record.judgement.findings
    where row.findings.count < Self.findingLimit || finding.status == .fail {
      let isFull = row.findings.count >= Self.findingLimit
      let isKnown = row.findings.contains {
        $0.status == finding.status && $0.topic == finding.topic
          && (isFull || $0.summary == finding.summary)
      }
      if !isKnown { row.findings.append(finding) }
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
