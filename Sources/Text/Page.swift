/// Text for people: wrapped to 80 columns, coloured on request, and safe on a terminal.
package struct Page {
  package static let width: Int = 80

  package enum Style: String {
    case plain = ""
    case bold = "1"
    case dim = "2"
    case red = "1;31"
    case green = "1;32"
    case yellow = "1;33"
    case cyan = "1;36"
  }

  private let output: Output
  private let isColored: Bool

  package init(output: Output, isColored: Bool) {
    self.output = output
    self.isColored = isColored
  }

  /// Sets what follows apart, so a page never begins with one.
  package func blank() { if !output.isEmpty { output.write("\n") } }

  /// A line that is never wrapped, such as a command to copy.
  package func line(_ text: String, style: Style = .plain) {
    output.write(paint(text.printable, style) + "\n")
  }

  package func heading(_ text: String, style: Style = .bold) {
    blank()
    paragraph(text, style: style)
  }

  /// Lines after the first are indented by `hanging` more.
  package func paragraph(_ text: String, indent: Int = 0, hanging: Int = 0, style: Style = .plain) {
    let lines = Self.wrap(
      text.printable, first: Self.width - indent, rest: Self.width - indent - hanging)
    for (index, line) in lines.enumerated() {
      output.write(Self.spaces(indent + (index == 0 ? 0 : hanging)) + paint(line, style) + "\n")
    }
  }

  /// A label, then text that wraps in its own column. A label too long for the column gets a line to itself.
  package func row(
    _ label: String, _ text: String, indent: Int = 2, column: Int, style: Style = .plain
  ) {
    let label = label.printable
    let gap = column - indent - Self.columns(of: label)
    guard gap >= 2 else {
      paragraph(label, indent: indent, hanging: 2, style: style)
      return paragraph(text, indent: column)
    }
    let lines = Self.wrap(text.printable, first: Self.width - column, rest: Self.width - column)
    output.write(
      Self.spaces(indent) + paint(label, style) + (lines.first.map { Self.spaces(gap) + $0 } ?? "")
        + "\n")
    for line in lines.dropFirst() { output.write(Self.spaces(column) + line + "\n") }
  }

  package static func padded(_ text: String, to width: Int) -> String {
    text + spaces(width - columns(of: text))
  }

  /// Wide East Asian characters and emoji take two columns.
  package static func columns(of text: some StringProtocol) -> Int {
    text.unicodeScalars.reduce(0) {
      $0 + ($1.value >= 0x2E80 || (0x1100...0x115F).contains($1.value) ? 2 : 1)
    }
  }

  private static func spaces(_ count: Int) -> String {
    String(repeating: " ", count: max(count, 0))
  }

  private func paint(_ text: String, _ style: Style) -> String {
    isColored && style != .plain ? "\u{1B}[\(style.rawValue)m\(text)\u{1B}[0m" : text
  }

  private static func wrap(_ text: String, first: Int, rest: Int) -> [String] {
    var lines: [String] = []
    var line = ""
    var room = max(first, 8)
    func breakLine() {
      lines.append(line)
      line = ""
      room = max(rest, 8)
    }
    for word in text.split(separator: " ") {
      if !line.isEmpty {
        if columns(of: word) < room {
          line += " "
          room -= 1
        } else {
          breakLine()
        }
      }
      // Only a word longer than a whole line is split.
      for scalar in word.unicodeScalars {
        let width = scalar.isASCII ? 1 : columns(of: String(scalar))
        if width > room { breakLine() }
        line.unicodeScalars.append(scalar)
        room -= width
      }
    }
    return line.isEmpty ? lines : lines + [line]
  }
}
