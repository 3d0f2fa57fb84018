import Evidence
import Pipeline
import Text
import Wire

/// Applies `--host` and the choice of process to one report, and counts what they leave out.
struct ReportSelection {
  private let selection: Selection
  private var files: [String: (namesProcesses: Bool, unselectedCount: Int)] = [:]

  init(_ selection: Selection) { self.selection = selection }

  mutating func includes(_ record: ConnectionRecord) throws(InputError) -> Bool {
    guard !selection.hosts.isEmpty || !selection.processes.isEmpty else { return true }
    var file = files[record.file] ?? (false, 0)
    if record.observation.owner != nil { file.namesProcesses = true }
    let isIncluded = selection.includes(
      record.observation, captureNamesProcesses: file.namesProcesses)
    if !isIncluded { file.unselectedCount += 1 }
    files[record.file] = file
    guard files.count <= ClosingMerger.inputLimit else {
      throw InputError("names more than the limit of \(counted(ClosingMerger.inputLimit, "file"))")
    }
    return isIncluded
  }

  /// The report's files with what was left out of them, and the warning for when that was all.
  mutating func account(for inputs: [InputSummary]) -> (inputs: [InputSummary], [Warning]) {
    var inputs = inputs
    var total = 0
    for index in inputs.indices {
      let count = files.removeValue(forKey: inputs[index].file)?.unselectedCount ?? 0
      inputs[index].unselectedCount += count
      total += count
    }
    guard total > 0 else { return (inputs, []) }
    let chosen = (selection.processes + selection.hosts).joined(separator: ", ")
    return (
      inputs,
      [Warning(nothingToJudge: "none of \(counted(total, "connection")) matches \(chosen)")]
    )
  }
}
