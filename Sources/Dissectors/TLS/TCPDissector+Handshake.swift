import Evidence
import Packets
import Wire

/// How far a TLS handshake has come, and how it ended.
extension TCPDissector {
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

  func progress(client: Lane, server: Lane) -> Progress {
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
      || server.huntedByteCount > Self.huntLimit && log.observation.tunnel?.kind != .connect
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
    guard log.isFromApple, client.tls?.isBlind == false, client.tls?.hasSentAlert == false,
      !log.has(.close, from: .client)
    else { return false }
    return !hasSentData(client) && !(log.isTLS13 && client.tls?.clientFlight.stage == .alerted)
  }

  /// Whether the client finished the handshake, and then sent a record that is no alert.
  private func hasSentData(_ client: Lane) -> Bool {
    log.isTLS13
      ? client.tls?.clientFlight.stage == .sentData : client.tls?.hasSentApplicationData == true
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

  func finishHandshake(_ flow: Flow, client: Lane, server: Lane) {
    server.tls?.retryDecryption(log: log, observer: observer)
    if server.tls == nil {
      if !server.isWhole || server.preamble?.resemblesTLS == true {
        log.serverObstacle = .packetsMissing
      } else if server.huntedByteCount > 0 || server.preamble?.hasResponse == true,
        log.observation.tunnel == nil
      {
        log.record(.notTLS, from: .server, at: latest)
      }
    }
    let mayHaveFinished =
      client.tls?.hasFinished == true || client.tls?.hasSentEarlyData == true && log.isTLS13
    let isWhole = client.isWhole && server.isWhole && !flow.isCut && !mayHaveFinished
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
}
