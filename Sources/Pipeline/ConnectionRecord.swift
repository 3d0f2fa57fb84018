import ATS
import Evidence

/// One judged connection.
package final class ConnectionRecord: Sendable {
  /// What is asked of every connection of a case.
  package struct Gist: Sendable {
    package let id: Int
    let verdict: Verdict
    let isUnconfirmed: Bool
    let hasATSHello: Bool
    let isAccepted: Bool
    let isLostRace: Bool
    let hasFailed: Bool

    fileprivate init(_ observation: borrowing Observation, _ judgement: borrowing Judgement) {
      id = observation.id
      verdict = judgement.verdict
      isUnconfirmed = judgement.isUnconfirmed
      hasATSHello = observation.hasATSHello
      isAccepted = observation.device == .accepted
      isLostRace = observation.isAbandoned && verdict == .undetermined
      hasFailed = observation.failure != nil
    }
  }

  package let gist: Gist
  package let file: String
  package let observation: Observation
  package let judgement: Judgement
  /// Under `--os all`, oldest first.
  package let verdicts: [(profile: Profile, verdict: Verdict)]

  package init(
    file: String, observation: Observation, judgement: Judgement,
    verdicts: [(profile: Profile, verdict: Verdict)] = []
  ) {
    gist = Gist(observation, judgement)
    self.file = file
    self.observation = observation
    self.judgement = judgement
    self.verdicts = verdicts
  }

  /// Another connection of the same case.
  init(like model: ConnectionRecord, _ occurrence: Occurrence, steps: [Step]) {
    var observation = model.observation
    observation.take(occurrence, steps: steps)
    var judgement = model.judgement
    judgement.setFrames(from: observation)
    gist = Gist(observation, judgement)
    file = model.file
    verdicts = model.verdicts
    self.observation = consume observation
    self.judgement = consume judgement
  }

  package var verdict: Verdict { gist.verdict }
}

extension ConnectionRecord {
  /// Whether the OS made the connection for itself, and it is not what the user asked about.
  package var isSystem: Bool {
    judgement.isOwnRequest
      || !judgement.isManagementAssumed && observation.owner.map(SystemProcess.isSystem) == true
  }

  package var failure: FailedHandshake? { FailedHandshake(observation, judged: judgement) }

  /// The client gave up before anything could be judged, so it says nothing about its host.
  package var isLostRace: Bool { gist.isLostRace }

  /// The ordinary result for TLS 1.3: nothing to say but that the certificate was not seen.
  package var isOnlyEncrypted: Bool {
    verdict == .undetermined
      && judgement.findings.allSatisfy { $0.status == .note || $0.isEncryptedCertificate }
  }
}
