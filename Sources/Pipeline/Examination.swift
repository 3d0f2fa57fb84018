import ATS
import Evidence

/// What a connection's own page says besides its findings.
package struct Examination {
  /// Every rule that bears on this kind of connection.
  package var rules: [RuleResult]
  /// The client's suites, and whether ATS accepts each for this host.
  package var offeredSuites: [(suite: CipherSuite, isAccepted: Bool)]
}

extension JudgeSet {
  package func examine(_ record: ConnectionRecord) -> Examination {
    let judge = judge(for: record.observation)
    let demands = judge.context(for: Facts(record.observation)).policy
    let suites = (record.observation.offer?.suites ?? []).filter { !$0.isSignal }
    return Examination(
      rules: judge.results(for: record.observation, judged: record.judgement),
      offeredSuites: suites.map { ($0, demands.accepts($0, on: judge.profile)) })
  }
}
