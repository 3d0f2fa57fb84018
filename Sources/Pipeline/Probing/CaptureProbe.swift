import ATS
import Evidence
import Platform
import Probe
import Text
import Wire

/// The `--probe` stage: holds undetermined connections back, asks each of their servers once, and
/// judges them again with what it sent.
package final class CaptureProbe {
  /// With this many connections held, their servers are asked without waiting for the rest.
  package static let heldLimit: Int = 20_000
  /// How many servers one run may ask.
  static let targetLimit: Int = 1000

  package var observer: ProbeObserver = ProbeObserver()

  private let prober: Prober
  private let jury: Jury
  private let includesSystem: Bool
  private var held: [(record: ConnectionRecord, label: String)] = []
  private var pending: [String: (target: Target, hello: HelloTemplate)] = [:]
  private var answers: [String: Answer] = [:]
  /// The first few hosts that were skipped for each reason, and how many connections.
  private var skipped: [ProbeSkip: (labels: [String], count: Int)] = [:]

  /// The OS's own connections are probed only when `selection` names hosts or processes.
  package init(prober: Prober, jury: Jury, selection: Selection) {
    self.prober = prober
    self.jury = jury
    includesSystem =
      !selection.hosts.isEmpty || !selection.processes.isEmpty && !selection.isProcessImplied
  }

  /// Passes the connection on, now or later.
  package func add(_ record: ConnectionRecord, passOn: (ConnectionRecord) -> Void) {
    guard record.verdict == .undetermined else { return passOn(record) }
    let observation = record.observation
    let label = Host.authority(observation.hostLabel, port: observation.port)
    if let reason = reasonToSkip(record, label: label) {
      var tally = skipped[reason] ?? ([], 0)
      if tally.labels.count <= Self.namedLimit, !tally.labels.contains(label) {
        tally.labels.append(label)
      }
      skipped[reason] = (tally.labels, tally.count + 1)
      return passOn(record)
    }
    if let answer = answers[label] { return passOn(judgeAgain(record, with: answer)) }
    plan(observation, label: label)
    held.append((record, label))
    if held.count >= Self.heldLimit { release(passOn) }
  }

  /// Asks the servers of the connections that are held, and passes those on.
  package func release(_ passOn: (ConnectionRecord) -> Void) {
    let plans = pending.sorted { $0.key < $1.key }.map(\.value)
    guard !plans.isEmpty else { return }
    observer.announce(plans.map(\.target))
    var done = 0
    let prober = prober
    let found = plans.parallelMap(threadLimit: Prober.hostLimit) {
      ServerSession(of: $0.target, by: prober).answer(to: $0.hello, confirmingHangUp: false)
    } finished: { _ in
      done += 1
      observer.progress(done, plans.count)
    }
    for (plan, answer) in zip(plans, found) { answers[plan.target.label] = answer }
    for (record, label) in held {
      passOn(answers[label].map { judgeAgain(record, with: $0) } ?? record)
    }
    held = []
    pending = [:]
  }

  /// What was not probed, or in vain, and why.
  package var warnings: [Warning] {
    let skips = skipped.sorted { $0.key < $1.key }.map { reason, tally in
      ProbeWarning.skipped(
        reason, hosts: Array(tally.labels.prefix(Self.namedLimit)),
        hasMore: tally.labels.count > Self.namedLimit, connectionCount: tally.count)
    }
    let failures = answers.sorted { $0.key < $1.key }.compactMap { label, answer in
      answer.shortfall(of: label).map { ProbeWarning.inVain(host: label, $0) }
    }
    return (skips + failures).map { Warning($0) }
  }

  private static let namedLimit: Int = 5

  private func reasonToSkip(_ record: ConnectionRecord, label: String) -> ProbeSkip? {
    let observation = record.observation
    if !includesSystem, observation.owner.map(SystemProcess.isSystem) == true {
      return .systemTraffic
    }
    if observation.tunnel?.kind == .starttls { return .startTLS }
    if observation.tunnel?.kind == .proxyProtocol { return .proxyHeader }
    guard observation.host.name != nil else { return .unnamedHost }
    guard observation.host.isProbeable else { return .invalidName }
    if observation.tunnel != nil, observation.tunnel?.port == nil {
      return .unknownPort
    }
    if let trust = observation.chain.value?.trust,
      ![.unknown(.issuerMissing), .unknown(.retiredRoot)].contains(trust),
      record.judgement.rules(.hidden).allSatisfy({
        $0 == .certificateTrust || $0 == .certificatePinning
      })
    {
      return .onlyRootInDoubt
    }
    let address = observation.isDirect ? observation.server.address : observation.host.address
    if let objection = address.flatMap(prober.dialer.addressGuard.objection) {
      return .forbidden(objection)
    }
    let isNew = pending[label] == nil && answers[label] == nil
    guard isNew, pending.count + answers.count >= Self.targetLimit else { return nil }
    return .tooManyServers
  }

  /// A proxied connection shows only the proxy's address, so its host's name is resolved.
  private func plan(_ observation: Observation, label: String) {
    if pending[label] == nil {
      let judge = jury.judge(for: observation)
      pending[label] = (
        Target(host: observation.host, port: observation.port),
        HelloTemplate(
          policy: judge.context(for: Facts(observation)).policy, on: judge.profile,
          assuming: judge.app)
      )
    }
    guard observation.isDirect, let known = pending[label]?.target.endpoints,
      known.count < Dialer.addressLimit, !known.contains(observation.server)
    else { return }
    pending[label]?.target.endpoints.append(observation.server)
  }

  private func judgeAgain(_ record: ConnectionRecord, with answer: Answer) -> ConnectionRecord {
    guard answer.observation.chain.value != nil, let probed = answer.observation.negotiation.value
    else { return record }
    var observation = record.observation
    observation.chain = answer.observation.chain
    observation.chainSource = .probe
    observation.probedAt = answer.observation.opened.time
    if var negotiation = observation.negotiation.value {
      negotiation.externalSCTCount = probed.externalSCTCount
      negotiation.externalSCTsAreKnown = probed.externalSCTsAreKnown
      observation.negotiation = .seen(negotiation)
      let again = jury.record(observation, file: record.file)
      if again.judgement.rules(.hidden).allSatisfy(\.concernsCertificate) { return again }
    }
    // The capture hid more than the chain, so the probe's whole handshake stands in, and says so.
    observation.negotiation = .seen(probed)
    observation.isNegotiationProbed = true
    if observation.kind == .http {
      observation.kind = .tls
      observation.request = nil
    }
    return jury.record(observation, file: record.file)
  }
}

extension Observation {
  /// Whether packets show that `server` is the host's own address, and not a proxy's.
  fileprivate var isDirect: Bool { tunnel == nil && account == nil }
}

extension Answer {
  /// Why this one handshake with the server at `label` did not yield a whole chain.
  func shortfall(of label: String) -> Wording? {
    switch outcome {
    case .failed(let failure): return failure.cause
    case .refused:
      return "the server refused the hello \(alert.manner); atscap probe \(label) says why"
    case .accepted:
      guard let chain = observation.chain.value else { return "the server sent no certificate" }
      return chain.trust == .unknown(.issuerMissing) ? download?.shortfall : nil
    }
  }
}
