import Evidence
import Wire

/// A flow that is being read: its dissector and, for TCP, the reassembly of both directions.
final class Conversation {
  var flow: Flow
  let dissector: any Dissector
  let datagrams: (any DatagramDissector)?
  /// What this flow last added to the tracker's total.
  var accountedByteCount: Int = 0
  var lastProgress: Progress = .searching

  private let stream: (any StreamDissector)?
  private var forward: TCPStream = TCPStream(side: .initiator)
  private var backward: TCPStream = TCPStream(side: .responder)
  private var latest: Moment
  private var wasReset: Bool = false
  private var hasHeardPayload: Bool = false

  init(_ flow: Flow, catalog: any ProtocolCatalog) {
    self.flow = flow
    latest = flow.opened
    if flow.transport == .tcp {
      let made = catalog.makeStreamDissector()
      dissector = made
      stream = made
      datagrams = nil
    } else {
      let made = catalog.makeDatagramDissector()
      dissector = made
      stream = nil
      datagrams = made
    }
  }

  var hasEnded: Bool { wasReset || forward.hasEnded && backward.hasEnded }
  var isWaitingOnGap: Bool { forward.heldByteCount + backward.heldByteCount > 0 }

  var bufferedByteCount: Int {
    forward.bufferedByteCount + backward.bufferedByteCount + dissector.bufferedByteCount
  }

  /// The packet that carries the first payload names the process best; any other is a fallback.
  func attribute(to owner: Owner?, carriesPayload: Bool) {
    if let owner, flow.owner == nil || carriesPayload && !hasHeardPayload { flow.owner = owner }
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
      skipGaps()
      wasReset = true
      return stream.closed(by: side, isReset: true, at: moment)
    }
    if payload.count < segment.payloadLength { flow.isCut = true }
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
  }

  /// Returns whether the flow was recognised.
  func conclude() -> Bool {
    skipGaps()
    return dissector.conclude(flow)
  }

  private func skipGaps() {
    guard let stream else { return }
    forward.skipGaps(stream, moment: latest)
    backward.skipGaps(stream, moment: latest)
  }

  @inline(__always)
  private func withStream(_ side: Side, _ body: (inout TCPStream) -> Void) {
    if side == .initiator { body(&forward) } else { body(&backward) }
  }
}
