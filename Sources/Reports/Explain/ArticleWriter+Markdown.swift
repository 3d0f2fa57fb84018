import ATS
import Advice
import Pipeline
import Text
import Wire

extension ArticleWriter {
  /// The whole reference as one page.
  package static func writeReference(to output: Output) {
    output.write(
      """
      # Rules, keys, findings and error codes

      `atscap explain --format markdown` writes this page, and `atscap explain TOPIC` prints one entry.
      The rules come from Apple's documents and source; nothing here was measured on an Apple device.
      [Verdicts](verdicts.md) says how they are applied.


      """)
    for kind in Article.Kind.allCases {
      output.write("- [\(kind.heading)](#\(anchor(kind.heading)))\n")
    }
    for kind in Article.Kind.allCases {
      let articles = Reference.articles.filter { $0.kind == kind }
      output.write("\n## \(kind.heading)\n\n" + section(of: kind, articles))
    }
  }

  /// `isLinked` is for the whole page, where rules and keys have headings to link to.
  package static func markdown(_ article: Article, isLinked: Bool = false) -> String {
    var items = article.facts.map {
      "- **\($0.label):** \($0.isCode ? code($0.text) : prose($0.text))"
    }
    if !article.related.isEmpty {
      let names = article.related.map { isLinked && Int($0) == nil ? link($0) : code($0) }
      items.append("- **See also:** " + names.joined(separator: ", "))
    }
    let summary = (article.title.map { "**\(prose($0)).** " } ?? "") + prose(article.wording.text)
    let blocks = ["### \(code(article.id))", summary, items.joined(separator: "\n")]
    return blocks.filter { !$0.isEmpty }.joined(separator: "\n\n") + "\n"
  }

  /// The project's own text, with commands, keys, options and identifiers set as code.
  static func prose(_ text: String) -> String {
    let starts = ["NS", "--", "_", "$", "tls", "SPKI-", "FCP_", "TLSv", "http:", "ws:"]
    let words = text.split(separator: " ").map { word in
      let body = word.dropLast(word.reversed().prefix(while: ".,;:".contains).count)
      let isCode = starts.contains(where: body.hasPrefix)
      return isCode ? code(String(body)) + word.dropFirst(body.count) : String(word)
    }
    let phrases =
      ["atscap probe", "atscap suggest", "`--os` all"]
      + Assumptions.names.map { "`--assume` " + $0 }
    return phrases.reduce(words.joined(separator: " ")) { text, phrase in
      text.substituting(phrase, with: code(phrase.substituting("`", with: "")))
    }
  }

  private static func section(of kind: Article.Kind, _ articles: [Article]) -> String {
    let entries = articles.map { markdown($0, isLinked: true) }.joined(separator: "\n")
    switch kind {
    case .rule:
      let rows = Rule.all.map { [link($0.id), $0.title, $0.since.name, $0.since.macOSVersion] }
      return table(["Rule", "Checks", "From", "macOS"], rows) + "\n" + entries
    case .key: return entries
    case .verdict, .assumption, .note:
      return table(["Name", "Meaning"], articles.map { [code($0.id), prose($0.wording.text)] })
    case .warning:
      let rows = articles.map { [code($0.id), prose($0.wording.text), $0.facts.isEmpty ? "" : "yes"] }
      return table(["Id", "Meaning", "Fails `--strict`"], rows)
    case .auditFinding:
      let rows = AuditRule.all.map {
        [
          code($0.id), $0.severity.rawValue,
          "**\(prose($0.title)).** \(prose($0.explanation.text))",
        ]
      }
      return table(["Id", "Severity", "Meaning"], rows)
    case .errorCode:
      return """
        Codes from -9800 down are `OSStatus` values: `errSSL…` appear as `_kCFStreamErrorCodeKey`, beneath
        an `NSURLError` such as -1200, and a trust handler gets `errSec…`. A code's cause is likely, never certain.


        """ + table(["Code", "Name", "Likely cause", "Rules"], ErrorCode.all.map(cells))
    }
  }

  private static func cells(_ error: ErrorCode) -> [String] {
    let cause = prose(error.cause) + (error.alert.map { " It sends \(code("\($0)"))." } ?? "")
    let rules =
      error.rules.isEmpty ? "Not ATS" : error.rules.map { link($0.id) }.joined(separator: ", ")
    return [String(error.code), code(error.name), cause, rules]
  }

  private static func table(_ header: [String], _ rows: [[String]]) -> String {
    ([header, header.map { _ in "---" }] + rows).map { "| \($0.joined(separator: " | ")) |\n" }
      .joined()
  }

  private static func code(_ text: String) -> String { "`\(text)`" }

  private static func link(_ id: String) -> String { "[\(code(id))](#\(anchor(id)))" }

  private static func anchor(_ heading: String) -> String {
    heading.asciiLowercased.substituting(".", with: "").substituting(" ", with: "-")
  }
}
