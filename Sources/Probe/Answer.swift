import ATS
import Cryptography
import Dissectors
import Evidence
import Platform
import Wire

/// What came of one hello.
package struct Answer: Sendable {
  package enum Outcome: Equatable, Sendable {
    case accepted, refused
    case failed(ProbeFailure)
  }

  package var outcome: Outcome
  package var observation: Observation = Observation(kind: .tls)
  /// From the latest ServerHello or HelloRetryRequest.
  package var choice: Negotiation?
  package var sentChain: SentChain?
  var signed: SignedHandshake?
  /// Whether it answers the hello without X25519MLKEM768, because the whole one got no answer.
  package var followsStall: Bool = false
  /// Nil when no connection was made.
  package var server: Endpoint?
  package var download: IssuerDownloadAttempt?

  package var failure: ProbeFailure? {
    if case .failed(let failure) = outcome { failure } else { nil }
  }
  package var alert: Alert? { observation.alert(from: .server) }
}

extension Dialer {
  /// Sends one hello and reads the server's first flight, or under TLS 1.3 with `needsOnlyChoice`
  /// just its hello. The connection is then dropped, so no application data is ever sent.
  package func send(
    _ hello: HelloTemplate, to target: Target, by limit: Deadline, needsOnlyChoice: Bool = false
  ) -> Answer {
    let deadline = min(Deadline(milliseconds: timeoutMilliseconds), limit)
    let socket: Socket
    do { socket = try connect(to: target, by: deadline) } catch {
      return Answer(outcome: .failed(error))
    }
    let handshake = ClientHandshake(
      hello, serverName: target.serverName,
      randomBytes: ByteWriter.build { for _ in 0..<8 { $0.write(UInt64.random(in: 0 ... .max)) } },
      at: System.now, crypto: SystemCrypto(), makeKey: EphemeralKey.init)
    var hasChosen: Bool { needsOnlyChoice && handshake.choice?.version == .tls13 }
    var interruption: Socket.Failure?
    do {
      while handshake.ending == nil, !hasChosen {
        try socket.write(handshake.takeOutgoing())
        let bytes = try socket.read()
        if bytes.isEmpty { handshake.serverClosed(isReset: false) }
        bytes.withReader { handshake.receive($0) }
      }
    } catch .reset {
      handshake.serverClosed(isReset: true)
    } catch {
      interruption = error
    }
    let (observation, chain) = handshake.conclude(server: socket.peer)
    return Answer(
      outcome: hasChosen ? .accepted : outcome(of: handshake, interruption: interruption),
      observation: observation, choice: handshake.choice, sentChain: chain,
      signed: handshake.signed, server: socket.peer)
  }

  private func outcome(of handshake: ClientHandshake, interruption: Socket.Failure?)
    -> Answer.Outcome
  {
    switch handshake.ending {
    case .answered: return .accepted
    case .refused: return .refused
    case .notTLS: return .failed(.notTLS)
    case .malformed: return .failed(.malformed)
    case .tooLong: return .failed(.tooLong)
    case .unsupportedGroup(let group): return .failed(.unsupportedGroup(group))
    case nil:
      if case .system(let words) = interruption { return .failed(.lost(.system(words))) }
      return .failed(
        .unanswered(milliseconds: timeoutMilliseconds, didBegin: handshake.receivedByteCount > 0))
    }
  }
}
