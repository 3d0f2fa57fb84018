import Evidence
import Text
import Wire

extension Rule {
  package static let certificateTransparency: Rule = Rule(
    id: "cert-transparency", title: "Certificate Transparency", since: .ios10,
    demand: """
      A certificate from a public CA has too few signed certificate timestamps: 2 embedded ones for \
      up to 180 days' validity and otherwise 3, or 2 with one sent by TLS or OCSP. iOS 10 and 11 ask \
      only under NSRequiresCertificateTransparency. They are counted, not verified.
      """,
    fix: "Have the CA reissue the certificate with enough signed certificate timestamps.",
    relaxedBy: onlyCode,
    check: .certificate { trial, chain, leaf in
      let isRequired =
        trial.profile < .ios12
        ? trial.policy.requiresTransparency
        : chain.trust == .trusted(.system)
          && leaf.notBefore >= Timestamp(year: 2018, month: 10, day: 16)
          && leaf.notBefore <= trial.observation.certificateTime
          && trial.observation.certificateTime <= leaf.notAfter
      guard isRequired, let negotiation = trial.observation.negotiation.value else {
        return .notApplicable
      }
      let isShort =
        leaf.notBefore < Timestamp(year: 2021, month: 4, day: 21)
        ? leaf.lifetimeSeconds < days(456) : leaf.lifetimeSeconds <= days(180)
      let (embedded, external, needed) = (
        leaf.embeddedSCTCount, negotiation.externalSCTCount, isShort ? 2 : 3
      )
      guard embedded < needed, external == 0 || embedded + external < 2 else { return .passed }
      let shortfall =
        "The certificate embeds \(counted(embedded, "signed certificate timestamp")) of the \(needed) it needs"
      guard negotiation.externalSCTsAreKnown else {
        return .hidden(
          Finding(
            .hidden, rule: "cert-transparency", summary: "Certificate Transparency not shown",
            message: shortfall
              + ", and the capture does not show whether the server sends more when asked.",
            remedy: "Add --probe to ask the server as Apple's client would."))
      }
      var violation = Violation.ofSystemTrust(
        "too few certificate timestamps", shortfall + ", and the server sent \(external) more.")
      if trial.profile < .ios12 {
        violation.line = trial.policy.entry?.certificateTransparency?.line
      }
      return .failed(violation)
    })
}
