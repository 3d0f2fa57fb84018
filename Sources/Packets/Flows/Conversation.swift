import Evidence
import Wire

/// A flow that is being read: its dissector and, for TCP, the reassembly of both directions.
final class Conversation {
  /// One of the two is set.
  private let stream: (any StreamDissector)?
  let datagrams: (any DatagramDissector)?
  /// What this flow last added to the tracker's total.
  var accountedByteCount: Int = 0
  var lastProgress: Progress = .searching
  let isResumed: Bool
  /// Whether the snapshot length cut any of its payload.
  var isCut: Bool = false
  var wasEvicted: Bool = false
  private(set) var wasReset: Bool = false
  private var hasHeardPayload: Bool = false
  private(set) var owner: Owner?

  private var forward: TCPStream = TCPStream(side: .initiator)
  private var backward: TCPStream = TCPStream(side: .responder)
  private var latest: Moment
  /// A reset that waits for the bytes that were sent before it.
  private var earlyReset: (moment: Moment, sequence: SequenceNumber, side: Side)?

  init(
    stream: (any StreamDissector)? = nil, datagrams: (any DatagramDissector)? = nil,
    opened: Moment, owner: Owner?, isResumed: Bool = false
  ) {
    self.stream = stream
    self.datagrams = datagrams
    self.owner = owner
    self.isResumed = isResumed
    latest = opened
  }

  var progress: Progress { stream?.progress ?? datagrams?.progress ?? .finished }
  var isClosed: Bool { wasReset || forward.hasEnded && backward.hasEnded }
  var isWaitingOnGap: Bool {
    forward.heldByteCount + backward.heldByteCount > 0 || earlyReset != nil
  }

  /// Whether no later packet could add anything.
  func isOver(at progress: Progress) -> Bool {
    if forward.hasEnded, backward.hasEnded { return true }
    return switch progress {
    case .finished: true
    case .resting(.initiator): forward.heldByteCount == 0
    case .resting(.responder): backward.heldByteCount == 0
    case .decided, .answering: wasReset && !isWaitingOnGap
    case .searching, .following: false
    }
  }

  func next(from side: Side) -> SequenceNumber? {
    side == .initiator ? forward.next : backward.next
  }

  var bufferedByteCount: Int {
    forward.bufferedByteCount + backward.bufferedByteCount
      + (stream?.bufferedByteCount ?? datagrams?.bufferedByteCount ?? 0)
  }

  /// The packet that carries the first payload names the process best; any other is a fallback.
  func attribute(to owner: Owner?, carriesPayload: Bool) {
    if let owner, self.owner == nil || carriesPayload && !hasHeardPayload { self.owner = owner }
    if carriesPayload { hasHeardPayload = true }
  }

  func isAnchored(_ side: Side) -> Bool {
    side == .initiator ? forward.isAnchored : backward.isAnchored
  }

  func begin(_ side: Side, at start: SequenceNumber) {
    withStream(side) { $0.begin(at: start) }
  }

  func receive(
    _ segment: TCPSegment, payload: ByteReader, from side: Side, at moment: Moment,
    catalog: any ProtocolCatalog, holdLimit: Int
  ) {
    guard let stream else { return }
    latest = moment
    if segment.flags.contains(.reset) {
      return reset(by: side, at: segment.sequence, stream, moment: moment)
    }
    if payload.count < segment.payloadLength { isCut = true }
    let start = segment.payloadStart
    withStream(side) { half in
      if !payload.isEmpty {
        half.add(payload, at: start, to: stream, moment: moment)
        if !half.isAnchored, catalog.beginsStream(payload) {
          half.skipGaps(through: start, stream, moment: moment)
        }
      }
      if segment.flags.contains(.fin) { half.close(at: start.advanced(by: segment.payloadLength)) }
      half.catchUp(stream, moment: moment)
      if half.heldByteCount > (half.isAnchored ? holdLimit : FlowLimits.tightHoldBytes) {
        half.skipGaps(stream, moment: moment)
      }
    }
    // A SYN-ACK may have just placed the other direction.
    if segment.flags.contains(.syn) {
      withStream(side.opposite) { $0.catchUp(stream, moment: moment) }
    }
    if earlyReset != nil { deliverReset(to: stream, skippingGap: false) }
  }

  func conclude(_ flow: Flow) -> Conclusion {
    guard let stream else { return datagrams?.conclude(flow) ?? Conclusion(isRecognised: false) }
    forward.skipGaps(stream, moment: latest)
    backward.skipGaps(stream, moment: latest)
    deliverReset(to: stream, skippingGap: true)
    return stream.conclude(flow)
  }

  private func reset(
    by side: Side, at sequence: SequenceNumber, _ stream: any StreamDissector, moment: Moment
  ) {
    withStream(side) { half in
      guard !wasReset, half.isInWindow(sequence) else { return }
      if !half.isAnchored { half.skipGaps(stream, moment: moment) }
      wasReset = true
      earlyReset = (moment, sequence, side)
    }
    deliverReset(to: stream, skippingGap: false)
  }

  private func deliverReset(to stream: any StreamDissector, skippingGap: Bool) {
    guard let (moment, sequence, side) = earlyReset else { return }
    // A FIN takes one number, and no byte.
    if let gap = next(from: side)?.distance(to: sequence), gap > 1 {
      guard skippingGap else { return }
      stream.missed(byteCount: gap, from: side)
    }
    earlyReset = nil
    stream.closed(by: side, isReset: true, at: moment)
  }

  @inline(__always)
  private func withStream(_ side: Side, _ body: (inout TCPStream) -> Void) {
    if side == .initiator { body(&forward) } else { body(&backward) }
  }
}
