import Evidence
import Wire

/// Sorts segments and datagrams into flows, and follows each until its dissector has seen enough.
package final class FlowTracker {
  package private(set) var flowCount: Int = 0
  /// Handshakes given up early to stay within `FlowLimits`.
  package private(set) var evictedCount: Int = 0
  var clock: Int { captureClock.microseconds }

  let catalog: any ProtocolCatalog
  var table: FlowTable = FlowTable()
  private var closed: ClosedFlows = ClosedFlows()
  private(set) var moment: Moment = Moment(frame: 0, time: .epoch)
  private(set) var owner: Owner?
  private var captureClock: CaptureClock = CaptureClock()
  private var nextSweep: Int = 0
  private(set) var bufferedByteCount: Int = 0
  private var activeDatagramFlowCount: Int = 0

  package init(catalog: any ProtocolCatalog) { self.catalog = catalog }

  @inline(__always)
  func beginPacket(at moment: Moment, owner: Owner?) {
    self.moment = moment
    if owner != nil || self.owner != nil { self.owner = owner }
    advanceClock(to: moment.time)
  }

  /// For live capture: reports the flows whose verdict is known, without waiting for more packets.
  package func settle(at now: Timestamp) {
    advanceClock(to: now)
    expire(.draining, idleMicroseconds: 400_000)
    var cursor = table.oldest(in: .active)
    while let index = cursor, case let quiet = clock - table[index].lastSeen, quiet >= 400_000 {
      cursor = table.next(after: index)
      guard let conversation = table[index].conversation else { continue }
      let progress = conversation.progress
      let isAwaited = progress == .answering || conversation.isWaitingOnGap
      if progress == .decided || isAwaited && quiet > 3_000_000 { conclude(index) }
    }
  }

  /// Concludes every open flow, in order of first packet.
  package func finish() {
    while let index = table.oldest(in: .opening) { forget(index) }
    let open = [table.oldest(in: .active), table.oldest(in: .draining)].compactMap { $0 }.flatMap {
      sequence(first: $0) { self.table.next(after: $0) }
    }
    for index in open.sorted(by: { table[$0].id < table[$1].id }) { conclude(index) }
  }

  // MARK: UDP

  func receive(datagram: ByteReader, isCut: Bool, from source: Endpoint, to destination: Endpoint) {
    let isCandidate = catalog.inspect(datagram: datagram, from: source, to: destination)
    guard isCandidate || activeDatagramFlowCount > 0 else { return }
    let key = FlowKey(.udp, source, destination)
    let sourceIsLower = FlowKey.isLower(source, than: destination)
    if let index = table.find(key) {
      if table[index].stage == .active {
        if deliver(datagram, isCut: isCut, sourceIsLower: sourceIsLower, at: index) { return }
      } else if !catalog.opensConnection(
        datagram, otherThan: table[index].initiatorStart?.rawValue ?? 0)
        || !catalog.opensConnection(datagram, otherThan: table[index].responderStart?.rawValue ?? 0)
      {
        return table.touch(index, in: .finished, clock: clock)
      }
      discard(index)
    }
    guard isCandidate else { return }
    let index = insert(key, initiatorIsLower: sourceIsLower)
    activate(index, .udp)
    _ = deliver(datagram, isCut: isCut, sourceIsLower: sourceIsLower, at: index)
  }

  private func deliver(_ datagram: ByteReader, isCut: Bool, sourceIsLower: Bool, at index: Int)
    -> Bool
  {
    guard let conversation = table[index].conversation, let dissector = conversation.datagrams
    else { return false }
    let side: Side = table[index].initiatorIsLower == sourceIsLower ? .initiator : .responder
    guard dissector.receive(datagram, from: side, at: moment) else { return false }
    if isCut { conversation.isCut = true }
    conversation.attribute(to: owner, carriesPayload: true)
    table[index].initiatorStart = SequenceNumber(dissector.tag)
    if table[index].responderStart?.rawValue ?? 0 == 0 {
      table[index].responderStart = table[index].initiatorStart
    }
    review(conversation, at: index)
    return true
  }

  // MARK: A flow's life

  func insert(_ key: FlowKey, initiatorIsLower: Bool) -> Int {
    if table.count(in: .opening) >= FlowLimits.openingCount, let oldest = table.oldest(in: .opening)
    {
      forget(oldest)
    }
    // The latest few stay, for their last acknowledgements.
    while table.count(in: .closed) > 128, let oldest = table.oldest(in: .closed) {
      closed.add(table[oldest])
      table.remove(oldest)
    }
    flowCount += 1
    let entry = FlowTable.Entry(
      key: key, initiatorIsLower: initiatorIsLower, id: flowCount, opened: moment)
    return table.insert(entry, clock: clock)
  }

  /// Puts a closed flow back into the table.
  func recall(_ key: FlowKey) -> Int? {
    guard let entry = closed.take(key) else { return nil }
    let index = table.insert(entry, clock: clock)
    table.move(index, to: .closed, clock: clock)
    return index
  }

  func activate(_ index: Int, _ transport: Transport, isResumed: Bool = false) {
    let stream: (any StreamDissector)? =
      switch transport {
      case .udp: nil
      case .tcp where isResumed: catalog.resumeStreamDissector(for: table[index].flow(over: .tcp))
      case .tcp: catalog.makeStreamDissector()
      }
    let conversation = Conversation(
      stream: stream, datagrams: stream == nil ? catalog.makeDatagramDissector() : nil,
      opened: table[index].opened, owner: table[index].owner, isResumed: isResumed)
    if !isResumed {
      if let start = table[index].initiatorStart { conversation.begin(.initiator, at: start) }
      if let start = table[index].responderStart { conversation.begin(.responder, at: start) }
    }
    if case .udp = transport { activeDatagramFlowCount += 1 }
    table[index].conversation = conversation
    table.move(index, to: .active, clock: clock)
    if table.count(in: .active) + table.count(in: .draining) > FlowLimits.activeCount {
      evictOldest()
    }
  }

  func review(_ conversation: Conversation, at index: Int) {
    let progress = conversation.progress
    if conversation.isOver(at: progress) { return conclude(index) }
    if conversation.wasReset {
      table.move(index, to: .draining, clock: clock)
    } else if conversation.lastProgress != .decided || progress != .decided {
      // A decided flow's wait runs from the decision, however busy the flow stays.
      table.move(index, to: .active, clock: clock)
    }
    conversation.lastProgress = progress
    let buffered = conversation.bufferedByteCount
    bufferedByteCount += buffered - conversation.accountedByteCount
    conversation.accountedByteCount = buffered
    while bufferedByteCount > FlowLimits.bufferedBytes { evictOldest() }
  }

  private func evictOldest() {
    if let index = table.oldest(in: .draining) { return conclude(index) }
    guard let index = table.oldest(in: .active) else { return }
    table[index].conversation?.wasEvicted = true
    evictedCount += 1
    conclude(index)
  }

  private func conclude(_ index: Int) {
    guard let conversation = table[index].conversation.take() else { return }
    bufferedByteCount -= conversation.accountedByteCount
    if conversation.datagrams != nil { activeDatagramFlowCount -= 1 }
    var flow = table[index].flow(over: conversation.datagrams == nil ? .tcp : .udp)
    flow.owner = conversation.owner
    flow.isCut = conversation.isCut
    flow.wasEvicted = conversation.wasEvicted
    flow.quietMicroseconds = clock - table[index].lastSeen
    flow.spareID = flowCount + 1
    let conclusion = conversation.conclude(flow)
    flowCount += conclusion.addedIDCount
    if conclusion.isRecognised { table[index].wasRecognised = true }
    table[index].watch = watch(for: conclusion.sequel, of: conversation)
    if conclusion.sequel != .nothing { table[index].owner = conversation.owner }
    if table.count(in: .finished) + table.count(in: .closed) >= FlowLimits.finishedCount,
      let oldest = table.oldest(in: .closed) ?? table.oldest(in: .finished)
    {
      table.remove(oldest)
    }
    table.move(index, to: conversation.isClosed ? .closed : .finished, clock: clock)
  }

  func discard(_ index: Int) {
    conclude(index)
    forget(index)
  }

  func forget(_ index: Int) {
    if table[index].stage == .opening, table[index].unansweredCount >= 3 {
      catalog.failedToConnect(table[index].flow(over: .tcp), cause: .silent)
    }
    table.remove(index)
  }

  @inline(__always)
  private func advanceClock(to time: Timestamp) {
    captureClock.advance(to: time)
    if clock >= nextSweep { sweep() }
  }

  @inline(never)
  private func sweep() {
    nextSweep = clock + 1_000_000
    expire(.opening, idleMicroseconds: FlowLimits.handshakeIdleSeconds * 1_000_000)
    expire(.draining, idleMicroseconds: FlowLimits.drainingSeconds * 1_000_000)
    expire(.active, idleMicroseconds: FlowLimits.handshakeIdleSeconds * 1_000_000)
    expire(.finished, idleMicroseconds: FlowLimits.finishedIdleSeconds * 1_000_000)
    expire(.closed, idleMicroseconds: FlowLimits.closedIdleSeconds * 1_000_000)
    closed.forget(lastSeenBefore: clock - FlowLimits.closedIdleSeconds * 1_000_000)
  }

  private func expire(_ stage: FlowTable.Stage, idleMicroseconds: Int) {
    while let index = table.oldest(in: stage), clock - table[index].lastSeen > idleMicroseconds {
      if stage == .active || stage == .draining { conclude(index) } else { forget(index) }
    }
  }
}
