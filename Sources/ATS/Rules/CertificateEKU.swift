import Evidence
import Wire

extension Rule {
  package static let certificateEKU: Rule = Rule(
    id: "cert-eku", title: "Certificate purpose", since: .ios9,
    demand: """
      The leaf's extended key usage rules out server authentication or, from iOS 13 and under a \
      public root, does not name it.
      """,
    fix: "Reissue the certificate with the serverAuth extended key usage.", relaxedBy: onlyCode,
    check: .certificate { trial, chain, leaf in
      guard leaf.extendedKeyUsages?.contains(.serverAuth) != true else { return .passed }
      let isRuledOut = leaf.extendedKeyUsages.map { !$0.contains(.any) } ?? false
      if isRuledOut || trial.profile >= .ios13 && chain.isPublic {
        return .failed(
          .ofSystemTrust(
            "certificate not for servers",
            "The certificate's extended key usage does not name serverAuth."))
      }
      guard trial.profile >= .ios13, leaf.notBefore >= Timestamp(year: 2019, month: 7, day: 1)
      else { return .passed }
      return .noted(
        "The certificate does not name serverAuth. Apple documents that as required, though its code spares user-installed roots."
      )
    })
}
