import ATS
import Pipeline
import Text

/// The body of the text report: one row per host, worst first, each with what to do.
struct HostSections {
  let page: Page
  let isVerbose: Bool
  /// Whether the report says once, for all hosts, that the client is not Apple's stack.
  let isEveryClientForeign: Bool

  /// Without `-v`, how many hosts are named for each reason that leaves them undetermined.
  private static let sampleCount: Int = 3
  /// The notes that are shown without `-v`.
  private static let weightyNotes: Set<Finding.Topic> = Set(
    [.clientStack, .clientOffer, .atsOff, .api, .debuggingProxy, .dnsName, .probed, .inferred].map(
      Finding.Topic.note))

  func write(_ rows: [HostTable.Row], failuresOnly: Bool) {
    let failing = rows.filter { $0.verdict == .fail }
    writeDetailed(failing, .fail, under: "WOULD BE BLOCKED", style: .red)
    guard !failuresOnly else { return }
    let excepted = rows.filter { $0.verdict != .fail && !$0.findings(.excepted).isEmpty }
    writeDetailed(excepted, .excepted, under: "ALLOWED BY AN EXCEPTION", style: .yellow)
    let rest = rows.filter { $0.verdict != .fail && $0.findings(.excepted).isEmpty }
    writeUndetermined(rest.filter { $0.verdict == .undetermined && !$0.isOnlyEncrypted })
    writeCalm(rest.filter { $0.verdict != .undetermined || $0.isOnlyEncrypted })
    writeDifferences(rows.filter { Set($0.verdicts.map(\.verdict)).count > 1 })
  }

  /// Hosts with the same story share one telling of it.
  private func writeDetailed(
    _ rows: [HostTable.Row], _ status: Finding.Status, under title: String, style: Page.Style
  ) {
    guard !rows.isEmpty else { return }
    page.heading(title, style: style)
    let column = Self.column(for: rows)
    for (details, group) in Self.grouped(rows, by: { details(of: $0, status) }) {
      for row in group {
        let count =
          status == .fail && row.failureCount < row.connectionCount ? "\(row.failureCount) of " : ""
        let reasons = row.findings(status).map(\.headline).joined(separator: "; ")
        page.row(
          row.label, "\(count)\(counted(row.connectionCount, "connection")): \(reasons)",
          column: column, style: .bold)
      }
      for detail in details {
        page.paragraph(detail.text, indent: 6, style: detail.isNote ? .dim : .plain)
      }
    }
  }

  private struct Detail: Hashable {
    var text: String
    var isNote: Bool = false
  }

  private func details(of row: HostTable.Row, _ status: Finding.Status) -> [Detail] {
    let main = row.findings(status).map { finding in
      // The row has already said all that there is to say about cleartext.
      let message = finding.rule == .cleartextHTTP && status == .fail ? nil : finding.message
      return Detail(
        text: [message, status == .fail || isVerbose ? finding.remedy : nil].compactMap { $0 }
          .joined(separator: " "))
    }
    let notes = row.findings.filter {
      $0.status != status && (isVerbose || Self.weightyNotes.contains($0.topic))
        && !(isEveryClientForeign && $0.isAbout(.clientStack))
    }
    // An exception for one rule must not read as a pass of those that could not be checked.
    let hidden = status == .excepted && !isVerbose ? row.findings(.hidden) : []
    return main + hidden.map { Detail(text: "Undetermined: \($0.summary).") }
      + notes.map { Detail(text: $0.message, isNote: true) }
  }

  private func writeUndetermined(_ rows: [HostTable.Row]) {
    guard !rows.isEmpty else { return }
    guard !isVerbose else {
      return writeDetailed(rows, .hidden, under: "UNDETERMINED", style: .cyan)
    }
    page.heading("UNDETERMINED (-v says more)", style: .cyan)
    let reason = { (row: HostTable.Row) -> [String] in
      guard let finding = row.findings(.hidden).first(where: { !$0.isEncryptedCertificate }) else {
        return ["", ""]
      }
      return [finding.headline(withFrame: false), finding.remedy ?? ""]
    }
    for (words, group) in Self.grouped(rows, by: reason) {
      let named = group.prefix(Self.sampleCount).map(\.label).joined(separator: ", ")
      let others =
        group.count > Self.sampleCount ? " and \(group.count - Self.sampleCount) more" : ""
      page.paragraph("\(words[0]): \(named)\(others)", indent: 2, hanging: 4)
      page.paragraph(words[1], indent: 6, style: .dim)
    }
  }

  private func writeCalm(_ rows: [HostTable.Row]) {
    guard !rows.isEmpty else { return }
    page.heading(isVerbose ? "NO PROBLEM SEEN" : "NO PROBLEM SEEN (-v lists them)", style: .green)
    let kinds: [(Verdict, one: String, many: String)] = [
      (.pass, "passes every rule", "pass every rule"),
      (
        .exempt, "is exempt: local, or covered by Apple's built-in entries",
        "are exempt: local, or covered by Apple's built-in entries"
      ),
      (
        .undetermined, "uses TLS 1.3, which encrypts the certificate: add --probe to check it",
        "use TLS 1.3, which encrypts the certificate: add --probe to check it"
      ),
    ]
    for (verdict, one, many) in kinds {
      let group = rows.filter { $0.verdict == verdict }
      guard !group.isEmpty else { continue }
      page.paragraph(
        "\(counted(group.count, "host")) \(group.count == 1 ? one : many)", indent: 2, hanging: 4)
      guard isVerbose else { continue }
      let column = Self.column(for: group) + 4
      for row in group {
        let notes =
          row.findings(.note).map(\.summary) + (row.hasForeignClient ? ["not Apple's stack"] : [])
        page.row(
          row.label, ([counted(row.connectionCount, "connection")] + notes).joined(separator: "; "),
          indent: 6, column: column)
      }
    }
  }

  private func writeDifferences(_ rows: [HostTable.Row]) {
    guard !rows.isEmpty else { return }
    page.heading("DIFFERS BETWEEN OS VERSIONS", style: .yellow)
    let column = Self.column(for: rows)
    for row in rows {
      page.row(row.label, Self.story(of: row.verdicts), column: column, style: .bold)
    }
  }

  /// `ios9-18: excepted, ios26-27: fail`
  static func story(of verdicts: [(profile: Profile, verdict: Verdict)]) -> String {
    VerdictRun.runs(in: verdicts).map {
      "\($0.first.id)\($0.first == $0.last ? "" : "-\($0.last.rawValue)"): \($0.verdict.rawValue)"
    }.joined(separator: ", ")
  }

  private static func column(for rows: [HostTable.Row]) -> Int {
    (rows.map { Page.columns(of: $0.label.printable) }.filter { $0 <= 32 }.max() ?? 2) + 4
  }

  /// Groups stand in the order of their first members.
  private static func grouped<Key: Hashable>(
    _ rows: [HostTable.Row], by key: (HostTable.Row) -> Key
  ) -> [(key: Key, rows: [HostTable.Row])] {
    var groups: [(key: Key, rows: [HostTable.Row])] = []
    var indices: [Key: Int] = [:]
    for row in rows {
      let key = key(row)
      let index = indices[key] ?? groups.count
      if index == groups.count { groups.append((key, [])) }
      indices[key] = index
      groups[index].rows.append(row)
    }
    return groups
  }
}

extension Finding {
  /// `no forward secrecy (-9824, frame 44)`
  package var headline: String { headline(withFrame: true) }

  fileprivate func headline(withFrame: Bool) -> String {
    let extras = [
      (osStatus ?? errorCode).map(String.init), withFrame ? frame.map { "frame \($0)" } : nil,
    ].compactMap { $0 }
    return extras.isEmpty ? summary : "\(summary) (\(extras.joined(separator: ", ")))"
  }

}

extension HostTable.Row {
  /// The ordinary result for TLS 1.3, which is no cause for alarm.
  fileprivate var isOnlyEncrypted: Bool { findings(.hidden).allSatisfy(\.isEncryptedCertificate) }
}
