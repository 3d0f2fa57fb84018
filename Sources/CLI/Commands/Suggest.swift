import ATS
import Advice
import AppBundle
import Evidence
import Pipeline
import Platform
import PropertyList
import Reports
import Text
import Wire

extension Command {
  static let suggest: Command = Command(
    name: "suggest", operands: "FILE...",
    summary: "Print the narrowest ATS settings for the traffic in captures.",
    details:
      "A FILE is anything that read takes. With --plist it starts from the app's settings, without NSAllowsArbitraryLoads. The settings go to standard output; what changed, and what no key can fix, to standard error.",
    options: [.diff, .apply] + Option.policy + Option.traffic + Option.probing
      + Option.reporting(formats: [.xml, .json, .expo]),
    examples: [
      (
        "atscap suggest trace.pcapng --plist Demo.app",
        "What does the app need once NSAllowsArbitraryLoads is gone?"
      ),
      (
        "atscap suggest trace.pcap --plist Demo.xcodeproj --apply",
        "Write them into the Info.plist."
      ),
      ("atscap suggest trace.pcap --os all", "Settings that work on every OS version."),
      ("atscap suggest trace.pcap --format expo", "The same for Expo's app.json."),
    ]
  ) { arguments throws(InputError) in
    let judges = try arguments.judges()
    let change = try PlistChange(arguments, app: judges.app)
    guard !judges.judge.app.isManagement else {
      throw arguments.usageError(
        "no Info.plist governs device management; read and probe give the server's fix")
    }
    let traffic = try Inputs(arguments, paths: arguments.operands, judges: judges, for: .advising)
    traffic.request.probesHTTPS = true
    let destination = try Destination(arguments, alsoRead: traffic.paths)
    let chosen = try arguments.profile()
    let profiles = judges.app?.profiles(choosing: chosen) ?? chosen.map { [$0] } ?? Profile.allCases
    var suggester = Suggester(judge: judges.judge, alsoFor: profiles)
    var embedded: Set<Int> = []
    try traffic.read { record in
      guard let index = judges.app?.componentIndex(of: record.observation), index > 0 else {
        return suggester.add(record.observation)
      }
      embedded.insert(index)
    }
    // Settings made from part of the traffic would pass for an answer.
    guard !traffic.runSummary.hasUnreadableInput else { return .unusable }
    let suggestion = suggester.suggestion()
    arguments.announce(warnings(about: traffic, suggestion, embedded: embedded))
    if let change {
      try change.make(suggestion, showingOn: destination)
    } else {
      switch arguments.format {
      case .json: destination.output.write(suggestion.plist.prettyJSON + "\n")
      case .expo: destination.output.write(suggestion.expo.prettyJSON + "\n")
      default: destination.output.write(suggestion.plist.xmlDocument)
      }
    }
    try destination.commit()
    explain(suggestion, arguments, fileName: judges.judge.settings.fileName, profiles: profiles)
    return suggestion.hostCount == 0 ? .nothingToJudge : .success
  }

  private static func explain(
    _ suggestion: Suggestion, _ arguments: Arguments, fileName: String, profiles: [Profile]
  ) {
    let isColored = arguments.wantsColor(onTerminal: Terminal.isTerminal(STDERR_FILENO))
    let ends = [profiles.min(), profiles.count > 1 ? profiles.max() : nil].compactMap { $0?.name }
    let text = Output.string { output in
      let page = Page(output: output, isColored: isColored)
      SuggestionReport(suggestion, fileName: fileName, page: page).write(
        target: ends.joined(separator: " to "), isVerbose: arguments.has(.verbose),
        isQuiet: arguments.has(.quiet))
    }
    if !text.isEmpty { Terminal.say(text.trimmed) }
  }

  /// `embedded` holds the app's other programs that made connections.
  private static func warnings(about traffic: Inputs, _ suggestion: Suggestion, embedded: Set<Int>)
    -> [Warning]
  {
    let runSummary = traffic.runSummary
    var causes: [CommandWarning] = []
    if runSummary.connectionCount > 0, suggestion.hostCount == 0 {
      causes.append(.noOwnConnection)
    } else if suggestion.hostCount > 0, !runSummary.inputs.allSatisfy(\.namesProcesses) {
      causes.append(.noProcessesNamed)
    } else if suggestion.hostCount > 0, traffic.request.options.selection.processes.isEmpty {
      causes.append(.everyAppUsed)
    }
    if suggestion.overflowCount > 0 {
      causes.append(.hostsOverLimit(connectionCount: suggestion.overflowCount))
    }
    if traffic.judges.judge.app.predatesATS { causes.append(.predatesATS) }
    for (index, program) in (traffic.judges.app?.components ?? []).enumerated()
    where embedded.contains(index) {
      causes.append(.programLeftOut(plist: program.path, executable: program.plist.executable))
    }
    for program in (traffic.judges.app?.components ?? []).dropFirst() {
      if Settings(program.plist.transportSecurity).isOff {
        causes.append(.programOptsOut(plist: program.path))
      }
    }
    return causes.map { Warning($0) }
  }
}
