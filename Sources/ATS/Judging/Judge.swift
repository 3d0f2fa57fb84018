import Evidence
import PropertyList

/// Judges observations under one app's settings on one OS. It is pure: the same observation
/// always gets the same judgement.
package struct Judge: Sendable {
  package typealias Result = (rule: Rule, outcome: Rule.Outcome)

  package var settings: Settings
  package var profile: Profile
  package var app: Assumptions

  package init(
    settings: Settings = .none, profile: Profile = .newest,
    assuming app: Assumptions = Assumptions()
  ) {
    self.settings = settings
    self.profile = profile
    self.app = app
  }

  /// Step 18 of the decision procedure.
  package func judge(_ observation: Observation) -> Judgement {
    if let note = Notes.ownRequest(of: observation) {
      return Judgement(verdict: .exempt, findings: [note])
    }
    let trial = trial(of: observation)
    var findings: [Finding] = []
    trial.run { rule, outcome in
      guard outcome.isWorthSaying, let finding = trial.finding(for: outcome, of: rule) else {
        return
      }
      findings.append(finding)
    }
    var verdict: Verdict =
      findings.contains { $0.status == .fail }
      ? .fail : findings.contains { $0.status == .hidden } ? .undetermined : .pass

    if case .defaults = trial.policy.basis {
      // Nothing was waived.
    } else {
      let waived = trial.waivedRules(apartFrom: findings)
      findings += waived
      if case .localHost = trial.policy.basis, verdict != .fail {
        verdict = .exempt
      } else if verdict == .pass, !waived.isEmpty {
        verdict = waived.contains { $0.status == .excepted } ? .excepted : .exempt
      }
    }
    Notes.add(to: &findings, for: trial, verdict: verdict)
    if let message = trial.inference(behind: verdict, givenAPI: app.api) {
      findings.append(
        Finding(.note, rule: "inferred", summary: "partly inferred", message: message))
    }
    if verdict == .fail, let note = noteOnOtherAPIs(observation, app: trial.app) {
      findings.append(note)
    }
    return Judgement(verdict: verdict, findings: findings)
  }

  /// The outcome of each rule that ran. A rule whose evidence is hidden is left out.
  package func results(for observation: Observation) -> [Result] {
    var results: [Result] = []
    trial(of: observation).run { results.append(($0, $1)) }
    return results
  }

  package func policy(for observation: Observation) -> Policy { trial(of: observation).policy }

  package func trial(of observation: Observation) -> Trial {
    // An SDK from before ATS reads none of the dictionary, its pins included.
    var (settings, app) = (app.predatesATS ? .none : settings, app)
    if let owner = observation.owner {
      if app.api == .urlSession { app.api = SystemProcess.api(of: owner) }
      if profile >= .ios27, SystemProcess.managesDevice(owner) {
        (settings, app) = (Self.deviceManagement, Assumptions())
      }
    }
    return Trial(observation: observation, profile: profile, app: app, settings: settings)
  }

  /// From iOS 27 the system's own management traffic needs the NIAP package, whatever an app says.
  package static let deviceManagement: Settings = Settings(
    Node(.dictionary([Node.Member(Key.requiresNIAP.rawValue, Node(.string("FCP_v2.1")))])),
    fileName: "the system's policy")

  /// A capture does not show which API made a load, so say when that would change the verdict.
  private func noteOnOtherAPIs(_ observation: Observation, app: Assumptions) -> Finding? {
    guard app.api == .urlSession else { return nil }
    var candidates = [
      (Assumptions.API.web, settings.webContent, "a web view"),
      (.media, settings.media, "AVFoundation"),
    ]
    if observation.request?.agent == .appleMedia { candidates.reverse() }
    for case (let api, let key?, let caller) in candidates where key.value {
      var other = self
      other.app.api = api
      guard other.judge(observation).verdict != .fail else { continue }
      let isHinted = observation.request?.agent == (api == .web ? .webKit : .appleMedia)
      var note = Finding(
        .note, rule: "api", summary: "allowed if made by \(caller)",
        message:
          "If \(caller) made this load\(isHinted ? ", as its User-Agent suggests" : ""), \(key.key) (\(settings.location(key.line))) allows it: add --assume \(api.rawValue)."
      )
      note.line = key.line
      return note
    }
    return nil
  }
}
