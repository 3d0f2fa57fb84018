import ATS
import Advice
import AppBundle
import Evidence
import Pipeline
import Probe
import PropertyList
import Reports
import Text
import Wire

extension Command {
  static let audit: Command = Command(
    name: "audit", operands: "PLIST-OR-APP...",
    summary: "Check ATS settings for weaknesses and for mistakes.",
    details:
      "It takes an Info.plist in any form, Expo's app.json, an .app, .xcarchive or .ipa, or - for standard input. Several of them, or a folder, give a survey table.",
    options: [.os, .recording] + Option.traffic + Option.probing + Option.trust
      + Option.everyFormat,
    examples: [
      ("atscap audit Demo.ipa", "What does this app allow, and what will App Review ask about?"),
      (
        "atscap audit Info.plist --traffic trace.pcapng",
        "Which exceptions are unused, or wider than they need be?"
      ),
      ("atscap audit Info.plist --probe", "Which exceptions do the servers no longer need?"),
      ("atscap audit apps/ --format csv", "Survey a folder of apps."),
    ]
  ) { arguments throws(InputError) in
    var run = try AuditRun(arguments)
    return try run.run()
  }
}

extension Option {
  fileprivate static let recording: Option = Option(
    name: "traffic", value: .path("FILE"),
    help:
      "Also report the exceptions that this capture or JSON report did not use, or not in full.",
    isRepeatable: true)
}

private struct AuditRun {
  private let arguments: Arguments
  private let profile: Profile?
  private let suffixes: PublicSuffixList = PublicSuffixList()
  private var prober: Prober?
  private var report: AuditReport
  private var errors: [InputError] = []
  private var alsoRead: [String] = []

  init(_ arguments: Arguments) throws(InputError) {
    guard !arguments.operands.isEmpty else {
      throw arguments.usageError("audit needs a plist, an app, a folder, or - for standard input")
    }
    if !arguments.has(.recording) {
      if let option = Option.traffic.first(where: arguments.has) {
        throw arguments.usageError("--\(option.name) needs --traffic")
      }
      if !arguments.has(.probe), let option = Option.trust.first(where: arguments.has) {
        throw arguments.usageError("--\(option.name) needs --traffic or --probe")
      }
      prober = try arguments.requestedProber(inspector: arguments.inspector())
    }
    self.arguments = arguments
    profile = try arguments.profile()
    report = AuditReport(profile: profile ?? .newest)
  }

  mutating func run() throws(InputError) -> ExitCode {
    let paths = expandedPaths()
    guard paths.count <= 1 || !arguments.has(.recording) else {
      throw arguments.usageError("--traffic goes with one app, not \(paths.count)")
    }
    for path in paths {
      let app: App
      do { app = try App.load(path) } catch {
        errors.append(error)
        continue
      }
      errors += app.problems
      alsoRead += app.plistPaths
      try add(app, traffic: arguments.has(.recording) ? try readTraffic(of: app) : nil)
    }
    for error in errors { Tool.report(error) }
    guard !report.apps.isEmpty || errors.isEmpty else { return .unusable }
    report.warnings += errors.map(Warning.init(unreadable:))
    try write(alsoRead: paths + alsoRead)
    if report.warnings.contains(where: \.isUnreadable) { return .unusable }
    if report.apps.isEmpty || report.connectionCount == 0 { return .nothingToJudge }
    return report.fails ? .failure : .success
  }

  /// The operands with folders opened up, each once.
  private mutating func expandedPaths() -> [String] {
    var paths: [String] = []
    for operand in arguments.operands {
      do {
        let found = App.isPlainFolder(operand) ? try App.find(in: operand) : [operand]
        paths += found
        guard found.isEmpty else { continue }
        let warning = Warning(CommandWarning.noApps, file: operand)
        report.warnings.append(warning)
        Tool.warn(warning.sentence)
      } catch {
        errors.append(error)
      }
    }
    var seen: Set<String> = []
    return paths.filter { seen.insert($0).inserted }
  }

  private mutating func add(_ app: App, traffic: [TrafficAudit]?) throws(InputError) {
    var probe = prober.map { ExceptionProbe(prober: $0) }
    probe?.observer = arguments.probeObserver
    let jury = try arguments.jury(for: app)
    let plists = app.components.enumerated().map { index, component in
      var judge = jury.judge
      judge.settings = Settings(component.plist.transportSecurity)
      let audit = Audit(
        component.plist, profiles: app.profiles(choosing: profile), isBuilt: app.isBundle,
        traffic: traffic?[index], servers: probe?.run(under: judge) ?? [],
        isPublicSuffix: suffixes.contains)
      return AuditReport.Plist(
        path: component.path, kind: component.kind.description, plist: component.plist, audit: audit
      )
    }
    report.apps.append(AuditReport.App(path: app.path, plists: plists))
  }

  /// One for each of the app's programs, or nil when there was nothing to judge.
  private mutating func readTraffic(of app: App) throws(InputError) -> [TrafficAudit]? {
    let traffic = try Inputs(
      arguments, paths: arguments.values(.recording), jury: arguments.jury(for: app),
      for: .advising)
    prober = traffic.request.prober
    var recordings = app.components.map { _ in Recording() }
    try traffic.read { record in
      // A connection that names none of the programs may be any one's.
      let owners = app.componentIndex(of: record.observation).map { $0..<$0 + 1 }
      for index in owners ?? recordings.indices { recordings[index].add(record.observation) }
    }
    let closing = traffic.closing
    alsoRead += traffic.paths
    report.warnings += closing.warnings
    report.connectionCount = closing.connectionCount
    guard closing.connectionCount > 0 else { return nil }
    let gap = self.gap(in: closing)
    return recordings.map { TrafficAudit($0, gap: gap) }
  }

  /// Why some of the app's connections may not have been judged.
  private func gap(in closing: Closing) -> String? {
    let unjudged = closing.total(\.allUnjudgedCount)
    if unjudged > 0 { return "it lacks the start of \(counted(unjudged, "connection"))" }
    if closing.warnings.contains(where: \.isDamage) { return "part of it could not be read" }
    return Option.narrowing.first(where: arguments.has).map {
      "--\($0.name) leaves part of it out"
    }
  }

  private func write(alsoRead: [String]) throws(InputError) {
    let destination = try Destination(arguments, alsoRead: alsoRead)
    destination.write(report, as: arguments)
    try destination.commit()
  }
}
