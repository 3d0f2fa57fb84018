import Evidence
import Wire

/// Sorts segments and datagrams into flows, and follows each until its dissector has seen enough.
package final class FlowTracker {
  package private(set) var flowCount: Int = 0
  /// Handshakes given up early to stay within `FlowLimits`.
  package private(set) var evictedCount: Int = 0
  var clock: Int { captureClock.microseconds }

  private let catalog: any ProtocolCatalog
  private var table: FlowTable = FlowTable()
  private var moment: Moment = Moment(frame: 0, time: .epoch)
  private var owner: Owner?
  private var captureClock: CaptureClock = CaptureClock()
  private var nextSweep: Int = 0
  private var bufferedByteCount: Int = 0
  private var activeDatagramFlowCount: Int = 0

  /// How far from a stream's start a segment may lie and still belong to its opening.
  private static var openingWindow: ClosedRange<Int> { 0...1 << 20 }

  package init(catalog: any ProtocolCatalog) { self.catalog = catalog }

  func beginPacket(at moment: Moment, owner: Owner?) {
    self.moment = moment
    if owner != nil || self.owner != nil { self.owner = owner }
    advanceClock(to: moment.time)
  }

  /// For live capture: reports the flows whose verdict is known, without waiting for more packets.
  package func settle(at now: Timestamp) {
    advanceClock(to: now)
    var cursor = table.oldest(in: .active)
    while let index = cursor, case let quiet = clock - table[index].lastSeen, quiet >= 400_000 {
      cursor = table.next(after: index)
      guard let conversation = table[index].conversation else { continue }
      let progress = conversation.dissector.progress
      let isAwaited = progress == .answering || conversation.isWaitingOnGap
      if progress == .decided || isAwaited && quiet > 3_000_000 { conclude(index) }
    }
  }

  /// Concludes every open flow, in order of first packet.
  package func finish() {
    while let index = table.oldest(in: .opening) { forget(index) }
    guard let oldest = table.oldest(in: .active) else { return }
    let open = sequence(first: oldest) { self.table.next(after: $0) }
    for index in open.sorted(by: { table[$0].id < table[$1].id }) { conclude(index) }
  }

  // MARK: TCP

  @inline(__always)
  func receive(
    _ segment: TCPSegment, payload: ByteReader, from source: Endpoint, to destination: Endpoint
  ) {
    let key = FlowKey(.tcp, source, destination)
    let sourceIsLower = FlowKey.isLower(source, than: destination)
    var found = table.find(key)
    if let index = found, opensNewConnection(segment, payload, sourceIsLower, at: index) {
      discard(index)
      found = nil
    }
    let isSYN = segment.flags.contains(.syn)
    if segment.flags.contains([.syn, .ack]) { catalog.connected(to: source) }
    if found == nil, segment.flags.contains(.reset) || !isSYN && segment.payloadLength == 0 {
      return
    }
    let index =
      found ?? insert(key, initiatorIsLower: sourceIsLower != segment.flags.contains([.syn, .ack]))
    let side: Side = table[index].initiatorIsLower == sourceIsLower ? .initiator : .responder

    switch table[index].stage {
    case .finished, .closed:
      let isClosing =
        table[index].stage == .closed || !segment.flags.isDisjoint(with: [.fin, .reset])
      return table.move(index, to: isClosing ? .closed : .finished, clock: clock)
    case .opening:
      if segment.flags.contains(.reset) { return resetOpening(by: side, at: index) }
      countAttempt(segment, from: side, at: index)
      if isSYN { recordStarts(of: segment, from: side, at: index) }
      if segment.payloadLength == 0, !segment.flags.contains(.fin) {
        if owner != nil, table[index].owner == nil { table[index].owner = owner }
        return table.move(index, to: .opening, clock: clock)
      }
      activate(index, .tcp)
    case .active:
      if isSYN { recordStarts(of: segment, from: side, at: index) }
      // Bare acknowledgements are half of all packets, and say nothing.
      if segment.payloadLength == 0, segment.flags.isDisjoint(with: [.syn, .fin, .reset]) {
        return
      }
    }

    guard let conversation = table[index].conversation else { return }
    if side == .initiator, table[index].initiatorStart == nil {
      table[index].initiatorStart = segment.payloadStart
    } else if side == .responder, table[index].responderStart == nil {
      table[index].responderStart = segment.payloadStart
    }
    conversation.attribute(to: owner, carriesPayload: !payload.isEmpty)
    let isCrowded = bufferedByteCount > FlowLimits.crowdedBytes
    conversation.receive(
      segment, payload: payload, from: side, at: moment, catalog: catalog,
      holdLimit: isCrowded ? FlowLimits.tightHoldBytes : FlowLimits.holdBytes)
    review(conversation, at: index)
  }

  private func countAttempt(_ segment: TCPSegment, from side: Side, at index: Int) {
    guard side == .initiator, segment.flags.contains(.syn), !table[index].hasSYN.responder else {
      table[index].unansweredCount = 0
      return
    }
    // A capture of several interfaces holds each packet more than once.
    let isCopy = table[index].unansweredCount > 0 && clock - table[index].lastSeen < 10_000
    if !isCopy, table[index].unansweredCount < .max { table[index].unansweredCount += 1 }
  }

  private func resetOpening(by side: Side, at index: Int) {
    guard side == .responder, table[index].unansweredCount > 0 else { return forget(index) }
    catalog.failedToConnect(table[index].flow(over: .tcp), cause: .refused)
    table.remove(index)
  }

  /// Tells the reuse of a pair of ports from a packet that was repeated or reordered.
  private func opensNewConnection(
    _ segment: TCPSegment, _ payload: ByteReader, _ sourceIsLower: Bool, at index: Int
  ) -> Bool {
    let isSYN = segment.flags.contains(.syn)
    let isDone = table[index].stage == .finished || table[index].stage == .closed
    guard isSYN || isDone && payload.peek(UInt8.self) == 0x16 else { return false }
    let entry = table[index]
    let isInitiator = entry.initiatorIsLower == sourceIsLower
    let ownStart = isInitiator ? entry.initiatorStart : entry.responderStart
    func isNear(_ start: SequenceNumber?, _ sequence: SequenceNumber) -> Bool {
      start.map { Self.openingWindow.contains(abs($0.distance(to: sequence))) } ?? false
    }
    if !isSYN {
      return catalog.beginsHandshake(payload)
        && (!entry.wasRecognised || ownStart != nil && !isNear(ownStart, segment.sequence))
    }
    if segment.flags.contains(.ack) {
      let peerStart = isInitiator ? entry.responderStart : entry.initiatorStart
      return peerStart == nil ? isDone : !isNear(peerStart, segment.acknowledgement)
    }
    // A recording that is replayed repeats even its sequence numbers.
    let isOld = abs(moment.time.microseconds - entry.opened.time.microseconds) > 2_000_000
    // Without an answer it is Fast Open's SYN, sent again with its request.
    let wasAnswered = entry.stage == .closed || isDone && entry.responderStart != nil
    if wasAnswered, isOld { return true }
    guard let ownStart else { return isDone }
    if ownStart == segment.payloadStart { return false }
    // Until its SYN shows up, a stream's start is only the first segment seen.
    let hasSYN = isInitiator ? entry.hasSYN.initiator : entry.hasSYN.responder
    return hasSYN || isDone && isOld
      || !Self.openingWindow.contains(segment.payloadStart.distance(to: ownStart))
  }

  private func recordStarts(of segment: TCPSegment, from side: Side, at index: Int) {
    func record(_ start: SequenceNumber, for side: Side) {
      if side == .initiator {
        (table[index].initiatorStart, table[index].hasSYN.initiator) = (start, true)
      } else {
        (table[index].responderStart, table[index].hasSYN.responder) = (start, true)
      }
      table[index].conversation?.begin(side, at: start)
    }
    record(segment.payloadStart, for: side)
    // Under Fast Open the acknowledgement also covers data, so the SYN itself is trusted first.
    let isPeerKnown =
      table[index].conversation?.isAnchored(side.opposite)
      ?? ((side == .initiator ? table[index].responderStart : table[index].initiatorStart) != nil)
    if segment.flags.contains(.ack), !isPeerKnown {
      record(segment.acknowledgement, for: side.opposite)
    }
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
        return table.move(index, to: .finished, clock: clock)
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
    if isCut { conversation.flow.isCut = true }
    conversation.attribute(to: owner, carriesPayload: true)
    table[index].initiatorStart = SequenceNumber(dissector.tag)
    if table[index].responderStart?.rawValue ?? 0 == 0 {
      table[index].responderStart = table[index].initiatorStart
    }
    review(conversation, at: index)
    return true
  }

  // MARK: A flow's life

  private func insert(_ key: FlowKey, initiatorIsLower: Bool) -> Int {
    if table.count(in: .opening) >= FlowLimits.openingCount, let oldest = table.oldest(in: .opening)
    {
      forget(oldest)
    }
    flowCount += 1
    let entry = FlowTable.Entry(
      key: key, initiatorIsLower: initiatorIsLower, id: flowCount, opened: moment)
    return table.insert(entry, clock: clock)
  }

  private func activate(_ index: Int, _ transport: Transport) {
    if table.count(in: .active) >= FlowLimits.activeCount { evictOldest() }
    let conversation = Conversation(table[index].flow(over: transport), catalog: catalog)
    if let start = table[index].initiatorStart { conversation.begin(.initiator, at: start) }
    if let start = table[index].responderStart { conversation.begin(.responder, at: start) }
    if transport == .udp { activeDatagramFlowCount += 1 }
    table[index].conversation = conversation
    table.move(index, to: .active, clock: clock)
  }

  private func review(_ conversation: Conversation, at index: Int) {
    let progress = conversation.dissector.progress
    if progress == .finished || conversation.hasEnded { return conclude(index) }
    // A decided flow's wait runs from the decision, however busy the flow stays.
    if conversation.lastProgress != .decided || progress == .answering {
      table.move(index, to: .active, clock: clock)
    }
    conversation.lastProgress = progress
    let buffered = conversation.bufferedByteCount
    bufferedByteCount += buffered - conversation.accountedByteCount
    conversation.accountedByteCount = buffered
    while bufferedByteCount > FlowLimits.bufferedBytes { evictOldest() }
  }

  private func evictOldest() {
    guard let index = table.oldest(in: .active) else { return }
    table[index].conversation?.flow.wasEvicted = true
    evictedCount += 1
    conclude(index)
  }

  private func conclude(_ index: Int) {
    guard let conversation = table[index].conversation.take() else { return }
    bufferedByteCount -= conversation.accountedByteCount
    if conversation.flow.transport == .udp { activeDatagramFlowCount -= 1 }
    conversation.flow.quietMicroseconds = clock - table[index].lastSeen
    table[index].wasRecognised = conversation.conclude()
    if table.count(in: .finished) + table.count(in: .closed) >= FlowLimits.finishedCount,
      let oldest = table.oldest(in: .closed) ?? table.oldest(in: .finished)
    {
      table.remove(oldest)
    }
    table.move(index, to: conversation.hasEnded ? .closed : .finished, clock: clock)
  }

  private func discard(_ index: Int) {
    conclude(index)
    forget(index)
  }

  private func forget(_ index: Int) {
    if table[index].stage == .opening, table[index].unansweredCount >= 3 {
      catalog.failedToConnect(table[index].flow(over: .tcp), cause: .silent)
    }
    table.remove(index)
  }

  private func advanceClock(to time: Timestamp) {
    captureClock.advance(to: time)
    guard clock >= nextSweep else { return }
    nextSweep = clock + 1_000_000
    expire(.opening, idleSeconds: FlowLimits.handshakeIdleSeconds)
    expire(.active, idleSeconds: FlowLimits.handshakeIdleSeconds)
    expire(.finished, idleSeconds: FlowLimits.finishedIdleSeconds)
    expire(.closed, idleSeconds: FlowLimits.closedIdleSeconds)
  }

  private func expire(_ stage: FlowTable.Stage, idleSeconds: Int) {
    while let index = table.oldest(in: stage),
      clock - table[index].lastSeen > idleSeconds * 1_000_000
    {
      if stage == .active { conclude(index) } else { forget(index) }
    }
  }
}
