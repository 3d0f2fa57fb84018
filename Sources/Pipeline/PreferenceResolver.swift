import ATS
import Evidence
import Platform
import Wire

/// Settles unconfirmed findings from another connection of the same capture that sent ATS's own
/// hello to the same server. That one may come later, so they are held until it does.
struct PreferenceResolver {
  /// Beyond this many, the held connections go on unconfirmed.
  static let heldLimit: Int = 4096
  /// How long a silent stream keeps a connection waiting.
  private static let waitMilliseconds: Int = 1000

  private struct Server: Hashable {
    var host: String
    var port: UInt16
  }

  private let judges: JudgeSet
  private var answers: RecentCache<Server, AnswerToATS> = RecentCache(capacity: 16_384)
  private var held: [LazyRecord] = []
  private var heldSince: Int = 0
  /// Later connections wait behind a held one, until the capture proves too long for that.
  private var keepsOrder: Bool = true

  init(judges: JudgeSet) { self.judges = judges }

  /// Passes the connection on, now or later.
  mutating func add(_ record: LazyRecord, passOn: (LazyRecord) -> Void) {
    if record.judged.gist.hasATSHello { learn(from: record.judged.model.observation) }
    let isWaitingBehind = keepsOrder && !held.isEmpty
    guard isWaitingBehind || record.judged.gist.isUnconfirmed else { return passOn(record) }
    if !isWaitingBehind, let settled = settle(record) { return passOn(settled) }
    if held.isEmpty { heldSince = System.uptimeMilliseconds }
    // Growing step by step would leave copies behind.
    if held.count == 256 { held.reserveCapacity(Self.heldLimit) }
    held.append(record.detached)
    guard held.count >= Self.heldLimit else { return }
    guard exchange(&keepsOrder, with: false) else { return release(passOn) }
    for record in exchange(&held, with: []) { add(record, passOn: passOn) }
  }

  mutating func release(_ passOn: (LazyRecord) -> Void) {
    for record in exchange(&held, with: []) { passOn(settle(record) ?? record) }
  }

  /// For a stream, which must not hold a failure back for long.
  mutating func releaseIfOverdue(_ passOn: (LazyRecord) -> Void) {
    if System.uptimeMilliseconds - heldSince >= Self.waitMilliseconds { release(passOn) }
  }

  private mutating func learn(from observation: Observation) {
    // QUIC is another server's business, and a resumed session keeps an earlier choice.
    guard observation.kind == .tls, let server = server(of: observation) else { return }
    if let chosen = observation.negotiation.value, !chosen.isResumed {
      answers.store(AnswerToATS(source: .capture, negotiation: chosen), for: server)
    } else if observation.negotiation.value == nil,
      observation.alert(from: .server)?.meansNothingShared == true
    {
      answers.store(AnswerToATS(source: .capture, negotiation: nil), for: server)
    }
  }

  private mutating func settle(_ record: LazyRecord) -> LazyRecord? {
    guard record.judged.gist.isUnconfirmed,
      let server = server(of: record.judged.model.observation),
      let answer = answers.value(for: server)
    else { return nil }
    var observation = record.record.observation
    observation.answerToATS = answer
    return LazyRecord(judges.record(observation, file: record.judged.model.file))
  }

  private func server(of observation: Observation) -> Server? {
    observation.host.name.map { Server(host: $0, port: observation.port) }
  }
}
