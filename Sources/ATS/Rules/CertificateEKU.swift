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
    errorCodes: ErrorCode.ofSystemTrust,
    dependsOnRoot: true,
    check: .certificate { context, chain, leaf in
      guard leaf.extendedKeyUsages?.contains(.serverAuth) != true else { return .passed }
      let isRuledOut = leaf.extendedKeyUsages.map { !$0.contains(.any) } ?? false
      if isRuledOut || context.profile >= .ios13 && chain.isPublic {
        return .failed(.ofSystemTrust(Fault.notForServers))
      }
      let isRecent = leaf.notBefore >= Timestamp(year: 2019, month: 7, day: 1)
      return context.profile >= .ios13 && isRecent ? .noted(Fault.sparedUnderUsersRoot) : .passed
    })
}

private enum Fault: Reason {
  case notForServers, sparedUnderUsersRoot

  var words: Words {
    switch self {
    case .notForServers:
      Words(
        "certificate not for servers",
        "The certificate's extended key usage does not name serverAuth.")
    case .sparedUnderUsersRoot:
      Words(
        Rule.certificateEKU.title,
        "The certificate does not name serverAuth. Apple documents that as required, though its code spares user-installed roots."
      )
    }
  }
}
