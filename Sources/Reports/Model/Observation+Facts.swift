import Evidence
import Wire

extension Observation {
  /// The server's own certificate, if it was seen and can be read.
  var leaf: Certificate? { chain.value?.sent.first.flatMap { $0.isReadable ? $0 : nil } }

  /// The alert that ended the handshake.
  var alertName: String? {
    switch failure?.means {
    case .alert(let alert): alert.name ?? alert.description
    case .encryptedAlert: "encrypted"
    default: nil
    }
  }

  /// The most telling word for how it ended.
  var happened: String? { device?.rawValue ?? (isAbandoned ? "abandoned" : shownOutcome?.rawValue) }

  /// Nil where a log or a URL does not tell.
  var shownOutcome: Outcome? { account == nil || outcome != .incomplete ? outcome : nil }

  /// From the first ClientHello until both sides have finished. Where that message cannot be read,
  /// a side's first encrypted record stands for it.
  var handshakeTime: Milliseconds? {
    guard outcome == .established, let start = firstStep(.clientHello, from: .client) else {
      return nil
    }
    let answered = steps.drop { $0.kind != .serverHello }
    func end(of sender: Role) -> Timestamp? {
      let own = answered.lazy.filter { $0.sender == sender }
      let step =
        own.first { $0.kind == .finished }
        ?? own.first { $0.kind == .encrypted || $0.kind == .encryptedAlert }
      return step?.moment.time
    }
    guard let client = end(of: .client), let server = end(of: .server) else { return nil }
    let elapsed = max(client, server).microseconds - start.moment.time.microseconds
    return elapsed < 0 ? nil : Milliseconds(microseconds: elapsed)
  }
}
