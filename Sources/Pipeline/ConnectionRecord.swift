import ATS
import Evidence

/// One judged connection.
package final class ConnectionRecord: Sendable {
  package let file: String
  package let observation: Observation
  package let judgement: Judgement
  /// Under `--os all`, oldest first.
  package let verdicts: [(profile: Profile, verdict: Verdict)]

  package init(
    file: String, observation: Observation, judgement: Judgement,
    verdicts: [(profile: Profile, verdict: Verdict)] = []
  ) {
    self.file = file
    self.observation = observation
    self.judgement = judgement
    self.verdicts = verdicts
  }

  /// Another connection of the same case.
  init(like model: ConnectionRecord, _ occurrence: Occurrence, moments: ArraySlice<Moment>) {
    var observation = model.observation
    observation.take(occurrence, moments: moments)
    var judgement = model.judgement
    judgement.setFrames(from: observation)
    file = model.file
    verdicts = model.verdicts
    self.observation = consume observation
    self.judgement = consume judgement
  }

  package var verdict: Verdict { judgement.verdict }
}

extension ConnectionRecord {
  /// Whether the OS made the connection for itself, and not for an app.
  package var isSystem: Bool {
    judgement.isOwnRequest || observation.owner.map(SystemProcess.isSystem) == true
  }

  package var failure: FailedHandshake? { FailedHandshake(observation, judged: judgement) }

  /// The client gave up before anything could be judged, so it says nothing about its host.
  package var isLostRace: Bool { observation.isAbandoned && verdict == .undetermined }

  /// The ordinary result for TLS 1.3: nothing to say but that the certificate was not seen.
  package var isOnlyEncrypted: Bool {
    verdict == .undetermined
      && judgement.findings.allSatisfy { $0.status == .note || $0.isEncryptedCertificate }
  }
}
