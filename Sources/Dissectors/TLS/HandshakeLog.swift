import Evidence
import Packets
import Wire

/// Gathers what one handshake's messages say. TCP, QUIC and decrypted records all feed it, and
/// the two directions may arrive in any order.
final class HandshakeLog {
  var observation: Observation
  var negotiation: Negotiation? {
    didSet { isTLS13 = negotiation?.version == .tls13 }
  }
  private(set) var isTLS13: Bool = false
  private(set) var sentChain: SentChain?
  private var attachments: LeafAttachments = LeafAttachments()
  private(set) var clientRandom: ClientRandom?
  private(set) var isFromApple: Bool = false
  private(set) var hasRetryRequest: Bool = false
  /// Whether the server has sent everything that a verdict looks at.
  private(set) var isServerFlightComplete: Bool = false
  /// Why the server's messages can be followed no further.
  var serverObstacle: Obstacle?

  private var offeredSessionID: UInt64?
  private var chosenSessionID: UInt64?
  private var isRawKey: Bool = false
  /// A bit for each kind of step from each side, since progress is asked after every packet.
  private var recorded: UInt64 = 0
  /// False spares the search for one.
  private(set) var mayHaveEndingStep: Bool = false

  init(kind: Observation.Kind) { observation = Observation(kind: kind) }

  var showsHello: Bool { observation.offer != nil || negotiation != nil || hasRetryRequest }

  /// The certificates with the staple and timestamps that came beside them.
  func pooledChain(in observer: Observer) -> SentChain? {
    sentChain.map { observer.chains.chain($0, with: attachments) }
  }

  func has(_ kind: Step.Kind, from sender: Role) -> Bool {
    recorded & Self.bit(for: kind, from: sender) != 0
  }

  func record(_ kind: Step.Kind, from sender: Role, at moment: Moment, alert: Alert? = nil) {
    if observation.steps.isEmpty { observation.steps.reserveCapacity(kind == .clientHello ? 1 : 8) }
    // At the limit only new kinds are added, since the outcome rests on them.
    guard observation.steps.count < Step.limit || !has(kind, from: sender) else { return }
    if observation.steps.count == 1 { observation.steps.reserveCapacity(12) }
    recorded |= Self.bit(for: kind, from: sender)
    let step = Step(kind, from: sender, at: moment, alert: alert)
    if step.isHangUp || step.isObjection { mayHaveEndingStep = true }
    observation.steps.append(step)
  }

  /// Hands over what has been gathered, and starts on an empty observation.
  func takeObservation() -> Observation {
    recorded = 0
    return exchange(&observation, with: Observation(kind: observation.kind))
  }

  /// Takes back a step that decryption has made more exact.
  func forget(_ kind: Step.Kind, from sender: Role) {
    recorded &= ~Self.bit(for: kind, from: sender)
    observation.steps.removeAll { $0.kind == kind && $0.sender == sender }
  }

  private static func bit(for kind: Step.Kind, from sender: Role) -> UInt64 {
    // There are fewer than 32 kinds.
    1 &<< UInt64(Step.index(of: kind, from: sender))
  }

  func receive(
    _ type: HandshakeType, _ body: ByteReader, from sender: Role, at moment: Moment,
    observer: Observer
  ) {
    var kind = Step.Kind(type)
    do throws(ParseError) {
      if sender == .client {
        if type == .clientHello { take(try ClientHello(parsing: body), observer: observer) }
      } else if serverObstacle != nil {
        return
      } else if type == .serverHello {
        let hello = try ServerHello(parsing: body)
        if hello.isRetryRequest { kind = .helloRetryRequest } else { take(hello) }
      } else {
        try readServerMessage(type, body, observer: observer)
      }
    } catch {
      if sender == .server { serverObstacle = .malformed }
      return
    }
    if kind == .helloRetryRequest, sender == .server { hasRetryRequest = true }
    if let kind { record(kind, from: sender, at: moment) }
  }

  private func take(_ hello: ClientHello, observer: Observer) {
    // A hello sent again after QUIC's Version Negotiation has a new random.
    if negotiation == nil || clientRandom == nil { clientRandom = hello.random }
    guard observation.offer == nil else { return }
    take(
      observer.offers.offer(for: hello, isQUIC: observation.kind == .quic, crypto: observer.crypto))
    observation.serverName = hello.serverName
    offeredSessionID = hello.sessionIDPrefix
  }

  func take(_ offer: ClientOffer) {
    observation.offer = offer
    isFromApple = offer.stack != .other
  }

  /// SSL 2's SERVER-HELLO holds the certificate itself.
  func takeSSL2ServerHello(_ body: ByteReader) throws(ParseError) {
    let length = Int(try body.get(UInt16.self, at: 4))
    var rest = body.dropFirst(10)
    let certificate = try rest.readSlice(length)
    negotiation = Negotiation(version: .ssl2, cipher: nil)
    negotiation?.isResumed = certificate.isEmpty
    if !certificate.isEmpty { sentChain = SentChain(certificates: [certificate.array]) }
    isServerFlightComplete = true
  }

  /// Before TLS 1.3, a server that changes cipher straight after its hello has resumed a session.
  func serverChangedCipher() {
    guard negotiation != nil, !isTLS13, !isServerFlightComplete, serverObstacle == nil else {
      return
    }
    if sentChain == nil { negotiation?.isResumed = true }
    isServerFlightComplete = true
  }

  private func take(_ hello: ServerHello) {
    guard negotiation == nil else { return }
    negotiation = hello.negotiation
    chosenSessionID = hello.sessionIDPrefix
    attachments.timestampList = hello.timestampList
  }

  private func readServerMessage(
    _ type: HandshakeType, _ body: ByteReader, observer: Observer
  ) throws(ParseError) {
    guard negotiation != nil, !isServerFlightComplete else { return }
    switch type {
    case .encryptedExtensions:
      try forEachExtension(in: body.dropFirst(2)) { type, data throws(ParseError) in
        if type == .alpn { try negotiation?.read(type, data) }
        // RFC 7250
        if type == .serverCertificateType, data.peek(UInt8.self) != 0 { isRawKey = true }
      }
    case .certificate: try readCertificate(body, observer: observer)
    case .compressedCertificate: try readCompressedCertificate(body, observer: observer)
    case .certificateStatus:
      try negotiation?.read(.statusRequest, body)
      attachments.take(.statusRequest, body)
    case .serverKeyExchange: try negotiation?.readServerKeyExchange(body)
    case .serverHelloDone, .finished: isServerFlightComplete = true
    default: break
    }
  }

  /// RFC 8446 §4.4.2 and RFC 5246 §7.4.2.
  private func readCertificate(_ body: ByteReader, observer: Observer) throws(ParseError) {
    guard sentChain == nil, !isRawKey else { return }
    var input = body
    if isTLS13 { _ = try input.readVector(lengthBytes: 1) }
    let list = try input.readVector(lengthBytes: 3)
    guard !list.isEmpty else { return }
    if isTLS13 {
      var leaf = list
      _ = try leaf.readVector(lengthBytes: 3)
      try forEachExtension(in: leaf.readVector(lengthBytes: 2)) { type, data throws(ParseError) in
        if type == .statusRequest || type == .signedCertificateTimestamp {
          try negotiation?.read(type, data)
          attachments.take(type, data)
        }
      }
    }
    sentChain = try observer.chains.chain(in: list, hasExtensions: isTLS13)
    if sentChain == nil { serverObstacle = .limitReached }
  }

  /// RFC 8879 §4.
  private func readCompressedCertificate(
    _ body: ByteReader, observer: Observer
  ) throws(ParseError) {
    guard sentChain == nil else { return }
    var input = body
    guard let algorithm = CompressionAlgorithm(rawValue: try input.read()) else { throw .malformed }
    let length = try input.readInteger(byteCount: 3)
    guard length <= MessageAssembler.messageLimit else {
      serverObstacle = .limitReached
      return
    }
    let compressed = try input.readVector(lengthBytes: 3)
    guard let message = observer.crypto.decompress(compressed, with: algorithm, byteCount: length)
    else { throw .malformed }
    try message.withReader { body throws(ParseError) in
      try readCertificate(body, observer: observer)
    }
  }

  /// Fills in the observation's evidence. `sealedBy` says why encrypted messages stayed unread.
  func finish(_ flow: Flow, outcome: Observation.Outcome, sealedBy seal: Obstacle?) {
    observation.outcome = outcome
    observation.clientRandom = clientRandom
    if let offer = observation.offer {
      observation.clientStack = offer.stack
      observation.ja4 = offer.ja4
      observation.offersECH = offer.offersECH
      observation.hello = offer.facts
    }
    var obstacle: Obstacle =
      if let serverObstacle {
        serverObstacle
      } else if outcome == .serverRefused || outcome == .clientAborted {
        .refused
      } else {
        negotiation == nil ? .unanswered : .captureEnded
      }
    if obstacle == .packetsMissing || serverObstacle == nil && obstacle != .refused {
      if flow.isCut {
        obstacle = .snapshotLength
      } else if flow.wasEvicted {
        obstacle = .limitReached
      }
    }
    guard var negotiation else {
      observation.negotiation = .hidden(obstacle)
      observation.chain = .hidden(obstacle)
      return
    }
    if !isTLS13, sentChain == nil, offeredSessionID != nil, offeredSessionID == chosenSessionID {
      negotiation.isResumed = true
    }
    if let offer = observation.offer, isServerFlightComplete, !negotiation.isResumed {
      negotiation.externalSCTsAreKnown = offer.asksForSCTs
    }
    observation.negotiation = .seen(negotiation)
    if sentChain != nil { observation.chainSource = isTLS13 ? .decrypted : .handshake }
    if negotiation.isResumed {
      observation.chain = .hidden(.resumed)
    } else {
      observation.chain = .hidden(isServerFlightComplete ? .noCertificate : seal ?? obstacle)
    }
  }
}
