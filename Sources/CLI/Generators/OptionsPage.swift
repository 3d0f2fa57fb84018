import Text

/// docs/options.md
enum OptionsPage {
  static var lines: [String] {
    var lines = [
      "# Commands and options", "",
      "`atscap generate markdown` writes this page, and `atscap COMMAND --help` prints one section.",
      "", prose(Help.conventions),
    ]
    lines += table("Command", Command.all.map { ("[`\($0.name)`](#\($0.name))", $0.summary) })
    lines += Command.all.flatMap(section)
    lines += ["", "## Exit codes"]
    lines += table("Code", Help.exitCodes.map { ("\($0.code.rawValue)", $0.meaning) })
    lines += ["", "## Environment"]
    return lines + table("Variable", Help.environment.map { ("`\($0.name)`", $0.meaning) })
  }

  private static func section(for command: Command) -> [String] {
    let examples = command.examples.flatMap { ["# " + $0.purpose, $0.command] }
    var lines = ["", "## \(command.name)", "", "`\(command.usage)`", ""]
    lines.append(prose("\(command.summary) \(command.details)"))
    lines += table("Option", command.options.map { ("`\($0.synopsis)`", $0.fullHelp) })
    return lines + ["", "```sh"] + examples + ["```"]
  }

  private static func table(_ heading: String, _ rows: [(label: String, text: String)]) -> [String]
  {
    guard !rows.isEmpty else { return [] }
    return ["", "| \(heading) | Meaning |", "| --- | --- |"]
      + rows.map { row in
        let cells = [row.label, prose(row.text)].map { $0.substituting("|", with: "\\|") }
        return "| \(cells.joined(separator: " | ")) |"
      }
  }

  /// Sets as code the options, and every word that Markdown would take for markup.
  private static func prose(_ text: String) -> String {
    text.split(separator: " ").map { word in
      let body = word.dropLast(word.reversed().prefix(while: ".,;:".contains).count)
      let isCode = body.hasPrefix("-") || body.contains(where: "*_<[\\".contains)
      return isCode ? "`\(body)`\(word.dropFirst(body.count))" : String(word)
    }.joined(separator: " ")
  }
}
