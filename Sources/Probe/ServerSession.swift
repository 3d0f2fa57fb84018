import ATS
import Evidence
import Platform

/// The handshakes with one server. Each distinct hello is sent once, always to the same address.
package final class ServerSession {
  /// How many timeouts all the handshakes with one server may take together.
  static let timeoutCount: Int = 10

  package let prober: Prober
  package let deadline: Deadline
  package private(set) var target: Target
  private var answers: [HelloTemplate: Answer] = [:]
  private var chains: [[[UInt8]]: (chain: Chain, download: IssuerDownloadAttempt?)] = [:]

  package init(of target: Target, by prober: Prober) {
    self.target = target
    self.prober = prober
    deadline = Deadline(milliseconds: Self.timeoutCount * prober.dialer.timeoutMilliseconds)
  }

  /// A busy server also hangs up without an alert, so `confirmingHangUp` asks it a second time.
  package func answer(to hello: HelloTemplate, confirmingHangUp: Bool = true) -> Answer {
    if let known = answers[hello] { return known }
    var answer = prober.dialer.send(hello, to: target, by: deadline)
    if let server = answer.server { target.endpoints = [server] }
    if confirmingHangUp, answer.outcome == .refused, answer.alert == nil {
      answer = prober.dialer.send(hello, to: target, by: deadline)
    }
    // The hello is atscap's own, so there is nothing to say about the client.
    answer.observation.offer = nil
    answer.observation.clientStack = nil
    answer.observation.host = target.host
    if answer.outcome == .accepted, let sent = answer.sentChain {
      let parts = sent.certificates + [sent.ocspResponse ?? [], sent.timestampList ?? []]
      let inspected = chains[parts] ?? prober.inspect(sent)
      chains[parts] = inspected
      answer.observation.chain = .seen(inspected.chain)
      answer.download = inspected.download
      answer.observation.chainSource = .probe
    }
    answers[hello] = answer
    return answer
  }
}
