import Evidence

extension Trial {
  private static let handshakeRules: [Rule] = Rule.all.filter(\.concernsHandshake)
  private static let certificateRules: [Rule] = Rule.all.filter {
    if case .certificate = $0.check { true } else { false }
  }

  /// Steps 8 to 17 of the decision procedure.
  package func run(_ report: (Rule, Rule.Outcome) -> Void) {
    if let request = observation.request {
      guard !request.isConnect else {
        return report(.tlsVersion, .hidden(HiddenEvidence.emptyTunnel))
      }
      for rule in Rule.all {
        if case .request(let check) = rule.check { report(rule, check(self)) }
      }
      return
    }
    guard let negotiation = observation.negotiation.value else {
      let (rule, outcome) = judgeWithoutServerHello()
      return report(rule, outcome)
    }
    let mayOverrideTrust = app.overridesTrust && !policy.isStrict
    for rule in Self.handshakeRules where profile >= rule.since {
      if case .handshake(let check) = rule.check { report(rule, check(self, negotiation)) }
    }
    if let chain = observation.chain.value, let leaf = chain.path.first, leaf.isReadable {
      for rule in Self.certificateRules where profile >= rule.since {
        guard case .certificate(let check) = rule.check else { continue }
        let outcome = check(self, chain, leaf)
        if mayOverrideTrust, case .failed(let violation) = outcome, violation.layer == .systemTrust
        {
          report(rule, .passed)
        } else {
          report(rule, outcome)
        }
      }
    } else {
      let obstacle = observation.chain.obstacle ?? .malformed
      report(.certificateTrust, .hidden(HiddenEvidence.certificate(obstacle, in: observation)))
    }
  }

  /// Step 10: a refusal convicts the server only when the hello was exactly what ATS would send.
  private func judgeWithoutServerHello() -> (Rule, Rule.Outcome) {
    let wasATSHello =
      observation.clientStack == .appleATS && policy.requiresForwardSecrecy
      && policy.effectiveMinimumVersion(on: profile, assuming: app) >= .tls12
    guard wasATSHello, let alert = observation.alert(from: .server),
      [.protocolVersion, .handshakeFailure, .insufficientSecurity].contains(alert)
    else { return (.tlsVersion, .hidden(HiddenEvidence.serverHello(in: observation))) }
    let isVersion = alert == .protocolVersion
    let violation = Violation(
      summary: isVersion ? "server refused TLS 1.2" : "server refused ATS's cipher suites",
      message: "The server answered ATS's hello with \(alert)."
        + (isVersion ? "" : " It gives no reason; the likeliest is a server without ECDHE."),
      layer: .ats, osStatus: ErrorCode.osStatus(forServerAlert: alert),
      relaxation: isVersion ? nil : .noForwardSecrecy,
      fix:
        "\((isVersion ? Rule.tlsVersion : .forwardSecrecy).fix) Confirm the cause with atscap probe.",
      confidence: .inferred, step: .fatalAlert)
    return (isVersion ? .tlsVersion : .cipherSuite, .failed(violation))
  }

  package func finding(for outcome: Rule.Outcome, of rule: Rule) -> Finding? {
    switch outcome {
    case .passed, .notApplicable: return nil
    case .noted(let message):
      return Finding(.note, rule: rule.id, summary: rule.title, message: message)
    case .hidden(var finding):
      finding.frame = finding.frame ?? frame(of: .serverHello)
      return finding
    case .failed(let violation):
      let miss = violation.relaxation.flatMap(nearMiss)
      let remedy = [violation.fix ?? rule.fix, advice(for: violation), miss?.message].compactMap {
        $0
      }
      var finding = Finding(
        .fail, rule: rule.id, summary: violation.summary,
        message: [violation.message, violation.confidence?.caveat].compactMap { $0 }.joined(
          separator: " "),
        remedy: remedy.joined(separator: " "))
      (finding.layer, finding.confidence) = (violation.layer, violation.confidence)
      (finding.errorCode, finding.osStatus) = errorCodes(for: violation)
      finding.frame = frame(of: violation.step)
      finding.line = violation.line ?? miss?.line
      return finding
    }
  }

  /// The rules that would fail under ATS's defaults, and what lets each through.
  package func waivedRules(apartFrom findings: [Finding]) -> [Finding] {
    let (ownPolicy, ownSettings) = (policy, settings)
    defer { (policy, settings) = (ownPolicy, ownSettings) }
    var seen = Set(findings.filter { $0.status == .fail }.map(\.rule))
    var waived: [Finding] = []
    var bare = app
    bare.predatesATS = false
    settings = .none
    let withoutPlist = Policy(for: observation.host, under: .none, on: profile, assuming: bare)
    for (status, baseline) in [(Finding.Status.excepted, withoutPlist), (.note, Policy())] {
      policy = baseline
      let basis = status == .excepted ? ownPolicy.basis : withoutPlist.basis
      run { rule, outcome in
        guard case .failed(let violation) = outcome, seen.insert(rule.id).inserted else { return }
        let (reason, line) = Self.reason(
          for: violation.relaxation, under: basis, in: ownSettings, on: profile)
        var finding = Finding(
          status, rule: rule.id, summary: violation.summary,
          message: "\(violation.message) \(reason)")
        if status == .excepted { finding.remedy = "\(rule.fix) Then the exception can go." }
        (finding.frame, finding.line) = (frame(of: violation.step), line)
        waived.append(finding)
      }
    }
    return waived
  }

  private static func reason(
    for relaxation: Relaxation?, under basis: Policy.Basis, in settings: Settings,
    on profile: Profile
  ) -> (String, line: Int?) {
    switch basis {
    case .defaults: return ("", nil)
    case .localHost: return ("ATS does not apply to local hosts on \(profile.name).", nil)
    case .oldSDK: return ("The app was linked against an SDK from before ATS.", nil)
    case .globalKey(let key):
      return ("\(key.key) (\(settings.location(key.line))) allows it.", key.line)
    case .entry(let entry) where entry.isBuiltIn:
      let caveat = profile < .ios13 ? " That entry is inferred from the source of iOS 13." : ""
      return ("Apple's built-in entry for \(entry.key) allows it.\(caveat)", nil)
    case .entry(let entry):
      let (key, keyLine): (String?, Int?) =
        switch relaxation {
        case .minimumVersion: (entry.minimumVersion?.key, entry.minimumVersion?.line)
        case .noForwardSecrecy where entry.forwardSecrecy?.value == false:
          (entry.forwardSecrecy?.key, entry.forwardSecrecy?.line)
        default: (entry.insecureHTTP?.key, entry.insecureHTTP?.line)
        }
      let line = keyLine ?? entry.line
      var reason = "The exception \"\(entry.key)\" (\(settings.location(line))) allows it."
      if let key, Key(rawValue: key) == nil {
        reason += " \(key) is reported to work, but no longer documented by Apple."
      }
      return (reason, line)
    }
  }

  private func errorCodes(for violation: Violation) -> (Int, Int?) {
    if violation.step == .request { return (-1022, nil) }
    guard violation.step == .certificate else { return (-1200, violation.osStatus) }
    let isPlainTrustFailure = violation.layer == .systemTrust && !policy.isStrict
    return isPlainTrustFailure
      ? (-1202, violation.osStatus ?? -9807) : (-1200, violation.osStatus ?? -9802)
  }

  private func frame(of kind: Step.Kind) -> Int? {
    (observation.firstStep(kind, from: kind == .request ? .client : .server)
      ?? observation.firstStep(.serverHello, from: .server) ?? observation.steps.first)?.moment
      .frame
  }
}
