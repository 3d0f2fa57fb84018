import Text

/// What `--format` takes. Each command offers some of these.
package enum Format: String, CaseIterable, Sendable {
  case text, json, ndjson, csv, sarif, junit, markdown, html, xcode, github
  /// Suggested settings, as a property list and for Expo's `app.json`.
  case xml, expo

  /// Those of a command that reports on connections, hosts or plists.
  package static let reports: [Format] = [
    .text, .json, .ndjson, .csv, .sarif, .junit, .markdown, .html, .xcode, .github,
  ]
}

/// The whole result of a command, which can be written in each of `Format.reports`.
package protocol Report {
  /// What every other format is made from.
  var digest: Digest { get }
  func writeText(to page: Page, isVerbose: Bool, isQuiet: Bool)
  func writeJSON(to output: Output)
  func writeNDJSON(to output: Output)
}

extension Digest {
  package func write(as format: Format, to output: Output) {
    switch format {
    case .csv: CSVWriter(output: output).write(self)
    case .sarif: SARIFWriter(digest: self, output: output).write()
    case .junit: JUnitWriter(digest: self, output: output).write()
    case .markdown: MarkdownWriter(digest: self, output: output).write()
    case .html: writeHTML(to: output)
    case .xcode: AnnotationWriter(digest: self, output: output).writeForXcode()
    case .github: AnnotationWriter(digest: self, output: output).writeForGitHub()
    case .text, .json, .ndjson, .xml, .expo:
      preconditionFailure("\(format) is not made from a digest")
    }
  }
}
