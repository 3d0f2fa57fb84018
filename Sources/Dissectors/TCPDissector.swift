import Evidence
import Packets
import Wire

/// Follows one TCP connection through its proxy messages and HTTP requests, up to the end of its
/// first TLS handshake.
final class TCPDissector: StreamDissector {
  /// Bytes of an unknown protocol that are searched for a hello.
  static let huntLimit: Int = 16 << 10
  /// Bytes after which a handshake that never visibly ends is reported as it stands.
  static let streamLimit: Int = 2 << 20

  final class Lane {
    var preamble: Preamble?
    var tls: TLSLane?
    /// Whether the capture joined it part-way.
    var isLate: Bool = false

    var bufferedByteCount: Int {
      (preamble?.bufferedByteCount ?? 0) + (tls?.bufferedByteCount ?? 0)
    }
    var huntedByteCount: Int { preamble?.huntedByteCount ?? 0 }
    var isWhole: Bool { !(tls?.isBlind ?? preamble?.hasGap ?? false) }
  }

  private(set) var progress: Progress = .searching

  let observer: Observer
  /// The handshake, or the CONNECT that may lead to one.
  let log: HandshakeLog = HandshakeLog(kind: .tls)
  private(set) var byteCount: Int = 0
  private(set) var latest: Moment = Moment(frame: 0, time: .epoch)
  private let initiator: Lane = Lane()
  private let responder: Lane = Lane()
  private var history: CleartextHistory
  /// One for each new host, in order.
  private var requests: [Observation] = []
  /// Reads the answer to the connection's first request, if its details are kept.
  private var redirect: RedirectReader?

  init(observer: Observer, resuming history: CleartextHistory = CleartextHistory()) {
    self.observer = observer
    self.history = history
    guard let side = history.clientSide, history.hasRequest else { return }
    log.observation.tunnel = history.tunnel
    lane(side).preamble = Preamble(
      afterRequestInHTTP2: history.isHTTP2, keepsDetails: observer.keepsRequests)
  }

  var bufferedByteCount: Int {
    initiator.bufferedByteCount + responder.bufferedByteCount + requests.count * 2048
      + (redirect?.head.count ?? 0)
  }

  private var clientSide: Side? { history.clientSide }
  private var hasTLS: Bool { initiator.tls != nil || responder.tls != nil }

  /// Whether only more requests can follow, so that what the server sends is of no interest.
  private var isCleartext: Bool { history.hasRequest && log.observation.request == nil && !hasTLS }

  func receive(_ bytes: ByteReader, from side: Side, at moment: Moment) {
    if redirect?.isDone == false, side != clientSide {
      redirect?.receive(bytes)
      requests[0].request?.details?.redirectsToHTTPS = redirect?.redirectsToHTTPS
      updateProgress()
    }
    guard progress != .finished, !isCleartext || side == clientSide else { return }
    byteCount += bytes.count
    latest = moment
    let lane = lane(side)
    if lane.tls == nil, lane.preamble == nil { begin(TLSOpening(bytes), in: lane, side) }
    if lane.tls != nil {
      lane.tls?.receive(bytes, at: moment, log: log, observer: observer)
    } else {
      let preamble =
        lane.preamble ?? Preamble(isLost: lane.isLate, keepsDetails: observer.keepsRequests)
      lane.preamble = preamble
      preamble.receive(bytes) { finding, rest in take(finding, rest, in: lane, side) }
    }
    updateProgress()
  }

  func joinedLate(_ side: Side) { lane(side).isLate = true }

  func missed(byteCount: Int, from side: Side) {
    if side != clientSide { redirect?.stop() }
    guard progress != .finished, !isCleartext || side == clientSide else { return }
    if lane(side).tls != nil {
      lane(side).tls?.goBlind(.packetsMissing, log: log)
    } else {
      let preamble = lane(side).preamble ?? Preamble(keepsDetails: observer.keepsRequests)
      lane(side).preamble = preamble
      if let request = preamble.miss(byteCount: byteCount) { take(request, from: side) }
    }
    updateProgress()
  }

  func closed(by side: Side, isReset: Bool, at moment: Moment) {
    guard progress != .finished, let clientSide, !isCleartext else { return }
    log.record(isReset ? .reset : .close, from: side == clientSide ? .client : .server, at: moment)
    updateProgress()
  }

  func conclude(_ flow: Flow) -> Conclusion {
    let sequel = sequel()
    if !log.showsHello {
      for side in [Side.initiator, .responder] {
        if let request = lane(side).preamble?.interrupt() { take(request, from: side) }
      }
    }
    var conclusion = Conclusion(isRecognised: clientSide != nil, sequel: sequel)
    if let clientSide, log.showsHello || log.observation.request != nil || !requests.isEmpty {
      conclusion.addedIDCount = report(flow, clientSide: clientSide)
    } else if !history.hasRequest, history.counted == nil {
      history.counted = countUnjudged(flow)
    }
    if sequel != .nothing { observer.keep(history, of: flow) }
    return conclusion
  }

  func lane(_ side: Side) -> Lane { side == .initiator ? initiator : responder }

  // MARK: What comes before TLS

  private func take(
    _ finding: Preamble.Finding, _ rest: ByteReader, in lane: Lane, _ side: Side
  ) {
    switch finding {
    case .request(let request): take(request, from: side)
    case .tunnel(let tunnel, let request):
      guard clientSide != side.opposite else { return }
      // A client whose CONNECT was turned down may go on to ask for another host.
      if request != nil, tunnel != log.observation.tunnel { setRequestAside() }
      log.observation.tunnel = tunnel
      log.record(.tunnel, from: .client, at: latest)
      guard let request else { return }
      log.observation.request = request
      history.clientSide = side
    case .tls(let opening):
      begin(opening, in: lane, side)
      if side == clientSide, log.observation.tunnel == nil, lane.huntedByteCount > 0,
        lane.preamble?.hasGap == false
      {
        log.observation.tunnel = Tunnel(kind: .starttls)
      }
      lane.tls?.receive(rest, at: latest, log: log, observer: observer)
    }
  }

  private func take(_ request: CleartextRequest, from side: Side) {
    guard !log.showsHello, clientSide != side.opposite else { return }
    log.observation.request = request
    log.record(.request, from: .client, at: latest)
    history.clientSide = side
    guard !request.isConnect else { return }
    if log.observation.tunnel?.kind != .httpProxy { history.tunnel = log.observation.tunnel }
    let isFirst = !history.hasRequest
    setRequestAside()
    if isFirst, request.details != nil, !requests.isEmpty { redirect = RedirectReader() }
  }

  /// Makes room in the log for the connection's next request.
  private func setRequestAside() {
    guard let request = log.observation.request else { return }
    var observation = log.takeObservation()
    observation.kind = .http
    if history.add(request, through: observation.tunnel) { requests.append(observation) }
    log.observation.tunnel = history.tunnel
  }

  /// Whoever sends the ClientHello is the client, whichever side opened the connection.
  private func begin(_ opening: TLSOpening, in lane: Lane, _ side: Side) {
    guard
      case .hello(let role, let isSSL2) = opening == .alert
        ? .hello(from: .server, isSSL2: false) : opening
    else { return }
    let client = clientSide ?? (role == .client ? side : side.opposite)
    history.clientSide = client
    lane.tls = TLSLane(role: side == client ? .client : .server, isSSL2: isSSL2)
  }

  private func updateProgress() {
    guard let clientSide else {
      let isInHead = [initiator, responder].contains { $0.preamble?.isInRequestHead == true }
      let huntedByteCount = max(initiator.huntedByteCount, responder.huntedByteCount)
      if huntedByteCount > Self.huntLimit && !isInHead || byteCount > Self.streamLimit {
        progress = .finished
      }
      return
    }
    let client = lane(clientSide)
    if hasTLS {
      progress = progress(client: client, server: lane(clientSide.opposite))
    } else if isCleartext, let preamble = client.preamble {
      let waiting: Progress = preamble.isInRequestHead ? .following : .decided
      progress = preamble.isAtRest && redirect?.isDone != false ? .resting(clientSide) : waiting
    } else {
      // A proxy's refusal may be long, so only the client's bytes count against the search.
      let isOver = client.huntedByteCount > Self.huntLimit || byteCount > Self.streamLimit
      progress = isOver ? .finished : .searching
    }
  }

  // MARK: Concluding

  /// What could still make the flow worth reading.
  private func sequel() -> Sequel {
    guard !hasTLS else { return .nothing }
    if let clientSide {
      guard isCleartext, let preamble = lane(clientSide).preamble else {
        return .opening(from: clientSide)
      }
      history.isHTTP2 = preamble.isHTTP2
      guard let distance = preamble.byteCountBeforeNextMessage else {
        history.isHTTP2 = false
        return .opening(from: clientSide)
      }
      return .message(from: clientSide, afterByteCount: distance)
    }
    if responder.preamble?.hasResponse == true { return .opening(from: .initiator) }
    if initiator.preamble?.hasResponse == true { return .opening(from: .responder) }
    return isPartlyMissed ? .opening(from: nil) : .nothing
  }

  private var isPartlyMissed: Bool {
    [initiator, responder].contains { $0.isLate || $0.preamble?.hasGap == true }
  }

  /// Only a flow's first record has the flow's own id. Returns how many other ids it used.
  private func report(_ flow: Flow, clientSide: Side) -> Int {
    if let counted = history.counted.take() { observer.uncount(counted) }
    var addedCount = 0
    var isFirst = !flow.wasRecognised
    func report(_ observation: inout Observation, chain: SentChain?) {
      var part = flow
      if !isFirst {
        part.id = flow.spareID + addedCount
        part.opened = observation.steps.first?.moment ?? latest
        addedCount += 1
      }
      isFirst = false
      observer.report(&observation, chain: chain, of: part, clientSide: clientSide)
    }
    if !log.showsHello { setRequestAside() }
    for index in requests.indices { report(&requests[index], chain: nil) }
    if log.showsHello {
      finishHandshake(flow, client: lane(clientSide), server: lane(clientSide.opposite))
      let chain = log.pooledChain(in: observer)
      report(&log.observation, chain: chain)
    }
    return addedCount
  }

  private func countUnjudged(_ flow: Flow) -> Observer.Unjudged? {
    let preambles = [initiator.preamble, responder.preamble].compactMap { $0 }
    func isOn(port: UInt16) -> Bool {
      (byteCount > 0 || flow.isCut) && (flow.responder.port == port || flow.initiator.port == port)
    }
    if preambles.contains(where: \.resemblesHTTP) { return observer.count(.http, flow) }
    if clientSide != nil || preambles.contains(where: \.resemblesTLS) || isOn(port: 443) {
      return observer.count(.tls, flow)
    }
    if isOn(port: 80), isPartlyMissed { return observer.count(.http, flow) }
    if flow.isCut, preambles.isEmpty || preambles.contains(where: \.wasInterruptedUndecided) {
      observer.countCut(flow)
    }
    return nil
  }
}
