import Evidence
import Text

/// JUnit XML: a test case for each subject, and one in error for each input that gave no result.
struct JUnitWriter {
  let digest: Digest
  let output: Output

  func write() {
    let errors = digest.errors
    let failures = digest.subjects.count { $0.standing == .failed }
    let skipped = digest.subjects.count { $0.standing == .open }
    let totals: Markup =
      "name=\"atscap \(digest.command)\" tests=\"\(digest.subjects.count + errors.count)\" failures=\"\(failures)\" errors=\"\(errors.count)\" skipped=\"\(skipped)\""
    output.write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n")
    output.write(markup: "<testsuites \(totals)>\n  <testsuite \(totals)>\n")
    for error in errors {
      writeCase(error.file ?? error.id) {
        writeElement("error", type: error.id, message: error.message, lines: [error.sentence])
      }
    }
    for subject in digest.subjects { writeCase(subject.name) { writeResult(of: subject) } }
    writeElement("system-out", lines: [digest.headline], indent: "    ")
    writeElement("system-err", lines: digest.cautions.map(\.sentence), indent: "    ")
    output.write("  </testsuite>\n</testsuites>\n")
  }

  private func writeCase(_ name: String, body: () -> Void) {
    output.write(
      markup: "    <testcase classname=\"atscap.\(digest.command)\" name=\"\(name)\">\n")
    body()
    output.write("    </testcase>\n")
  }

  private func writeResult(of subject: Digest.Subject) {
    let lines = subject.items.map { item in
      "\(item.level.rawValue): \(item.id): \(item.messageAndRemedy)"
        + (item.place.map { " (\($0))" } ?? "")
    }
    let lead = subject.items.first { $0.level == .error } ?? subject.items.first
    let message = lead?.message ?? subject.result
    switch subject.standing {
    case .failed:
      writeElement("failure", type: lead?.id ?? subject.result, message: message, lines: lines)
    case .open: writeElement("skipped", message: "\(subject.result): \(message)", lines: lines)
    case .passed: writeElement("system-out", lines: lines)
    }
  }

  private func writeElement(
    _ name: String, type: String? = nil, message: String? = nil, lines: [String],
    indent: String = "      "
  ) {
    guard message != nil || !lines.isEmpty else { return }
    let attributes: [Markup] = [("type", type), ("message", message)].compactMap { key, value in
      value.map { " \(key)=\"\($0)\"" }
    }
    let text = lines.map { $0.printable }.joined(separator: "\n")
    output.write(markup: "\(indent)<\(name)\(attributes)>\(lines: text)</\(name)>\n")
  }
}
