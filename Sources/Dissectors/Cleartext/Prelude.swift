import Evidence
import Packets

/// What a TCP connection carries outside TLS. One that begins with a hello needs none.
final class Prelude {
  var history: CleartextHistory
  /// What leads to the request or the handshake in hand.
  var tunnel: Tunnel?
  /// Between requests only a CONNECT stays here, since a handshake may follow it.
  var request: CleartextRequest?
  /// One for each new host, in order.
  var requests: [FlatObservation] = []
  /// Reads the answer to the connection's first request, if its details are kept.
  var redirect: RedirectReader?

  private var initiator: Preamble?
  private var responder: Preamble?

  init(history: CleartextHistory = CleartextHistory()) { self.history = history }

  subscript(side: Side) -> Preamble? {
    get { side == .initiator ? initiator : responder }
    set { if side == .initiator { initiator = newValue } else { responder = newValue } }
  }

  var bufferedByteCount: Int {
    (initiator?.bufferedByteCount ?? 0) + (responder?.bufferedByteCount ?? 0)
      + requests.count * 2048 + (redirect?.head.count ?? 0)
  }

  var hasPreamble: Bool { initiator != nil || responder != nil }

  func hasPreamble(where test: (Preamble) -> Bool) -> Bool {
    initiator.map(test) == true || responder.map(test) == true
  }

  /// Makes room for the connection's next request. `steps` led up to this one.
  func setRequestAside(steps: [Step]) {
    guard let request = request.take() else { return }
    if history.add(request, through: tunnel) {
      var observation = FlatObservation(kind: .http)
      observation.outline.cleartext = .request(request, through: tunnel)
      observation.steps = steps
      requests.append(observation)
    }
    tunnel = history.tunnel
  }

  /// Puts what `redirect` has read so far into the first request.
  func noteRedirect() {
    guard var first = requests[0].outline.request else { return }
    first.details?.redirectsToHTTPS = redirect?.redirectsToHTTPS
    requests[0].outline.cleartext = .request(first, through: requests[0].outline.tunnel)
  }
}
