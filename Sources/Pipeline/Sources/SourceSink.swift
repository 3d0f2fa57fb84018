import Evidence
import Platform
import Wire

/// What a source's thread tells the pipeline's.
enum SourceEvent: Sendable {
  case observed([FoundConnection], Source.Status)
  /// Comes before a stored report's connections.
  case storedPolicy(PolicySummary)
  case stored([ConnectionRecord])
  case end(Result<SourceSummary, InputError>)
}

struct FoundConnection: Sendable {
  var observation: Observation
  /// Still to be checked, and put into the observation.
  var chain: SentChain?
}

/// Takes one source's observations, counts those that are not selected, and passes the others on
/// in batches.
final class SourceSink {
  static let batchSize: Int = 256
  /// How many connections of a live source may wait for a report that is not being read.
  static let waitingLimit: Int = 100_000

  let options: Source.Options
  let events: Channel<SourceEvent>
  var summary: InputSummary
  /// Nil for a stream.
  var progress: (done: Int, total: Int)?

  /// A live source must not wait for the pipeline, or packets would be lost unseen.
  var isLive: Bool = false

  /// Connections that were past `waitingLimit`.
  private var lostCount: Int = 0
  private var batch: [FoundConnection] = []
  private var hasConnections: Bool = false
  private var lastSent: Int = System.uptimeMilliseconds

  init(name: String, options: Source.Options, events: Channel<SourceEvent>) {
    summary = InputSummary(file: name)
    self.options = options
    self.events = events
  }

  /// Returns whether it was selected.
  @discardableResult
  func add(_ observation: consuming Observation, chain: SentChain? = nil) -> Bool {
    guard options.selection.includes(observation, captureNamesProcesses: summary.namesProcesses)
    else {
      summary.unselectedCount += 1
      return false
    }
    hasConnections = true
    guard batch.count < Self.waitingLimit else {
      lostCount += 1
      return true
    }
    if batch.isEmpty { batch.reserveCapacity(progress == nil ? 8 : Self.batchSize) }
    batch.append(FoundConnection(observation: consume observation, chain: chain))
    if batch.count.isMultiple(of: Self.batchSize) { flush() }
    return true
  }

  /// To be called before the source may wait. A stream's results go out at once; a file's go out in
  /// time for the progress bar.
  func pause() {
    let isUrgent = progress == nil && !batch.isEmpty
    if isUrgent || System.uptimeMilliseconds - lastSent >= 100 { flush() }
  }

  /// `reason` is given if the source had no connection to select from.
  func finish(warnings: [any WarningCause], ifEmpty reason: EmptyReason) -> SourceSummary {
    isLive = false
    flush()
    var causes = warnings
    if lostCount > 0 { causes.append(PacketWarning.unreadReport(lostCount: lostCount)) }
    if !hasConnections {
      causes.append(EmptyReason(selecting: options.selection, from: summary) ?? reason)
    }
    return SourceSummary(
      inputs: [summary], warnings: causes.map { Warning($0, file: summary.file) })
  }

  private func flush() {
    guard !isLive || events.hasRoom else { return }
    let status = Source.Status(
      file: summary.file, packetCount: summary.packetCount, progress: progress)
    events.send(.observed(exchange(&batch, with: []), status))
    lastSent = System.uptimeMilliseconds
  }
}
