import Evidence
import Packets
import Wire

/// Follows one TCP connection until it has shown its first TLS handshake or HTTP request.
final class TCPDissector: StreamDissector {
  /// Bytes of an unknown protocol that are searched for a hello.
  static let huntLimit: Int = 16 << 10
  /// Bytes after which a handshake that never visibly ends is reported as it stands.
  static let streamLimit: Int = 2 << 20

  private struct Lane {
    var preamble: Preamble?
    var tls: TLSLane?

    var bufferedByteCount: Int {
      (preamble?.bufferedByteCount ?? 0) + (tls?.bufferedByteCount ?? 0)
    }
    var huntedByteCount: Int { preamble?.huntedByteCount ?? 0 }
    var isWhole: Bool { tls.map { !$0.isBlind } ?? (preamble?.hasGap != true) }
  }

  private(set) var progress: Progress = .searching

  private let observer: Observer
  private let log: HandshakeLog = HandshakeLog(kind: .tls)
  private var initiator: Lane = Lane()
  private var responder: Lane = Lane()
  private var clientSide: Side?
  private var isCleartext: Bool = false
  private var byteCount: Int = 0
  private var latest: Moment = Moment(frame: 0, time: .epoch)

  init(observer: Observer) { self.observer = observer }

  var bufferedByteCount: Int { initiator.bufferedByteCount + responder.bufferedByteCount }

  /// How the server's first flight ended, for a client that is waiting for it.
  var serverEnding: ClientHandshake.Ending? {
    if log.has(.serverHelloDone, from: .server) || log.has(.finished, from: .server) {
      return log.isServerFlightComplete && log.negotiation?.isResumed == false
        ? .answered : .malformed
    }
    if log.has(.fatalAlert, from: .server) || log.has(.close, from: .server) { return .refused }
    if log.serverObstacle == .limitReached { return .tooLong }
    return progress == .following ? nil : .malformed
  }

  func receive(_ bytes: ByteReader, from side: Side, at moment: Moment) {
    guard progress != .finished else { return }
    byteCount += bytes.count
    latest = moment
    withLane(side) { lane in
      if lane.tls == nil, lane.preamble == nil { begin(TLSOpening(bytes), in: &lane, side) }
      guard lane.tls == nil else {
        lane.tls?.receive(bytes, at: moment, log: log, observer: observer)
        return
      }
      let preamble = lane.preamble ?? Preamble()
      lane.preamble = preamble
      preamble.receive(bytes) { finding, rest in take(finding, rest, in: &lane, side) }
    }
    updateProgress()
  }

  func missed(byteCount: Int, from side: Side) {
    guard progress != .finished else { return }
    withLane(side) { lane in
      guard lane.tls == nil else {
        lane.tls?.goBlind(.packetsMissing, log: log)
        return
      }
      let preamble = lane.preamble ?? Preamble()
      lane.preamble = preamble
      if let request = preamble.interrupt(byGap: true) { take(request, from: side) }
    }
    updateProgress()
  }

  func closed(by side: Side, isReset: Bool, at moment: Moment) {
    guard progress != .finished, let clientSide else { return }
    log.record(isReset ? .reset : .close, from: side == clientSide ? .client : .server, at: moment)
    updateProgress()
  }

  func conclude(_ flow: Flow) -> Bool {
    for side in [Side.initiator, .responder] where !isCleartext && !log.showsHello {
      if let request = lane(side).preamble?.interrupt(byGap: false) { take(request, from: side) }
    }
    guard let clientSide, log.showsHello || log.observation.request != nil else {
      return reportUnjudged(flow)
    }
    if log.showsHello, !isCleartext {
      finishHandshake(flow, client: lane(clientSide), serverSide: clientSide.opposite)
    } else {
      log.observation.kind = .http
    }
    observer.report(log, of: flow, clientSide: clientSide)
    return true
  }

  private func take(
    _ finding: Preamble.Finding, _ rest: ByteReader, in lane: inout Lane, _ side: Side
  ) {
    switch finding {
    case .request(let request): take(request, from: side)
    case .tunnel(let tunnel, let request):
      guard clientSide != side.opposite else { return }
      log.observation.tunnel = tunnel
      log.record(.tunnel, from: .client, at: latest)
      guard let request else { return }
      log.observation.request = request
      clientSide = side
    case .tls(let opening):
      begin(opening, in: &lane, side)
      if side == clientSide, log.observation.tunnel == nil, lane.huntedByteCount > 0,
        lane.preamble?.hasGap == false
      {
        log.observation.tunnel = Tunnel(kind: .starttls)
      }
      lane.tls?.receive(rest, at: latest, log: log, observer: observer)
    }
  }

  private func take(_ request: CleartextRequest, from side: Side) {
    guard !log.showsHello else { return }
    log.observation.request = request
    log.record(.request, from: .client, at: latest)
    clientSide = side
    isCleartext = true
  }

  /// Whoever sends the ClientHello is the client, whichever side opened the connection.
  private func begin(_ opening: TLSOpening, in lane: inout Lane, _ side: Side) {
    guard
      case .hello(let role, let isSSL2) = opening == .alert
        ? .hello(from: .server, isSSL2: false) : opening
    else { return }
    let client = clientSide ?? (role == .client ? side : side.opposite)
    clientSide = client
    lane.tls = TLSLane(role: side == client ? .client : .server, isSSL2: isSSL2)
  }

  private func updateProgress() {
    if isCleartext {
      progress = .finished
      return
    }
    guard let clientSide, initiator.tls != nil || responder.tls != nil else {
      if max(initiator.huntedByteCount, responder.huntedByteCount) > Self.huntLimit {
        progress = .finished
      }
      return
    }
    progress =
      clientSide == .initiator
      ? progress(client: initiator, server: responder)
      : progress(client: responder, server: initiator)
  }

  private func progress(client: Lane, server: Lane) -> Progress {
    if byteCount > Self.streamLimit { return .finished }
    // The client's direction may be lagging, and its hello names the host.
    let isPastHello =
      client.preamble?.resemblesTLS == true || client.huntedByteCount > Self.huntLimit
    guard log.observation.offer != nil || isPastHello || !client.isWhole else {
      return .following
    }
    if log.has(.fatalAlert, from: .server) || log.negotiation?.version == .ssl2 { return .finished }
    let isServerRead =
      log.isServerFlightComplete || log.serverObstacle != nil
      || log.isTLS13 && (!observer.mayHoldSecrets || server.tls?.hasOpenedAllItCan == true)
      || server.huntedByteCount > Self.huntLimit
    guard isServerRead else {
      let isOnlySecretMissing =
        server.tls?.seal == .secretsMissing && client.tls?.hasFinished == true
      return isOnlySecretMissing || log.observation.steps.last?.kind == .close
        ? .decided : .following
    }
    if log.has(.fatalAlert, from: .client) || log.has(.encryptedAlert, from: .client) {
      // A lagging server's side has yet to show the certificate that the alert answers.
      let isEarly = log.isTLS13 && log.isFromApple && !log.has(.encrypted, from: .server)
      return isEarly && server.isWhole ? .decided : .finished
    }
    if awaitsDevice(client) || awaitsRefusal(client: client, server: server) { return .answering }
    return isEstablished(client: client, server: server) ? .finished : .decided
  }

  /// Whether Apple's stack may yet show what it made of the certificate.
  private func awaitsDevice(_ client: Lane) -> Bool {
    guard log.isFromApple, let tls = client.tls, !tls.isBlind, !tls.hasSentAlert,
      !log.has(.close, from: .client)
    else { return false }
    return !hasSentData(client) && !(log.isTLS13 && tls.clientFlight.stage == .alerted)
  }

  /// Whether the client finished the handshake, and then sent a record that is no alert.
  private func hasSentData(_ client: Lane) -> Bool {
    guard let tls = client.tls else { return false }
    return log.isTLS13 ? tls.clientFlight.stage == .sentData : tls.hasSentApplicationData
  }

  /// A TLS 1.3 server judges a client's certificate after the client has finished.
  private func awaitsRefusal(client: Lane, server: Lane) -> Bool {
    mayRefuseLate(client) && server.isWhole && server.tls?.serverFlight.isOpen == true
      && !log.has(.close, from: .server)
  }

  /// Without a request for a certificate, a server's encrypted alert is taken for close_notify.
  private func mayRefuseLate(_ client: Lane) -> Bool {
    log.isTLS13 && log.negotiation?.isResumed == false
      && client.tls?.clientFlight.answersCertificateRequest == true
  }

  private func isEstablished(client: Lane, server: Lane) -> Bool {
    let clientFinished = client.tls?.hasFinished ?? false
    if log.isTLS13 { return clientFinished }
    guard server.tls?.hasFinished == true else {
      return client.tls?.hasSentApplicationData == true && (server.tls == nil || !server.isWhole)
    }
    // A server finishes last, except when it resumes.
    return clientFinished || log.negotiation?.isResumed == false
      || server.tls?.hasSentApplicationData == true
  }

  private func finishHandshake(_ flow: Flow, client: Lane, serverSide: Side) {
    withLane(serverSide) { $0.tls?.retryDecryption(log: log, observer: observer) }
    let server = lane(serverSide)
    if server.tls == nil {
      if !server.isWhole || server.preamble?.resemblesTLS == true {
        log.serverObstacle = .packetsMissing
      } else if server.huntedByteCount > 0, log.observation.tunnel == nil {
        log.record(.notTLS, from: .server, at: latest)
      }
    }
    let mayHaveFinished = client.tls.map { $0.hasFinished || $0.hasSentEarlyData && log.isTLS13 }
    let isWhole = client.isWhole && server.isWhole && !flow.isCut && mayHaveFinished != true
    var isRefused = log.has(.fatalAlert, from: .server)
    if mayRefuseLate(client), let moment = server.tls?.lateAlert, !isRefused {
      log.record(.encryptedAlert, from: .server, at: moment)
      log.observation.isCertificateRequestInferred = true
      isRefused = true
    }
    let outcome =
      isEstablished(client: client, server: server) && !isRefused
      ? .established : log.failure(isWhole: isWhole)
    log.observation.device = log.deviceAnswer(hasSentData: hasSentData(client))
    log.observation.isAbandoned =
      outcome != .established && client.isWhole && !flow.isCut && client.tls?.hasFinished != true
      && log.hasClientHungUp
    log.observation.request = nil
    log.finish(
      flow, outcome: outcome,
      sealedBy: observer.mayHoldSecrets || !log.isTLS13 ? server.tls?.seal : .encrypted)
  }

  private func reportUnjudged(_ flow: Flow) -> Bool {
    let preambles = [initiator.preamble, responder.preamble].compactMap { $0 }
    if preambles.contains(where: \.resemblesHTTP) {
      observer.tally.unjudgedHTTP += 1
      observer.countCut(flow)
    } else if clientSide != nil || preambles.contains(where: \.resemblesTLS)
      || (byteCount > 0 || flow.isCut) && (flow.responder.port == 443 || flow.initiator.port == 443)
    {
      observer.countUnjudged(flow)
    } else if flow.isCut, preambles.isEmpty || preambles.contains(where: \.wasInterruptedUndecided)
    {
      observer.countCut(flow)
    }
    return clientSide != nil
  }

  private func lane(_ side: Side) -> Lane { side == .initiator ? initiator : responder }

  @inline(__always)
  private func withLane(_ side: Side, _ body: (inout Lane) -> Void) {
    if side == .initiator { body(&initiator) } else { body(&responder) }
  }
}
