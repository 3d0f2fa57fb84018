import ATS
import Evidence
import Platform
import Probe
import Text
import Wire

/// The whole examination of a server that `atscap probe` makes.
package struct ServerProbe: Sendable {
  static let expiryWarningDays: Int = 30

  package var scansSuites: Bool = true
  package var triesEverySetting: Bool = false
  private let prober: Prober
  private let jury: Jury

  package init(prober: Prober, jury: Jury) {
    self.prober = prober
    self.jury = jury
  }

  /// Results keep the order of `targets`; `finished` gets each as it arrives.
  package func run(_ targets: [Target], finished: (ProbeResult) -> Void = { _ in }) -> [ProbeResult]
  {
    targets.parallelMap(
      threadLimit: Prober.hostLimit, { $0.isCleartext ? examine(cleartext: $0) : examine($0) },
      finished: finished)
  }

  private func examine(_ target: Target) -> ProbeResult {
    let interview = Interview(of: target, by: prober)
    let diagnosis = Diagnosis(interview, under: jury.judge)
    var result = ProbeResult(host: target.name, port: target.port, judgement: diagnosis.judgement)
    result.failure = diagnosis.failure?.cause
    result.verdicts = jury.panel.map {
      ($0.profile, Diagnosis(interview, under: $0).judgement.verdict)
    }
    guard let witness = diagnosis.witness else { return result }
    result.server = witness.server
    result.negotiation = witness.observation.negotiation.value
    result.chain = witness.observation.chain.value
    result.exception = diagnosis.leastException()
    result.judgement.findings += notes(on: witness, result: result, interview: interview)
    if triesEverySetting { result.trials = diagnosis.trials() }
    if scansSuites {
      let scanner = SuiteScanner(
        dialer: prober.dialer, target: interview.target, deadline: interview.deadline)
      result.scan = scanner.scan(for: jury.judge.profile)
    }
    return result
  }

  /// ATS decides on cleartext before any packet is sent, so only the https side is contacted.
  private func examine(cleartext target: Target) -> ProbeResult {
    var secure = target
    (secure.isCleartext, secure.port) = (false, 443)
    var result = examine(secure)
    let https = result.judgement
    var load = Observation(kind: .http)
    (load.host, load.request) = (target.host, CleartextRequest())
    result.judgement = jury.judge.judge(load)
    result.verdicts = jury.panel.map { ($0.profile, $0.judge(load).verdict) }
    (result.port, result.https, result.failure, result.exception) = (target.port, https, nil, nil)
    let insecure = Variant([.insecure], for: target.host, under: jury.judge)
    let verdict = insecure.judge.judge(load).verdict
    if result.verdict == .fail, verdict != .fail, let entry = insecure.entry {
      result.exception = ProbeResult.Exception(
        entry: entry, verdict: verdict, needsLegacyTLS: false)
    }
    let reasons = https.findings.filter { $0.status == (https.verdict == .fail ? .fail : .hidden) }
    let outcome =
      switch https.verdict {
      case .pass, .exempt: "passes: change the URL"
      case .excepted: "is allowed by an exception"
      case .fail: "would be blocked too: " + reasons.map(\.summary).joined(separator: "; ")
      case .undetermined: "is undetermined: " + reasons.map(\.summary).joined(separator: "; ")
      }
    result.judgement.findings.append(
      note("https", "https: \(https.verdict.rawValue)", "Over https the same host \(outcome)."))
    return result
  }

  private func notes(on witness: Answer, result: ProbeResult, interview: Interview) -> [Finding] {
    var notes: [Finding] = []
    let policy = jury.judge.policy(for: witness.observation)
    if let leaf = result.chain?.path.first, leaf.isReadable {
      let left = leaf.notAfter.seconds - witness.observation.opened.time.seconds
      if (0...Self.expiryWarningDays * Timestamp.secondsPerDay).contains(left) {
        let days = counted(left / Timestamp.secondsPerDay, "day")
        notes.append(
          note(
            "expires-soon", "certificate expires in \(days)",
            "The server's certificate expires in \(days), on \(leaf.notAfter.date)."))
      }
    }
    if let download = witness.download, result.chain?.trust != .unknown(.issuerMissing) {
      notes.append(
        note(
          "issuer-fetched", "issuer not sent",
          "The server leaves out an issuer, which was fetched from \(download.url). Apple's client does the same, but other clients fail."
        ))
    }
    if witness.observation.firstStep(.certificateRequest, from: .server) != nil {
      notes.append(
        note(
          "client-certificate", "client certificate requested",
          "The server asks for a client certificate. ATS does not mind, but the app may need one."))
    }
    if case .localHost = policy.basis {
      notes.append(
        note(
          "local-host", "local host",
          "ATS does not apply to this host on \(jury.judge.profile.name). To judge the server under a public name, give that name and --connect."
        ))
    }
    if let entry = policy.entry, !entry.isBuiltIn {
      notes += note(on: entry, result: result, interview: interview).map { [$0] } ?? []
    }
    return notes
  }

  private func note(on entry: Entry, result: ProbeResult, interview: Interview) -> Finding? {
    let name = "the exception \"\(entry.key)\" (\(jury.judge.settings.location(entry.line)))"
    if result.exception != nil {
      return note(
        "exception", "replaces an exception",
        "The least exception takes the place of \(name) for this host: keep the keys that other loads need."
      )
    }
    // A server may prefer a weak suite that the exception offers, yet accept a strong one.
    let bare = Variant([], for: interview.target.host, under: jury.judge)
    guard result.verdict == .excepted else { return nil }
    let answer = interview.answer(to: bare.hello(for: interview.target.host))
    guard answer.outcome == .accepted, bare.judge.judge(answer.observation).verdict == .pass else {
      return nil
    }
    return note("exception", "exception not needed", "The server also passes without \(name).")
  }

  private func note(_ topic: String, _ summary: String, _ message: String) -> Finding {
    Finding(.note, rule: topic, summary: summary, message: message)
  }
}
