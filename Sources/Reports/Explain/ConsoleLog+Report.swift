import ATS
import Advice
import Evidence
import Pipeline
import Readers
import Text
import Wire

extension ConsoleLog {
  package func writeText(to page: Page) {
    page.paragraph(headline, style: .bold)
    for failure in failures {
      page.heading(
        failure.subject + " (line \(failure.load.line))",
        style: failure.load.isWarning ? .yellow : .red)
      for (label, text) in failure.facts { page.row(label, text, column: 16) }
      if let command = failure.nextCommand { page.line("  Next          " + command) }
    }
  }

  /// A host holds only letters, digits and a few marks, so a code span is safe for it.
  package func writeMarkdown(to output: Output) {
    output.write("\(headline)\n")
    for failure in failures {
      let subject = failure.load.origin == nil ? failure.subject : "`\(failure.subject)`"
      output.write("\n### \(subject) (line \(failure.load.line))\n\n")
      for (label, text) in failure.facts {
        output.write("- **\(label):** \(ArticleWriter.prose(text))\n")
      }
      if let command = failure.nextCommand { output.write("- **Next:** `\(command)`\n") }
    }
  }

  package func writeJSON(to output: Output) {
    output.writeJSONReport { json in
      json.objects("failures", failures, lineBreaks: .before) { json, failure in
        json.member("line", failure.load.line)
        json.member("scheme", failure.load.origin?.scheme.rawValue)
        json.member("host", failure.load.origin?.host)
        json.member("port", failure.load.origin?.port.map(Int.init))
        json.member("error_code", failure.load.urlError)
        json.member("os_status", failure.load.osStatus ?? failure.load.trustStatus)
        json.member("process", failure.load.process?.name)
        json.member("warning", flag: failure.load.isWarning)
        json.member("verdict", failure.judgement?.verdict.rawValue)
        json.member("cause", failure.cause)
        json.member("rules", failure.rules.map(\.id))
        json.member("next", failure.nextCommand)
      }
      json.member("is_cut", flag: isCut)
    }
  }

  private var headline: String {
    guard !failures.isEmpty else {
      return
        "The log shows no failed load. Paste the lines that hold NSURLErrorDomain or a code such as -9802."
    }
    let warningCount = failures.count(where: \.load.isWarning)
    let counts = [(failures.count - warningCount, "distinct failure"), (warningCount, "warning")]
    return "The log shows \(listed(counts.filter { $0.0 > 0 }.map { counted($0, $1) }))"
      + (isCut ? ", and more beyond the limit of \(Self.failureLimit)." : ".")
  }
}

extension ConsoleLog.Failure {
  fileprivate var subject: String { load.origin?.url ?? "A host that the log does not name" }

  fileprivate var facts: [(label: String, text: String)] {
    let codes = [load.urlError, load.osStatus, load.trustStatus].compactMap(\.self).map { code in
      String(code) + (ErrorCode.named(code).map { " (\($0.name))" } ?? "")
    }
    let all: [(String, String?)] = [
      ("Process", load.process?.name),
      ("Warning", load.isWarning ? "The OS let the load through, but a later one may not." : nil),
      ("Error", codes.joined(separator: ", ")), (isCauseStated ? "Cause" : "Likely cause", cause),
      (rules.count == 1 ? "Rule" : "Rules", rules.map(\.id).joined(separator: ", ")),
      ("Fix", rules.count == 1 || isCauseStated ? rules.map(\.fix).joined(separator: " ") : nil),
      ("In the app", appFix), ("This plist", plistsPart),
    ]
    return all.map { ($0, $1 ?? "") }.filter { !$1.isEmpty }
  }

  /// What the settings that were given do about it.
  private var plistsPart: String? {
    guard let judgement, !isSystem, !rules.isEmpty else { return nil }
    if let finding = judgement.findings.first(where: { $0.status == .fail }) {
      return "It does not let the load through. \(finding.remedy ?? "")"
    }
    let waived = judgement.findings.first { $0.status == .excepted }
    if let waived { return "\(waived.message) So the build that ran had other settings." }
    return judgement.verdict == .undetermined ? nil : "ATS does not block this load under it."
  }
}
