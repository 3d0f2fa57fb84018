import Capture
import Cryptography
import Evidence
import Pipeline
import Platform
import Probe
import Wire

/// The traffic that a command's arguments describe, read and judged: captures first, then reports.
final class Traffic {
  let jury: Jury
  var options: Analysis.Options = Analysis.Options()
  /// The files, with folders opened up.
  private(set) var paths: [String] = []
  /// Whole once `read` has returned.
  private(set) var closing: Closing = Closing()
  /// Nil without `--probe`.
  let prober: Prober?

  private let arguments: Arguments
  private let inspector: ChainInspector
  private var sources: [any CaptureSource] = []
  private var reports: StoredReports?
  private var merger: ClosingMerger = ClosingMerger()
  /// Inputs that could not be read at all. The others are still reported.
  private var errors: [InputError] = []

  /// With `reports`, JSON reports are accepted too.
  convenience init(
    _ arguments: Arguments, paths given: [String], jury: Jury, reports use: StoredReports.Use? = nil
  ) throws(InputError) {
    guard !given.isEmpty else {
      let kinds = [use == .merging ? nil : "a capture file", use.map { _ in "a JSON report" }]
      throw arguments.usageError(
        "\(arguments.command.name) needs \(kinds.compactMap { $0 }.joined(separator: ", ")), a folder, or - for standard input"
      )
    }
    try self.init(arguments, jury: jury)
    let (keyLog, warnings) = try arguments.keyLog()
    options.keyLog = keyLog
    try merger.add(inputs: [], warnings: warnings)
    if let use { try open(given, for: use) } else { open(captures: given) }
  }

  convenience init(_ arguments: Arguments, live source: any CaptureSource, jury: Jury)
    throws(InputError)
  {
    try self.init(arguments, jury: jury)
    options.growingKeyLogPath = arguments.value(.keylog)
    sources = [source]
  }

  private init(_ arguments: Arguments, jury: Jury) throws(InputError) {
    (self.arguments, self.jury) = (arguments, jury)
    inspector = try arguments.inspector()
    prober = try arguments.requestedProber(inspector: inspector)
    options.selection = try arguments.selection(for: jury)
    // `audit` takes its app as an operand, and reports these itself as errors.
    if arguments.has(.plist) { try merger.add(inputs: [], warnings: jury.warnings) }
  }

  /// What the connections were judged under. With reports, it is known once the first is open.
  var policy: PolicySummary {
    reports?.policy ?? jury.summary(selecting: options.selection)
  }

  /// Hands over each connection as it is judged; with `--probe`, the undetermined ones come last.
  /// `pause` is called whenever a stream may wait. Warnings and errors are printed here. It throws
  /// if no input could be read, or if a report is damaged or was made under another policy.
  func read(receive: (ConnectionRecord) -> Void, pause: () -> Void = {}) throws(InputError) {
    let probe = prober.map { CaptureProbe(prober: $0, jury: jury, selection: options.selection) }
    probe?.observer = arguments.probeObserver
    func passOn(_ record: ConnectionRecord) {
      closing.count(record.verdict)
      receive(record)
    }
    func take(_ record: ConnectionRecord) {
      if let probe { probe.add(record, passOn: passOn) } else { passOn(record) }
    }
    try readCaptures(receive: take, pause: pause)
    try reports?.read(after: merger.inputs.first?.file, into: &merger, receive: take)
    probe?.release(passOn)
    try merger.add(inputs: [], warnings: probe?.warnings ?? [])
    try close()
  }

  private func open(captures given: [String]) {
    for path in given {
      do { paths += try CaptureFile.expand(path) } catch { errors.append(error) }
    }
    sources = paths.map(CaptureFile.init)
    guard paths.contains(where: { Files.kind(of: $0 == "-" ? "/dev/stdin" : $0) == .other }) else {
      return
    }
    // A pipe may be a capture in progress, which Ctrl-C ends and whose key log still grows.
    Signals.catchStopRequests()
    options.growingKeyLogPath = arguments.value(.keylog)
  }

  private func open(_ given: [String], for use: StoredReports.Use) throws(InputError) {
    let inputs = RecordingInputs(given, acceptsCaptures: use != .merging)
    errors = inputs.errors
    paths = inputs.captureFiles + inputs.reports.map(\.path)
    sources = inputs.captureFiles.map(CaptureFile.init) + inputs.capturePipes
    reports = try StoredReports(
      inputs.reports, for: use, arguments: arguments, jury: jury, selection: options.selection)
  }

  private func readCaptures(receive: (ConnectionRecord) -> Void, pause: () -> Void)
    throws(InputError)
  {
    let progress = ProgressLine(isEnabled: !arguments.has(.quiet))
    defer { progress.clear() }
    let result = try Analysis(options: options, inspector: inspector).run(sources) {
      receive(jury.record($0, file: $1))
    } pause: { status in
      if status.progress == nil { pause() }
      progress.show(status, closing: closing)
    }
    errors += result.errors
    try merger.add(inputs: result.inputs, warnings: result.warnings)
  }

  private func close() throws(InputError) {
    if merger.inputs.isEmpty, let last = errors.last {
      for error in errors.dropLast() { Tool.report(error) }
      throw last
    }
    try merger.add(inputs: [], warnings: errors.map(Warning.init(unreadable:)))
    closing.inputs = merger.inputs
    closing.warnings = merger.warnings(hasConnections: closing.connectionCount > 0)
    arguments.announce(closing.warnings)
  }
}
