import Evidence

extension Rule {
  package static let forwardSecrecy: Rule = Rule(
    id: "forward-secrecy", title: "Forward secrecy", since: .ios9,
    demand:
      "The key exchange is not ephemeral. ATS never offers such a suite, so the server refuses the app.",
    fix: "Enable ECDHE on the server.",
    relaxedBy:
      "NSExceptionRequiresForwardSecrecy = NO in the host's entry, for RSA suites with AES.",
    check: .handshake { trial, negotiation in
      guard let suite = negotiation.cipher else { return .notApplicable }
      guard trial.policy.requiresForwardSecrecy, !suite.isTLS13, suite.keyExchange == .fixed else {
        return .passed
      }
      return .failed(
        Violation(
          summary: "no forward secrecy",
          message: "The server chose \(suite), which has no forward secrecy.",
          layer: .ats, osStatus: -9824,
          relaxation: SuiteSet(suite, on: trial.profile) == nil ? nil : .noForwardSecrecy))
    })
}
