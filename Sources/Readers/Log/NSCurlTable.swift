import ATS
import Evidence
import Text
import Wire

/// What `nscurl --ats-diagnostics` found for one URL, with or without `--verbose`.
package struct NSCurlTable: Sendable {
  /// Its URL and first line.
  package private(set) var load: LoggedLoad = LoggedLoad()
  package private(set) var isBlockedByDefault: Bool = false
  package private(set) var passesWithoutATS: Bool = false
  /// The narrowest exception that passed.
  package private(set) var least: Allowance?

  private var lastLine: Int

  package var lines: ClosedRange<Int> { load.line...lastLine }

  private enum Attempt {
    case defaults, withoutATS
    case exception(Allowance)
  }

  package static func all(in bytes: [UInt8], limit: Int) -> [NSCurlTable] {
    guard bytes.withReader({ $0.firstIndex(of: "ATS Default Connection") != nil }) else {
      return []
    }
    var tables: [NSCurlTable] = []
    var url: Origin?
    var attempt: Attempt?
    LineSplitter.forEachLine(in: bytes) { line in
      let text = LogText(Array(line.bytes.prefix(4096)))
      if text.has("displaying the result of") { url = text.firstURL }
      if let next = Self.attempt(titled: text) {
        attempt = next
        guard case .defaults = next, tables.count < limit else { return }
        var table = NSCurlTable(lastLine: line.number)
        table.load.line = line.number
        table.load.origin = url.take()
        tables.append(table)
      } else if text.has("result : "), let ended = attempt.take(), !tables.isEmpty {
        tables[tables.count - 1].record(ended, passed: text.has("result : pass"), line: line.number)
      } else if let host = text.text(after: " exceptions for "), tables.last?.load.origin == nil,
        !tables.isEmpty
      {
        tables[tables.count - 1].load.origin = Origin(.https, logged: host)
      }
    }
    return tables
  }

  private static func attempt(titled text: LogText) -> Attempt? {
    let title = String(decoding: text.bytes.prefix(200), as: UTF8.self).trimmed
    if title == "ats default connection" { return .defaults }
    if title == "allow all loads" { return .withoutATS }
    guard title.hasPrefix("tlsv1.") || title.hasPrefix("disabling perfect forward") else {
      return nil
    }
    let version = ProtocolVersion(plistValue: "TLSv" + title.dropFirst(4).prefix(3)) ?? .tls12
    return .exception(
      Allowance(
        allowsInsecureHTTP: text.has("insecure http"),
        dropsForwardSecrecy: text.has("pfs disabled") || text.has("disabling perfect"),
        minimumVersion: min(version, .tls12)))
  }

  private mutating func record(_ attempt: Attempt, passed: Bool, line: Int) {
    lastLine = line
    switch attempt {
    case .defaults: isBlockedByDefault = !passed
    case .withoutATS: passesWithoutATS = passed
    case .exception(let allowance):
      guard passed, allowance.weakensDefaults, least.map({ $0.union(allowance) == $0 }) ?? true
      else { return }
      least = allowance
    }
  }
}
