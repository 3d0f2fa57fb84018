import Advice
import AppBundle
import Platform
import Reports
import Text
import Wire

extension Option {
  static let diff: Option = Option(
    name: "diff", help: "Print the change to the --plist file, as a patch.")
  static let apply: Option = Option(
    name: "apply", help: "Make that change. Only the ATS dictionary is touched.")
}

/// What `suggest --diff` and `--apply` do with a suggestion.
struct PlistChange {
  private let arguments: Arguments
  private let plist: EditablePlist

  /// Nil when neither was asked for.
  init?(_ arguments: Arguments, app: App?) throws(InputError) {
    guard let option = [Option.apply, .diff].first(where: arguments.has) else { return nil }
    guard let app else {
      throw arguments.usageError("--\(option.name) needs --plist, the file to change")
    }
    self.arguments = arguments
    plist = try EditablePlist(app)
  }

  var path: String { plist.path }

  func make(_ suggestion: Suggestion, showingOn destination: Destination) throws(InputError) {
    // Settings for no traffic would only take the app's exceptions away.
    guard suggestion.hostCount > 0 else { return }
    let text = try plist.text(with: suggestion.transportSecurity)
    if arguments.has(.diff) {
      let isTerminal = !arguments.has(.output) && Terminal.isTerminal(STDOUT_FILENO)
      for line in UnifiedDiff(path: path.printable, from: plist.text, to: text).lines {
        destination.output.write(isTerminal ? Self.shown(line) : line)
      }
    }
    if arguments.has(.apply), text != plist.text { try plist.write(text) }
    guard !arguments.has(.quiet), arguments.has(.apply) || text == plist.text else { return }
    Terminal.say((text == plist.text ? "\(path) needs no change." : "Changed \(path).").printable)
  }

  private static func shown(_ line: String) -> String {
    line.dropLast().components(separatedBy: "\t").map(\.printable).joined(separator: "\t") + "\n"
  }
}
