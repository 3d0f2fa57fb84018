import Text

/// The formats that every command writes from a `Digest`.
package enum DigestFormat: String, CaseIterable, Sendable {
  case csv, sarif, junit, markdown, html

  package static let names: [String] = allCases.map(\.rawValue)
}

extension Digest {
  package func write(as format: DigestFormat, to output: Output) {
    switch format {
    case .csv: CSVWriter(output: output).write(self)
    case .sarif: SARIFWriter(digest: self, output: output).write()
    case .junit: JUnitWriter(digest: self, output: output).write()
    case .markdown: MarkdownWriter(digest: self, output: output).write()
    case .html: writeHTML(to: output)
    }
  }
}
