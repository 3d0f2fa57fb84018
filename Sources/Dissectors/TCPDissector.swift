import Evidence
import Packets
import Wire

/// Follows one TCP connection through its proxy messages and HTTP requests, up to the end of its
/// first TLS handshake. All that a plain handshake needs lies in this one object.
final class TCPDissector: StreamDissector {
  /// Bytes of an unknown protocol that are searched for a hello.
  static var huntLimit: Int { 16 << 10 }
  /// Bytes after which a handshake that never visibly ends is reported as it stands.
  static var streamLimit: Int { 2 << 20 }

  private(set) var progress: Progress = .searching
  private(set) var clientSide: Side?
  /// Whether the capture joined a direction part-way.
  private var isLate: (initiator: Bool, responder: Bool) = (false, false)

  let observer: Observer
  private(set) var byteCount: Int = 0
  private(set) var latest: Moment = Moment(frame: 0, time: .epoch)
  private(set) var prelude: Prelude?
  var client: TLSLane = TLSLane(role: .client)
  var server: TLSLane = TLSLane(role: .server)
  /// The handshake, or the steps that may lead to one.
  var log: HandshakeLog = HandshakeLog(kind: .tls)

  init(observer: Observer) { self.observer = observer }

  convenience init(observer: Observer, resuming history: CleartextHistory) {
    self.init(observer: observer)
    let prelude = Prelude(history: history)
    self.prelude = prelude
    clientSide = history.clientSide
    guard let clientSide, history.hasRequest else { return }
    prelude.tunnel = history.tunnel
    prelude[clientSide] = Preamble(
      afterRequestInHTTP2: history.isHTTP2, keepsDetails: observer.keepsRequests)
  }

  var status: DissectorStatus {
    let lanes = client.bufferedByteCount + server.bufferedByteCount
    return DissectorStatus(progress, bufferedByteCount: lanes + (prelude?.bufferedByteCount ?? 0))
  }

  private var hasTLS: Bool { client.hasBegun || server.hasBegun }

  /// Whether only more requests can follow, so that what the server sends is of no interest.
  private var isCleartext: Bool {
    guard !hasTLS, let prelude else { return false }
    return prelude.history.hasRequest && prelude.request == nil
  }

  func receive(_ bytes: ByteReader, from side: Side, at moment: Moment) {
    if let prelude, side != clientSide { readRedirect(bytes, prelude) }
    guard progress != .finished, side == clientSide || !isCleartext else { return }
    byteCount += bytes.count
    latest = moment
    if !isInTLS(side), prelude?[side] == nil { begin(TLSOpening(bytes), from: side) }
    if isInTLS(side) { receiveTLS(bytes, from: side) } else { receiveCleartext(bytes, from: side) }
    updateProgress()
  }

  func joinedLate(_ side: Side) {
    if side == .initiator { isLate.initiator = true } else { isLate.responder = true }
  }

  func missed(byteCount: Int, from side: Side) {
    if side != clientSide { prelude?.redirect?.stop() }
    guard progress != .finished, side == clientSide || !isCleartext else { return }
    if !isInTLS(side) {
      let cut = preamble(of: side, isLost: false).miss(byteCount: byteCount)
      if let cut { take(cut, from: side) }
    } else if side == clientSide {
      client.goBlind(.packetsMissing, log: &log)
    } else {
      server.goBlind(.packetsMissing, log: &log)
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
    if !log.showsHello, let prelude {
      if let request = prelude[.initiator]?.interrupt() { take(request, from: .initiator) }
      if let request = prelude[.responder]?.interrupt() { take(request, from: .responder) }
    }
    var conclusion = Conclusion(isRecognised: clientSide != nil, sequel: sequel)
    if let clientSide,
      log.showsHello || prelude?.request != nil || prelude?.visits.isEmpty == false
    {
      conclusion.addedIDCount = report(flow, clientSide: clientSide)
    } else if case let prelude = madePrelude(), !prelude.history.hasRequest,
      prelude.history.counted == nil
    {
      prelude.history.counted = countUnjudged(flow, prelude)
    }
    if sequel != .nothing {
      var history = madePrelude().history
      history.clientSide = clientSide
      observer.keep(history, of: flow)
    }
    return conclusion
  }

  // MARK: TLS

  private func isInTLS(_ side: Side) -> Bool {
    side == clientSide ? client.hasBegun : server.hasBegun
  }

  /// Whoever sends the ClientHello is the client, whichever side opened the connection.
  private func begin(_ opening: TLSOpening, from side: Side) {
    guard
      case .hello(let role, let isSSL2) = opening == .alert
        ? .hello(from: .server, isSSL2: false) : opening
    else { return }
    clientSide = clientSide ?? (role == .client ? side : side.opposite)
    if side == clientSide { client.begin(isSSL2: isSSL2) } else { server.begin(isSSL2: isSSL2) }
  }

  private func receiveTLS(_ bytes: ByteReader, from side: Side) {
    if side == clientSide {
      client.receive(bytes, at: latest, log: &log, observer: observer)
    } else {
      server.receive(bytes, at: latest, log: &log, observer: observer)
    }
  }

  // MARK: What comes before TLS

  private func madePrelude() -> Prelude {
    let made = prelude ?? Prelude()
    prelude = made
    return made
  }

  private func preamble(of side: Side, isLost: Bool) -> Preamble {
    let prelude = madePrelude()
    let made = prelude[side] ?? Preamble(isLost: isLost, keepsDetails: observer.keepsRequests)
    prelude[side] = made
    return made
  }

  @inline(never)
  private func readRedirect(_ bytes: ByteReader, _ prelude: Prelude) {
    guard prelude.redirect?.isDone == false else { return }
    prelude.redirect?.receive(bytes)
    prelude.visits[0].request.details?.redirectsToHTTPS = prelude.redirect?.redirectsToHTTPS
    updateProgress()
  }

  @inline(never)
  private func receiveCleartext(_ bytes: ByteReader, from side: Side) {
    let isLost = side == .initiator ? isLate.initiator : isLate.responder
    preamble(of: side, isLost: isLost).receive(bytes) { take($0, rest: $1, from: side) }
  }

  private func take(_ finding: Preamble.Finding, rest: ByteReader, from side: Side) {
    let prelude = madePrelude()
    switch finding {
    case .request(let request): take(request, from: side)
    case .tunnel(let tunnel, let request):
      guard clientSide != side.opposite else { return }
      // A client whose CONNECT was turned down may go on to ask for another host.
      if request != nil, tunnel != prelude.tunnel { setRequestAside() }
      prelude.tunnel = tunnel
      log.record(.tunnel, from: .client, at: latest)
      guard let request else { return }
      prelude.request = request
      clientSide = side
    case .tls(let opening):
      begin(opening, from: side)
      if side == clientSide, prelude.tunnel == nil, let preamble = prelude[side],
        preamble.huntedByteCount > 0, !preamble.hasGap
      {
        prelude.tunnel = Tunnel(kind: .starttls)
      }
      if isInTLS(side) { receiveTLS(rest, from: side) }
    }
  }

  private func take(_ request: CleartextRequest, from side: Side) {
    guard !log.showsHello, clientSide != side.opposite else { return }
    let prelude = madePrelude()
    prelude.request = request
    log.record(.request, from: .client, at: latest)
    clientSide = side
    guard !request.isConnect else { return }
    if prelude.tunnel?.kind != .httpProxy { prelude.history.tunnel = prelude.tunnel }
    let isFirst = !prelude.history.hasRequest
    setRequestAside()
    if isFirst, request.details != nil, !prelude.visits.isEmpty {
      prelude.redirect = RedirectReader()
    }
  }

  private func setRequestAside() {
    if let prelude, prelude.request != nil { prelude.setRequestAside(steps: log.takeSteps()) }
  }

  private func updateProgress() {
    if hasTLS {
      progress = handshakeProgress
      return
    }
    func isHuntedOut(_ preamble: Preamble) -> Bool { preamble.huntedByteCount > Self.huntLimit }
    guard let prelude else { return }
    guard let clientSide else {
      let isInHead = prelude.hasPreamble(where: \.isInRequestHead)
      if prelude.hasPreamble(where: isHuntedOut) && !isInHead || byteCount > Self.streamLimit {
        progress = .finished
      }
      return
    }
    if isCleartext, let preamble = prelude[clientSide] {
      let waiting: Progress = preamble.isInRequestHead ? .following : .decided
      let isAtRest = preamble.isAtRest && prelude.redirect?.isDone != false
      progress = isAtRest ? .resting(clientSide) : waiting
    } else {
      // A proxy's refusal may be long, so only the client's bytes count against the search.
      let isOver = prelude[clientSide].map(isHuntedOut) == true || byteCount > Self.streamLimit
      progress = isOver ? .finished : .searching
    }
  }

  // MARK: Concluding

  /// What could still make the flow worth reading.
  private func sequel() -> Sequel {
    guard !hasTLS else { return .nothing }
    if let clientSide {
      guard isCleartext, let prelude, let preamble = prelude[clientSide] else {
        return .opening(from: clientSide)
      }
      guard let distance = preamble.byteCountBeforeNextMessage else {
        prelude.history.isHTTP2 = false
        return .opening(from: clientSide)
      }
      prelude.history.isHTTP2 = preamble.isHTTP2
      return .message(from: clientSide, afterByteCount: distance)
    }
    if prelude?[.responder]?.hasResponse == true { return .opening(from: .initiator) }
    if prelude?[.initiator]?.hasResponse == true { return .opening(from: .responder) }
    return isPartlyMissed ? .opening(from: nil) : .nothing
  }

  private var isPartlyMissed: Bool {
    isLate.initiator || isLate.responder || prelude?.hasPreamble(where: \.hasGap) == true
  }

  /// Only a flow's first record has the flow's own id. Returns how many other ids it used.
  private func report(_ flow: Flow, clientSide: Side) -> Int {
    var addedCount = 0
    var isFirst = !flow.wasRecognised
    func report(_ observation: inout FlatObservation) {
      observation.occurrence.id = isFirst ? flow.id : flow.spareID + addedCount
      observation.occurrence.opened =
        isFirst ? flow.opened : observation.steps.first?.moment ?? latest
      if !isFirst { addedCount += 1 }
      isFirst = false
      observer.report(&observation, of: flow, clientSide: clientSide)
    }
    if let prelude {
      if let counted = prelude.history.counted.take() { observer.uncount(counted) }
      if !log.showsHello { setRequestAside() }
      for visit in prelude.visits {
        var observation = visit.observation
        report(&observation)
      }
    }
    if log.showsHello {
      finishHandshake(flow)
      report(&log.observation)
    }
    return addedCount
  }

  private func countUnjudged(_ flow: Flow, _ prelude: Prelude) -> Observer.Unjudged? {
    func isOn(port: UInt16) -> Bool {
      (byteCount > 0 || flow.isCut) && (flow.responder.port == port || flow.initiator.port == port)
    }
    if prelude.hasPreamble(where: \.resemblesHTTP) { return observer.count(.http, flow) }
    if clientSide != nil || prelude.hasPreamble(where: \.resemblesTLS) || isOn(port: 443) {
      return observer.count(.tls, flow)
    }
    if isOn(port: 80), isPartlyMissed { return observer.count(.http, flow) }
    if !prelude.hasPreamble || prelude.hasPreamble(where: \.wasInterruptedUndecided) {
      observer.countCut(flow)
    }
    return nil
  }
}
