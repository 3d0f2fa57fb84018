import Evidence
import Text
import Wire

/// The hosts whose certificates were still valid when they were seen, but not for long.
struct ExpiringCertificates {
  struct Entry {
    var host: String
    var port: UInt16
    var notAfter: Timestamp
    var daysLeft: Int

    var label: String { Host.authority(host, port: port) }
    /// `2026-12-30, 5 days later`
    var deadline: String { "\(notAfter.date), \(counted(daysLeft, "day")) later" }
  }

  static let days: Int = 30

  private var entries: [String: Entry] = [:]

  /// The most urgent first.
  var all: [Entry] { entries.values.sorted { ($0.notAfter, $0.label) < ($1.notAfter, $1.label) } }

  /// Whether a connection like this one, on the same day, could be listed.
  static func isNear(_ seen: Observation) -> Bool {
    guard let notAfter = seen.leaf?.notAfter else { return false }
    let secondsLeft = notAfter.seconds - seen.certificateTime.seconds
    return (0...(days + 1) * Timestamp.secondsPerDay).contains(secondsLeft)
  }

  mutating func add(_ seen: Observation) {
    guard let chain = seen.chain.value, chain.sent.first?.isReadable == true else { return }
    let notAfter = chain.sent[0].notAfter
    let secondsLeft = notAfter.seconds - seen.certificateTime.seconds
    guard (0...Self.days * Timestamp.secondsPerDay).contains(secondsLeft) else { return }
    let known = entries[seen.authority]
    guard known.map({ notAfter < $0.notAfter }) ?? (entries.count < HostTable.rowLimit) else {
      return
    }
    entries[seen.authority] = Entry(
      host: seen.hostLabel, port: seen.port, notAfter: notAfter,
      daysLeft: (secondsLeft + Timestamp.secondsPerDay / 2) / Timestamp.secondsPerDay)
  }
}

extension ExpiringCertificates {
  /// How many hosts a report names in passing.
  private static let mentionLimit: Int = 5

  /// Nil when there are none.
  var sentence: String? {
    guard !entries.isEmpty else { return nil }
    let hosts = listed(all.map { "\($0.label) (\($0.notAfter.date))" }, limit: Self.mentionLimit)
    return "Certificates that expire within \(Self.days) days of the capture: \(hosts)."
  }
}
