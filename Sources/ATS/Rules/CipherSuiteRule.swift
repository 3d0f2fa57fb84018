import Evidence

extension Rule {
  package static let cipherSuite: Rule = Rule(
    id: "cipher-suite", title: "Cipher suite and curve", since: .ios9,
    demand: """
      The suite is none that the OS offers under ATS, such as one with DHE, CCM, RC4 or 3DES. Or, \
      before TLS 1.3, the curve is not P-256, P-384, P-521 or x25519.
      """,
    fix: "Enable ECDHE with AES-GCM and P-256 or x25519 on the server.",
    relaxedBy: """
      For 3DES, from iOS 18: NSExceptionAllowsInsecureHTTPLoads = YES with \
      NSExceptionRequiresForwardSecrecy = NO. No key enables DHE, CCM or anything else.
      """,
    check: .handshake { trial, negotiation in
      guard let suite = negotiation.cipher else { return .notApplicable }
      let isChaCha = suite == 0xCCA8 || suite == 0xCCA9
      if negotiation.version == .tls13 && trial.profile < .ios12
        || isChaCha && trial.profile < .ios11
      {
        let subject = isChaCha ? "ChaCha20" : "TLS 1.3"
        return .hidden(
          Finding(
            .hidden, rule: "cipher-suite", summary: "newer than \(trial.profile.name)",
            message:
              "\(trial.profile.name) has no \(subject), so it would have negotiated something else.",
            remedy: "Ask the server with atscap probe --os \(trial.profile.id)."))
      }
      if let violation = violation(by: suite, in: trial) { return .failed(violation) }
      guard negotiation.version < .tls13, let group = negotiation.group else {
        let isCurveUnseen = negotiation.version < .tls13 && suite.keyExchange == .ephemeralCurve
        return isCurveUnseen && trial.observation.chain.value != nil
          ? .hidden(unseenCurve) : .passed
      }
      guard !offeredCurves.contains(group) else { return .passed }
      return .failed(
        Violation(
          summary: "unsupported curve \(group)",
          message: "The server chose \(group), which Apple's client never offers.",
          layer: .tlsStack,
          osStatus: -9824, confidence: .reported, step: .serverKeyExchange))
    })

  private static let offeredCurves: [NamedGroup] = [.secp256r1, .secp384r1, .secp521r1, .x25519]

  private static let unseenCurve: Finding = Finding(
    .hidden, rule: "cipher-suite", summary: "curve not captured",
    message: "The ServerKeyExchange, which names the curve, is not in the capture.",
    remedy: "Record the connection again, or ask the server with atscap probe.")

  private static func violation(by suite: CipherSuite, in trial: Trial) -> Violation? {
    let set = SuiteSet(suite, on: trial.profile)
    guard !trial.policy.accepts(suite, on: trial.profile),
      set != .staticRSA || trial.policy.requiresNIAP
    else { return nil }
    var violation = Violation(
      summary: "unsupported cipher suite", message: "The server chose \(suite), which ",
      layer: .ats, osStatus: -9824)
    if set == nil {
      violation.layer = .tlsStack
      violation.message += "\(trial.profile.name) never offers."
      // Only recorded hellos show that RC4 went.
      if SuiteSet(suite, on: .ios9) == .legacy { violation.confidence = .reported }
    } else if trial.policy.requiresNIAP {
      violation.message += "the NIAP package excludes."
      (violation.relaxation, violation.line) = (.noNIAP, trial.niapLine)
    } else {
      violation.message += "ATS does not offer."
      violation.relaxation = .legacySuites
    }
    return violation
  }
}
