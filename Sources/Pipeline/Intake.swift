import Capture
import Cryptography
import Dissectors
import Evidence
import Packets
import Platform
import Wire

/// Takes one capture's packets through filter, decoder and dissectors, on one thread, and passes
/// on the connections in batches.
final class Intake: CaptureSink {
  typealias Sighting = (observation: Observation, chain: SentChain?)

  /// Filled by one thread, then handed over to another for good.
  final class Batch: @unchecked Sendable {
    var sightings: [Sighting] = []
    var packetCount: Int = 0
    var progress: (done: Int, total: Int)?
  }

  /// What became of the capture's packets, for explaining a thin result.
  struct Census: Sendable {
    var summary: InputSummary
    var warnings: [Warning] = []
    var matchedPacketCount: Int = 0
    var undecodedCount: Int = 0
    var cutPacketCount: Int = 0
    var shortestCut: Int = .max
  }

  private static let batchSize: Int = 256

  private let source: any CaptureSource
  private let selection: Selection
  private let filter: PacketFilter?
  private let send: (Batch) -> Void
  private let observer: Observer
  private let decoder: PacketDecoder
  private let recorder: Recorder?
  private var batch: Batch = Batch()
  private var census: Census
  private var lastSent: Int = System.uptimeMilliseconds
  private var earliest: Int = .max
  private var latest: Int = .min
  private var lastHeard: (time: Int, uptime: Int) = (.min, 0)

  init(
    source: any CaptureSource, options: Analysis.Options,
    send: @escaping (Batch) -> Void
  ) throws(InputError) {
    self.source = source
    recorder = options.recorder
    self.send = send
    selection = options.selection
    filter = try selection.filter.map(PacketFilter.init)
    census = Census(summary: InputSummary(file: source.name))
    observer = Observer(crypto: SystemCrypto(), keyLog: options.keyLog)
    decoder = PacketDecoder(flows: FlowTracker(catalog: observer))
    observer.emit = { [unowned self] in take($0, chain: $1) }
    observer.isOfInterest = { [unowned self] in
      selection.includes(owner: $0.owner, captureNamesProcesses: census.summary.namesProcesses)
    }
    if let path = options.growingKeyLogPath {
      let tail = FileTail(path: path)
      observer.newKeyLogLines = tail.newLines
    }
  }

  func run() throws(InputError) -> Census {
    census.warnings = try source.read(into: self)
    decoder.flows.finish()
    flush()
    if earliest <= latest {
      census.summary.start = Timestamp.epoch.adding(microseconds: earliest)
      census.summary.end = Timestamp.epoch.adding(microseconds: latest)
    }
    census.summary.flowCount = decoder.flows.flowCount
    census.summary.unjudgedCount = observer.tally.unjudged
    census.summary.unjudgedHTTPCount = observer.tally.unjudgedHTTP
    census.addWarnings(decoder: decoder, tally: observer.tally, filter: filter)
    return census
  }

  func receive(_ bytes: ByteReader, header: PacketHeader) {
    census.summary.packetCount += 1
    earliest = min(earliest, header.time.microseconds)
    latest = max(latest, header.time.microseconds)
    guard header.linkType == .pktap else { return admit(bytes, header: header) }
    var inner = header
    guard let frame = try? PKTAP.unwrap(bytes, header: &inner) else {
      census.undecodedCount += 1
      return
    }
    admit(frame, header: inner)
  }

  func receive(secrets: ByteReader) { observer.keyLog.add(secrets.array) }

  func pause() {
    if source.isLive { settle() }
    recorder?.pause()
    // A stream's results go out before it waits; a file's go out in time for the progress bar.
    let isUrgent = source.progress == nil && !batch.sightings.isEmpty
    if isUrgent || System.uptimeMilliseconds - lastSent >= 100 { flush() }
  }

  /// A device's clock need not agree with ours, so capture time is carried on from its last packet.
  private func settle() {
    if lastHeard.time != latest { lastHeard = (latest, System.uptimeMilliseconds) }
    let silence = (System.uptimeMilliseconds - lastHeard.uptime) * 1000
    decoder.flows.settle(
      at: Timestamp.epoch.adding(microseconds: latest).adding(microseconds: silence))
  }

  @inline(__always)
  private func admit(_ bytes: ByteReader, header: PacketHeader) {
    if header.owner != nil { census.summary.namesProcesses = true }
    if let filter, !filter.matches(bytes, header: header) { return }
    census.matchedPacketCount += 1
    if bytes.count < header.originalLength {
      census.cutPacketCount += 1
      census.shortestCut = min(census.shortestCut, bytes.count)
    }
    recorder?.receive(bytes, header: header)
    // Frames are numbered as in the file that the user will open: the input, or the recording.
    decoder.decode(
      bytes, header: header,
      frame: recorder == nil ? census.summary.packetCount : census.matchedPacketCount)
  }

  private func take(_ observation: consuming Observation, chain: SentChain?) {
    guard
      selection.isEverything
        || selection.includes(observation, captureNamesProcesses: census.summary.namesProcesses)
    else {
      census.summary.unselectedCount += 1
      return
    }
    if batch.sightings.isEmpty {
      batch.sightings.reserveCapacity(source.progress == nil ? 8 : Self.batchSize)
    }
    batch.sightings.append((consume observation, chain))
    if batch.sightings.count >= Self.batchSize { flush() }
  }

  private func flush() {
    (batch.packetCount, batch.progress) = (census.summary.packetCount, source.progress)
    send(exchange(&batch, with: Batch()))
    lastSent = System.uptimeMilliseconds
  }
}
