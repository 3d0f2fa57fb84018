import ATS
import Evidence
import Probe
import Text

/// Finds out whether an app could connect to a server and, if not, why.
struct Diagnosis {
  let interview: Interview
  let judge: Judge

  private(set) var judgement: Judgement = Judgement(verdict: .undetermined, findings: [])
  /// The handshake that the judgement rests on: the app's own, or else the nearest that got through.
  private(set) var witness: Answer?
  /// Why there is no verdict on the server at all.
  private(set) var failure: ProbeFailure?

  private static let handshakeRules: Set<String> = Set(
    Rule.all.filter(\.concernsHandshake).map(\.id))

  init(_ interview: Interview, under judge: Judge) {
    self.interview = interview
    self.judge = judge
    let answer = interview.answer(to: ownHello)
    switch answer.outcome {
    case .accepted: (witness, judgement) = (answer, Self.judge(answer, under: judge))
    case .refused: explain(answer)
    case .failed(let failure): giveUp(failure)
    }
  }

  /// The first relaxation whose own hello gets through and passes when judged again.
  func leastException() -> ProbeResult.Exception? {
    guard judgement.verdict == .fail, witness != nil else { return nil }
    for variant in relaxations {
      let answer = interview.answer(to: variant.hello(for: host))
      guard answer.observation.chain.value != nil else { continue }
      let verdict = variant.judge.judge(answer.observation).verdict
      guard verdict != .fail else { continue }
      let needsCode = judge.profile >= .ios26 && variant.judge.app != judge.app
      return variant.entry.map {
        ProbeResult.Exception(entry: $0, verdict: verdict, needsLegacyTLS: needsCode)
      }
    }
    return nil
  }

  /// What the server does under each setting, as `nscurl --ats-diagnostics` lists it.
  func trials() -> [ProbeResult.Trial] {
    var variants = [Variant(name: judge.settings.node == nil ? "Defaults" : "As set", judge: judge)]
    if judge.profile >= .ios13 {
      variants.append(Variant([.minimum(.tls13)], for: host, under: judge))
    }
    return (variants + relaxations).map { variant in
      let answer = interview.answer(to: variant.hello(for: host))
      let (verdict, detail): (Verdict, String)
      switch answer.outcome {
      case .failed(let failure): (verdict, detail) = (.undetermined, failure.summary)
      case .refused:
        verdict = answer.isPlainRefusal ? .fail : .undetermined
        detail = "refused" + (answer.alert.map { " (alert \($0.rawValue))" } ?? "")
      case .accepted:
        let judgement = variant.judge.judge(answer.observation)
        let rules = judgement.rules(judgement.verdict == .fail ? .fail : .hidden)
        verdict = judgement.verdict
        detail = rules.isEmpty ? answer.choice?.version.name ?? "" : rules.joined(separator: ", ")
      }
      return ProbeResult.Trial(settings: variant.name, verdict: verdict, detail: detail)
    }
  }

  /// Judges an accepted hello's answer, without the advice that suits only a capture.
  static func judge(_ answer: Answer, under judge: Judge) -> Judgement {
    var judgement = judge.judge(answer.observation)
    for index in judgement.findings.indices {
      judgement.findings[index].frame = nil
      let finding = judgement.findings[index]
      guard finding.status == .hidden else { continue }
      if finding.rule == "cert-trust", let download = answer.download,
        answer.observation.chain.value?.trust == .unknown(.issuerMissing)
      {
        judgement.findings[index].message += " Here \(download.shortfall)."
        judgement.findings[index].remedy = "Have the server send its whole chain."
      } else if ["probe", "atscap show"].contains(where: (finding.remedy ?? "").includes) {
        judgement.findings[index].remedy = nil
      }
    }
    return judgement
  }

  private var host: Host { interview.target.host }
  private var ownHello: HelloTemplate { Variant(name: "", judge: judge).hello(for: host) }
  private var relaxations: [Variant] { Variant.relaxations(of: judge, for: host) }

  /// Ever wider hellos. What the first that gets through negotiates is what the app's one lacked.
  private var widerHellos: [HelloTemplate] {
    let apple = relaxations.map { $0.hello(for: host) }
    let versions = HelloTemplate.versions(on: judge.profile)
    let older = SuiteScanner.candidates(for: .tls12)
    let modern = SuiteScanner.candidates(for: .tls13)
    return apple + [
      HelloTemplate(versions: versions, suites: ownHello.suites),
      HelloTemplate(versions: versions, suites: apple.last?.suites ?? []),
      HelloTemplate(versions: [.tls12, .tls11, .tls10], suites: older),
      HelloTemplate(versions: [.tls13], suites: modern.filter(\.isTLS13)),
      HelloTemplate(versions: [.ssl3], suites: older),
    ]
  }

  private mutating func explain(_ refusal: Answer) {
    var demandedGroup: NamedGroup?
    for hello in widerHellos where witness == nil {
      let answer = interview.answer(to: hello)
      if answer.outcome == .accepted { witness = answer }
      demandedGroup = demandedGroup ?? answer.choice?.group
    }
    if let witness { judgement = Self.judge(witness, under: judge) }
    let failed = judgement.rules(.fail)
    let leafKey = witness?.observation.chain.value?.path.first?.key ?? .rsa
    if failed.contains(where: Self.handshakeRules.contains)
      || failed.contains("cert-key-size") && ![.rsa, .ec].contains(leafKey)
    {
      return
    }
    let cause = "the server refused \(judge.profile.name)'s hello \(refusal.manner)"
    let isTooNew = witness?.choice.map { $0.version > ownHello.highestVersion } ?? false
    guard refusal.isPlainRefusal || isTooNew else {
      let rest = witness == nil ? "and every other one" : "but accepted one that ATS would too"
      return giveUp(
        ProbeFailure(
          "refused by the server", "\(cause), \(rest)",
          remedy: "Check that it serves this name, and does not filter clients."))
    }
    judgement.verdict = .fail
    judgement.findings.removeAll { $0.status == .hidden && $0.rule == "cipher-suite" }
    judgement.findings.insert(
      finding(for: refusal, cause: cause, isTooNew: isTooNew, group: demandedGroup), at: 0)
  }

  /// For a refusal that no rule accounts for.
  private func finding(for refusal: Answer, cause: String, isTooNew: Bool, group: NamedGroup?)
    -> Finding
  {
    let leaf = witness?.observation.chain.value?.path.first
    let (reason, fix): (String, String)
    if isTooNew {
      (reason, fix) = ("It needs TLS 1.3, which that OS lacks.", "Enable TLS 1.2 on the server.")
    } else if let group, !ownHello.groups.contains(group) {
      reason = "It needs the group \(group), which this hello lacks."
      fix = "Enable P-256 on the server."
    } else if leaf?.key == .ec, leaf?.bits == 521 {
      reason = "Its P-521 key needs ECDSA with SHA-512, which Apple reportedly does not offer."
      fix = "Reissue the certificate with a P-256, P-384 or RSA key."
    } else if let suite = witness?.choice?.cipher {
      reason =
        "It chose \(suite) from a wider hello, with more suites, groups and signature schemes."
      fix = "Enable ECDHE with AES-GCM, P-256 and SHA-256 signatures on the server."
    } else {
      reason = "No other hello got through either, so no exception helps."
      fix = "Check that the server has a certificate for this name."
    }
    let isVersion = isTooNew || witness == nil && refusal.alert == .protocolVersion
    var finding = Finding(
      .fail, rule: isVersion ? "tls-version" : "cipher-suite", summary: "refused by the server",
      message: "\(cause.capitalizingFirst). \(reason)", remedy: fix)
    (finding.layer, finding.errorCode) = (.tlsStack, -1200)
    finding.osStatus = refusal.alert.flatMap(ErrorCode.osStatus(forServerAlert:))
    return finding
  }

  private mutating func giveUp(_ failure: ProbeFailure) {
    // A certificate that fails does so whatever kept the app's own hello out.
    guard judgement.verdict != .fail else { return }
    self.failure = failure
    let finding = Finding(
      .hidden, rule: "tls-version", summary: failure.summary,
      message: failure.cause.capitalizingFirst + ".", remedy: failure.remedy)
    judgement = Judgement(verdict: .undetermined, findings: [finding])
  }
}

extension Answer {
  /// Whether the server said that it shares no version or suite with the hello.
  fileprivate var isPlainRefusal: Bool {
    [.handshakeFailure, .protocolVersion, .insufficientSecurity].contains(alert)
  }
}
