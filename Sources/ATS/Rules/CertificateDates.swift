import Evidence
import Wire

extension Rule {
  package static let certificateExpired: Rule = Rule(
    id: "cert-expired", title: "Certificate dates", since: .ios9,
    demand:
      "A certificate in the path had expired, or was not yet valid, at the time of the connection.",
    fix: "Renew the certificate.", relaxedBy: onlyCode,
    check: .certificate { trial, chain, _ in
      let time = trial.observation.certificateTime
      guard time.isPlausible else { return .hidden(noClock) }
      for index in chain.path.indices where chain.path[index].isReadable {
        let (notBefore, notAfter) = (chain.path[index].notBefore, chain.path[index].notAfter)
        guard time < notBefore || time.seconds > notAfter.seconds else { continue }
        let fact =
          time < notBefore ? "was not valid until \(notBefore.date)" : "expired on \(notAfter.date)"
        return .failed(
          .ofSystemTrust(
            time < notBefore ? "certificate not yet valid" : "certificate expired",
            "\(chain.describe(index)) \(fact); the connection was on \(time.date)."))
      }
      return .passed
    })

  package static let certificateLifetime: Rule = Rule(
    id: "cert-lifetime", title: "Certificate lifetime", since: .ios13,
    demand: """
      The leaf is valid for more than 825 days or, from iOS 14 and under a public root, more than \
      398. Certificates issued before each limit began, and a lone self-signed one, are spared.
      """,
    fix: "Reissue the certificate with a shorter validity.", relaxedBy: onlyCode,
    check: .certificate { trial, chain, leaf in
      guard !chain.isLoneLeaf else { return .notApplicable }
      let lifetime = leaf.lifetimeSeconds
      guard lifetime > days(47) else { return .passed }
      func issued(since year: Int, _ month: Int, _ day: Int = 1) -> Bool {
        leaf.notBefore >= Timestamp(year: year, month: month, day: day)
      }
      func excess(_ limit: Int) -> String {
        "The certificate is valid for \((lifetime + days(1) - 1) / days(1)) days, over the limit of \(limit)"
      }
      if trial.profile >= .ios14, chain.isPublic, issued(since: 2020, 9), lifetime > days(398) {
        return .failed(
          .ofSystemTrust("certificate valid too long", excess(398) + " for public CAs."))
      }
      if lifetime > days(825) + 3600,
        chain.isPublic ? issued(since: 2018, 3) : issued(since: 2019, 7)
      {
        return .failed(.ofSystemTrust("certificate valid too long", excess(825) + "."))
      }
      guard chain.trust == .trusted(.system), issued(since: 2026, 3, 15) else { return .passed }
      let limit = issued(since: 2029, 3, 15) ? 47 : issued(since: 2027, 3, 15) ? 100 : 200
      guard lifetime > days(limit) else { return .passed }
      return .noted(
        excess(limit)
          + " that public CAs must keep to. Apple's published client does not enforce it.")
    })

  private static let noClock: Finding = Finding(
    .hidden, rule: "cert-expired", summary: "capture has no usable timestamps",
    message: "The capture has no usable timestamps, so the certificate's dates cannot be judged.",
    remedy: "Set the time with editcap -t, or add --probe to check the server's present chain.")
}
