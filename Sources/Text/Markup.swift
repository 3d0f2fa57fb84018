/// HTML in which only literals are markup: every interpolated string is escaped.
package struct Markup: ExpressibleByStringInterpolation {
  package struct StringInterpolation: StringInterpolationProtocol {
    fileprivate var html: String = ""

    package init(literalCapacity: Int, interpolationCount: Int) {}

    package mutating func appendLiteral(_ literal: String) { html += literal }

    package mutating func appendInterpolation(_ parts: [Markup]) {
      for part in parts { html += part.html }
    }

    package mutating func appendInterpolation(_ part: Markup?) { html += part?.html ?? "" }

    package mutating func appendInterpolation(_ text: String) {
      for scalar in text.printable.unicodeScalars {
        switch scalar {
        case "<": html += "&lt;"
        case ">": html += "&gt;"
        case "&": html += "&amp;"
        case "\"": html += "&quot;"
        default: html.unicodeScalars.append(scalar)
        }
      }
    }

    /// Keeps line breaks and indentation, for a `pre` element.
    package mutating func appendInterpolation(lines text: String) {
      for (index, line) in text.lines.enumerated() {
        let tabCount = line.utf8.prefix { $0 == UInt8(ascii: "\t") }.count
        html += (index == 0 ? "" : "\n") + String(repeating: "\t", count: tabCount)
        appendInterpolation(String(line.unicodeScalars.dropFirst(tabCount)))
      }
    }
  }

  package let html: String

  package init(stringLiteral: String) { html = stringLiteral }
  package init(stringInterpolation: StringInterpolation) { html = stringInterpolation.html }
}

extension Output {
  package func write(markup: Markup) { write(markup.html) }
}
