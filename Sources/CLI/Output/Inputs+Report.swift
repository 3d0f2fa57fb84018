import ATS
import Pipeline
import Reports
import Wire

extension Option {
  /// The formats of a command that reports on connections, hosts or plists.
  static let everyFormat: [Option] = reporting(
    formats: ["text", "json", "ndjson"] + DigestFormat.names)
}

extension Inputs {
  /// Reads everything and reports it in the chosen format. `repeating` gives the arguments with
  /// which a next command would see the same traffic.
  func report(
    _ arguments: Arguments, to destination: Destination, isLive: Bool = false,
    repeating: (PolicySummary) -> String? = { _ in nil }
  ) throws(InputError) -> ExitCode {
    // The policy, with which a report begins, may be known only once the first input is open.
    var made: (any ConnectionReporter)?
    func reporter() -> any ConnectionReporter {
      if let made { return made }
      var text = TextReporter.Options()
      text.isVerbose = arguments.has(.verbose)
      text.isQuiet = arguments.has(.quiet)
      text.processes = policy.processes
      text.isSelectionImplied = policy.areProcessesImplied
      text.announcesConnections = isLive
      text.allowsArbitraryLoads = jury.judge.settings.arbitraryLoads?.value == true
      text.trafficArguments = arguments.operands.contains("-") ? nil : repeating(policy)
      let reporter = makeReporter(arguments, to: destination, text: text)
      made = reporter
      return reporter
    }
    reportCountsUnjudged = ["text", "json", "html"].contains(arguments.format)
    try read {
      reporter().add($0)
    } pause: {
      destination.flush()
    }
    reporter().finish(closing)
    try destination.commit()
    return closing.exitCode(isStrict: arguments.has(.strict))
  }

  private func makeReporter(
    _ arguments: Arguments, to destination: Destination, text: TextReporter.Options
  ) -> any ConnectionReporter {
    let output = destination.output
    switch DigestFormat(rawValue: arguments.format) {
    case .csv: return CSVReporter(output: output)
    case .html:
      // Settings that stored reports were judged under are not at hand to start from.
      let suggester = policy.judgesLike(jury.summary) ? jury.suggester : nil
      return HTMLReporter(output: output, policy: policy, suggester: suggester)
    case let format?:
      return DigestReporter(policy: policy, isStrict: arguments.has(.strict)) {
        destination.write($0, as: format)
      }
    case nil where arguments.format == "json": return JSONReporter(output: output, policy: policy)
    case nil where arguments.format == "ndjson": return NDJSONReporter(output: output)
    case nil: return TextReporter(page: destination.page, policy: policy, options: text)
    }
  }
}
