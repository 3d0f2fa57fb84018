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
    output.write("{\"$schema\":\"\(Self.schema)\",\"version\":\"2.1.0\",\"runs\":[{")
    writeTool(items: results.map(\.item))
    writeInvocation()
    output.write(",\"results\":[")
    var occurrences: [String: Int] = [:]
    for (index, result) in results.enumerated() {
      let identity = [digest.command, result.subject, result.item.id, result.item.key ?? ""]
        .joined(separator: "|")
      occurrences[identity, default: 0] += 1
      output.write(index == 0 ? "\n" : ",\n")
      write(result, fingerprint: "\(identity)|\(occurrences[identity] ?? 1)")
    }
    output.write("\n]}]}\n")
  }

  private static func item(for error: Warning) -> Digest.Item {
    var item = Digest.Item(
      id: error.id, title: "The input could not be judged in full", level: .error,
      message: error.message)
    item.file = error.file
    return item
  }

  private func writeTool(items: [Digest.Item]) {
    output.write("\"tool\":{\"driver\":{\"name\":\"atscap\"")
    output.text.member("version", digest.toolVersion)
    output.text.key("rules")
    let titles = Dictionary(items.map { ($0.id, $0.title) }) { first, _ in first }
    output.text.write(array: titles.sorted { $0.key < $1.key }) { json, rule in
      json.write(literal: "\n{\"id\":")
      json.write(json: rule.key)
      json.member("shortDescription", message: rule.value)
      json.write(literal: "}")
    }
    output.write("}}")
  }

  private func writeInvocation() {
    let errors = digest.errors
    output.write(",\n\"invocations\":[{\"executionSuccessful\":\(errors.isEmpty)")
    output.text.key("toolExecutionNotifications")
    let notices = errors.map { ("error", $0) } + digest.cautions.map { ("warning", $0) }
    output.text.write(array: notices) { json, notice in
      json.write("{\"level\":\"\(notice.0)\",\"descriptor\":{\"id\":")
      json.write(json: notice.1.id)
      json.write(literal: "}")
      json.member("message", message: notice.1.sentence)
      json.write(literal: "}")
    }
    output.write("}],\"properties\":{\"headline\":")
    output.text.write(json: digest.headline.printable)
    output.write("}")
  }

  private func write(_ result: Result, fingerprint: String) {
    let (subject, item) = result
    output.write("{\"ruleId\":")
    output.text.write(json: item.id)
    output.text.member("level", item.level.rawValue)
    let frame = item.line == nil ? item.frame.map { " (frame \($0))" } : nil
    output.text.member("message", message: "\(subject)\(frame ?? ""): \(item.messageAndRemedy)")
    output.write(",\"locations\":[{\"logicalLocations\":[{\"name\":")
    output.text.write(json: subject.printable)
    output.write("}]")
    if let file = item.file {
      output.write(",\"physicalLocation\":{\"artifactLocation\":{\"uri\":\"\(uri(of: file))\"}")
      if let line = item.line, line > 0 { output.write(",\"region\":{\"startLine\":\(line)}") }
      output.write("}")
    }
    output.write("}],\"partialFingerprints\":{\"atscap/v1\":")
    output.text.write(json: fingerprint.printable)
    output.write("}}")
  }

  /// Relative, unless the file lies outside the working folder.
  private func uri(of path: String) -> String {
    func parts(_ path: String) -> [String] {
      path.components(separatedBy: "/").filter { !$0.isEmpty && $0 != "." }
    }
    var (segments, scheme) = (parts(path), "")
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

extension TextBuffer {
  /// Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link (§3.11.5, §3.11.6).
  fileprivate mutating func member(_ name: StaticString, message: String) {
    key(name)
    write(literal: "{\"text\":")
    write(
      json: message.printable.substituting("{", with: "{{").substituting("}", with: "}}")
        .substituting("](", with: "] ("))
    write(literal: "}")
  }
}
