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
    relaxedBy: onlyCode, keys: [.requiresCertificateTransparency],
    errorCodes: ErrorCode.ofSystemTrust,
    dependsOnRoot: true,
    check: .certificate { context, chain, leaf in
      let isRequired =
        if context.profile < .ios12 {
          context.policy.requiresTransparency
        } else {
          chain.trust == .trusted(.system)
            && leaf.notBefore >= Timestamp(year: 2018, month: 10, day: 16)
            && leaf.notBefore <= context.facts.time && context.facts.time <= leaf.notAfter
        }
      guard isRequired, let negotiation = context.facts.negotiation.value else {
        return .notApplicable
      }
      let isShort =
        leaf.notBefore < Timestamp(year: 2021, month: 4, day: 21)
        ? leaf.lifetimeSeconds < days(456) : leaf.lifetimeSeconds <= days(180)
      let embedded = leaf.embeddedSCTCount
      let external = negotiation.externalSCTCount
      let needed = isShort ? 2 : 3
      guard embedded < needed, external == 0 || embedded + external < 2 else { return .passed }
      guard negotiation.externalSCTsAreKnown else {
        return .hidden(Shortfall(embedded: embedded, needed: needed, external: nil))
      }
      var violation = Violation.ofSystemTrust(
        Shortfall(embedded: embedded, needed: needed, external: external))
      if context.profile < .ios12 {
        violation.line = context.policy.entry?.certificateTransparency?.line
      }
      return .failed(violation)
    })
}

private struct Shortfall: Reason {
  let embedded: Int
  let needed: Int
  /// Nil when the client did not ask the server for more.
  let external: Int?

  var words: Words {
    let shortfall =
      "The certificate embeds \(counted(embedded, "signed certificate timestamp")) of the \(needed) it needs"
    guard let external else {
      return Words(
        "Certificate Transparency not shown",
        "\(shortfall), and the capture does not show whether the server sends more when asked.",
        remedy: "Add \(.probe) to ask the server as Apple's client would.")
    }
    return Words(
      "too few certificate timestamps", "\(shortfall), and the server sent \(external) more.")
  }
}
