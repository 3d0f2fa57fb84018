import AppBundle
import Capture
import Cryptography
import Platform
import Text
import Wire

/// The command-line tool.
package enum Tool {
  static let version: String = "1.0.0"
  /// For the man page, which must not change with the day on which it is made.
  static let releaseDate: String = "2026-12-25"

  /// Runs with the words after the program's name, and returns the exit status.
  package static func run(_ words: [String]) -> Int32 {
    Files.reserveStandardDescriptors()
    Signals.prepare()
    SystemCrypto.prepare()
    do {
      return try dispatch(words).rawValue
    } catch {
      report(error)
      return ExitCode.unusable.rawValue
    }
  }

  static func report(_ error: InputError) {
    Terminal.say("atscap: error: \(error.description.printable)")
  }

  static func warn(_ sentence: String) { Terminal.say("atscap: warning: \(sentence.printable)") }

  private static func dispatch(_ words: [String]) throws(InputError) -> ExitCode {
    guard let name = words.first else {
      Terminal.say(Help.overview.trimmed)
      return .unusable
    }
    if name == "help", words.count > 1 { return try dispatch([words[1], "--help"]) }
    if ["--help", "-h", "help"].contains(name) { return try print(Help.overview) }
    if ["--version", "-V", "version"].contains(name) {
      let libraries =
        [PacketFilter.libraryVersion, SystemCrypto.version] + App.libraryVersions
        + Decompressors.versions
      return try print((["atscap \(version)"] + libraries).map { $0 + "\n" }.joined())
    }
    guard let command = Command.all.first(where: { $0.name == name }) else {
      let hint =
        Files.kind(of: name) == nil
        ? Arguments.suggestion(for: name, among: Command.all.map(\.name) + ["--help", "--version"])
        : "; did you mean atscap read \(name)?"
      throw InputError("unknown command \"\(name)\"\(hint.isEmpty ? "." : hint) See atscap --help.")
    }
    let arguments = try Arguments(parsing: Array(words.dropFirst()), for: command)
    if arguments.has(.help) { return try print(Help.text(for: command)) }
    guard arguments.inputPaths.count(where: { $0 == "-" }) <= 1 else {
      throw arguments.usageError("standard input (-) can be read only once")
    }
    return try command.run(arguments)
  }

  static func print(_ text: String) throws(InputError) -> ExitCode {
    let file = try OutputFile(path: nil)
    file.write(text)
    try file.commit()
    return .success
  }
}
