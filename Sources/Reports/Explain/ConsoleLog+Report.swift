import ATS
import Advice
import Pipeline
import Text
import Wire

extension ConsoleLog {
  package func writeText(to page: Page) {
    page.paragraph(headline, style: .bold)
    for failure in failures {
      page.heading(failure.subject + " (line \(failure.line))", style: .red)
      for (label, text) in failure.facts { page.row(label, text, column: 16) }
      if let command = failure.nextCommand { page.line("  Next          " + command) }
    }
  }

  /// A host holds only letters, digits and a few marks, so a code span is safe for it.
  package func writeMarkdown(to output: Output) {
    output.write("\(headline)\n")
    for failure in failures {
      let subject = failure.origin == nil ? failure.subject : "`\(failure.subject)`"
      output.write("\n### \(subject) (line \(failure.line))\n\n")
      for (label, text) in failure.facts {
        output.write("- **\(label):** \(ArticleWriter.prose(text))\n")
      }
      if let command = failure.nextCommand { output.write("- **Next:** `\(command)`\n") }
    }
  }

  package func writeJSON(to output: Output) {
    output.writeJSONReport { json in
      json.objects("failures", failures, lineBreaks: .before) { json, failure in
        json.member("line", failure.line)
        json.member("scheme", failure.origin?.scheme)
        json.member("host", failure.origin?.host)
        json.member("port", failure.origin?.port.map(Int.init))
        json.member("error_code", failure.urlError)
        json.member("os_status", failure.osStatus)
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
    return "The log shows \(counted(failures.count, "distinct failure"))"
      + (isCut ? ", and more beyond the limit of \(Self.failureLimit)." : ".")
  }
}

extension ConsoleLog.Failure {
  fileprivate var subject: String {
    origin.map { "\($0.scheme)://\($0.authority)" } ?? "A host that the log does not name"
  }

  fileprivate var facts: [(label: String, text: String)] {
    let codes = [urlError, osStatus].compactMap(\.self).map { code in
      String(code) + (ErrorCode.named(code).map { " (\($0.name))" } ?? "")
    }
    let fix = rules.count == 1 ? rules[0] : nil
    let all = [
      ("Error", codes.joined(separator: ", ")), ("Likely cause", cause),
      (rules.count == 1 ? "Rule" : "Rules", rules.map(\.id).joined(separator: ", ")),
      ("Fix", fix?.fix ?? ""),
      ("In the app", fix?.relaxedBy ?? ""),
    ]
    return all.filter { !$1.isEmpty }
  }
}
