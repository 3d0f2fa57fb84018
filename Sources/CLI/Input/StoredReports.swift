import Capture
import Evidence
import Pipeline
import Platform
import Wire

/// JSON reports that stand in for captures.
final class StoredReports {
  enum Use {
    /// Reports only. They keep their judgements unless a policy option is given.
    case merging
    /// Reports keep their judgements unless a policy option is given.
    case checking
    /// Reports are always judged again.
    case judging
  }

  /// What the connections were judged under. Known before the first is handed over.
  private(set) var policy: PolicySummary

  private let reports: [RecordingInputs.Report]
  private let use: Use
  private let arguments: Arguments
  private let jury: Jury
  private let selection: Selection
  private let judgesAgain: Bool
  /// The input that `policy` comes from.
  private var policySource: String?

  init(
    _ reports: [RecordingInputs.Report], for use: Use, arguments: Arguments, jury: Jury,
    selection: Selection
  ) throws(InputError) {
    if let report = reports.first, arguments.has(.filter) {
      throw InputError(
        "is a report, which holds no packets for --filter; select with --host or --process",
        in: Files.displayName(report.path))
    }
    (self.reports, self.use, self.arguments) = (reports, use, arguments)
    (self.jury, self.selection) = (jury, selection)
    judgesAgain = use == .judging || [.plist, .os, .assume, .probe].contains(where: arguments.has)
    policy = jury.summary(selecting: selection)
  }

  /// `capture` names one that was read before, whose policy the reports must share.
  func read(
    after capture: String?, into merger: inout ClosingMerger, receive: (ConnectionRecord) -> Void
  ) throws(InputError) {
    policySource = capture
    for report in reports {
      let input = if let pipe = report.pipe { pipe } else { try OpenedInput(path: report.path) }
      do { try read(input, into: &merger, receive: receive) } catch {
        throw error.naming(input.name)
      }
    }
  }

  private func read(
    _ input: OpenedInput, into merger: inout ClosingMerger, receive: (ConnectionRecord) -> Void
  ) throws(InputError) {
    var picker = ReportSelection(selection)
    var remarks = unusedOptions()
    let summary = try ReportReader.read(
      head: input.head, idOffset: merger.flowCount, from: input.nextChunk
    ) { stored throws(InputError) in
      if judgesAgain { remarks += losses(from: stored) }
      try adopt(stored, of: input.name)
    } receive: { stored throws(InputError) in
      guard try picker.includes(stored) else { return }
      receive(judgesAgain ? jury.record(stored.observation, file: stored.file) : stored)
    }
    let (files, reasons) = picker.account(for: summary.inputs)
    try merger.add(inputs: files, warnings: remarks + summary.warnings + reasons)
  }

  /// Takes the first report's policy for all, and refuses one that differs from it.
  private func adopt(_ stored: PolicySummary, of name: String) throws(InputError) {
    var own = judgesAgain ? policy : stored
    (own.processes, own.areProcessesImplied) =
      selection.processes.isEmpty
      ? (stored.processes, stored.areProcessesImplied)
      : (selection.processes, selection.isProcessImplied)
    guard let policySource else {
      (policy, policySource) = (own, name)
      return
    }
    guard own.judgesLike(policy) else {
      let twist = own.phrase == policy.phrase ? "other ATS settings at that path" : policy.phrase
      throw InputError(
        "was judged under \(own.phrase), but \(policySource) under \(twist); give --plist and --os to judge them alike"
      )
    }
    guard use != .merging || Set(own.processes) == Set(policy.processes) else {
      throw InputError(
        "selects other processes than \(policySource) does; give --process to select alike")
    }
  }

  /// What a report was made under that the options do not repeat.
  private func losses(from stored: PolicySummary) -> [Warning] {
    let isChanged =
      stored.plist != nil && !arguments.has(.plist)
      || stored.profile != jury.summary.profile && !arguments.has(.os)
      || !arguments.has(.assume) && !Set(stored.assumptions).isSubset(of: jury.summary.assumptions)
    guard isChanged, use != .judging else { return [] }
    return [
      Warning(
        "policy",
        "a report made under \(stored.phrase) was judged again under \(jury.summary.phrase); give all of --plist, --os and --assume that apply, or none"
      )
    ]
  }

  private func unusedOptions() -> [Warning] {
    let options: [Option] = arguments.has(.probe) ? [.keylog] : [.keylog, .caFile, .trustStore]
    return options.filter(arguments.has).map {
      Warning(
        "policy",
        "--\($0.name) has no effect on a report, which holds no packets; give it to atscap read")
    }
  }
}
