import Evidence

extension Rule {
  package static let cleartextHTTP: Rule = Rule(
    id: "cleartext-http", title: "Cleartext HTTP", since: .ios9,
    demand: "The load is http:// or ws://, on any port. ATS blocks it before any packet is sent.",
    fix: "Use https.", relaxedBy: "NSExceptionAllowsInsecureHTTPLoads = YES in the host's entry.",
    check: .request { trial in
      guard !trial.policy.allowsCleartext else { return .passed }
      return .failed(
        Violation(
          summary: "cleartext HTTP", message: "The request was sent as cleartext HTTP.",
          layer: .ats,
          relaxation: .insecureHTTP, step: .request))
    })
}
