import Evidence
import Text
import Wire

/// SARIF 2.1.0: one run, with a result for each item and for each input that gave no result.
struct SARIFWriter {
  private typealias Result = (subject: String, item: Digest.Item)

  let digest: Digest
  let output: Output

  private static let schema: String =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

  func write() {
    // Most viewers show results and not notifications, so an error is written as both.
    let results: [Result] =
      digest.errors.map { ($0.file ?? "input", Self.item(for: $0)) }
      + digest.subjects.flatMap { subject in subject.items.map { (subject.name, $0) } }
    output.writeJSON { json in
      json.member("$schema", Self.schema)
      json.member("version", "2.1.0")
      json.objects("runs", [results]) { json, results in
        json.object("tool") { writeDriver(items: results.map(\.item), to: &$0) }
        json.startLine()
        json.objects("invocations", [digest.errors]) { writeInvocation(errors: $1, to: &$0) }
        json.object("properties") { $0.member("headline", digest.headline.printable) }
        var occurrences: [String: Int] = [:]
        json.objects("results", results, lineBreaks: .around) { json, result in
          let identity = [digest.command, result.subject, result.item.id, result.item.key ?? ""]
            .joined(separator: "|")
          occurrences[identity, default: 0] += 1
          write(result, fingerprint: "\(identity)|\(occurrences[identity] ?? 1)", to: &json)
          output.write(draining: &json)
        }
      }
    }
  }

  private static func item(for error: Warning) -> Digest.Item {
    var item = Digest.Item(
      id: error.id, title: "The input could not be judged in full", level: .error,
      message: error.message)
    item.file = error.file
    return item
  }

  private func writeDriver(items: [Digest.Item], to json: inout JSONWriter) {
    let titles = Dictionary(items.map { ($0.id, $0.title) }) { first, _ in first }
    json.object("driver") { json in
      json.member("name", "atscap")
      json.member("version", digest.toolVersion)
      json.objects("rules", titles.sorted { $0.key < $1.key }, lineBreaks: .before) { json, rule in
        json.member("id", rule.key)
        json.member("shortDescription", message: rule.value)
      }
    }
  }

  private func writeInvocation(errors: [Warning], to json: inout JSONWriter) {
    json.member("executionSuccessful", errors.isEmpty)
    json.objects("toolExecutionNotifications", errors + digest.cautions) { json, notice in
      json.member("level", errors.contains(notice) ? "error" : "warning")
      json.object("descriptor") { $0.member("id", notice.id) }
      json.member("message", message: notice.sentence)
    }
  }

  private func write(_ result: Result, fingerprint: String, to json: inout JSONWriter) {
    let (subject, item) = result
    let frame = item.line == nil ? item.frame.map { " (frame \($0))" } : nil
    json.member("ruleId", item.id)
    json.member("level", item.level.rawValue)
    json.member("message", message: "\(subject)\(frame ?? ""): \(item.messageAndRemedy)")
    json.objects("locations", [item]) { json, item in
      json.objects("logicalLocations", [subject]) { $0.member("name", $1.printable) }
      guard let file = item.file else { return }
      json.object("physicalLocation") { json in
        json.object("artifactLocation") { $0.member("uri", uri(of: file)) }
        if let line = item.line, line > 0 { json.object("region") { $0.member("startLine", line) } }
      }
    }
    json.object("partialFingerprints") { $0.member("atscap/v1", fingerprint.printable) }
  }

  /// Relative, unless the file lies outside the working folder.
  private func uri(of path: String) -> String {
    func parts(_ path: String) -> [String] {
      path.components(separatedBy: "/").filter { !$0.isEmpty && $0 != "." }
    }
    var segments = parts(path)
    var scheme = ""
    if path.utf8.first == UInt8(ascii: "/") {
      if let base = digest.workingFolder.map(parts), segments.starts(with: base) {
        segments.removeFirst(base.count)
      } else {
        scheme = "file:///"
      }
    }
    let encoded = segments.joined(separator: "/").utf8.map { byte in
      byte.isLetter || byte.isDigit || "-._~/".utf8.contains(byte)
        ? String(Unicode.Scalar(byte)) : "%" + [byte].hex.uppercased()
    }
    return scheme + (encoded.isEmpty ? "." : encoded.joined())
  }
}

extension JSONWriter {
  /// Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link (§3.11.5, §3.11.6).
  fileprivate mutating func member(_ name: StaticString, message: String) {
    let text = message.printable.substituting("{", with: "{{").substituting("}", with: "}}")
    object(name) { $0.member("text", text.substituting("](", with: "] (")) }
  }
}
