import ATS
import Evidence

extension ServerSession {
  /// Sends the app's own hello and, if that is refused, ever wider ones. What the first that gets
  /// through negotiates is what the app's lacked. `relaxed` holds Apple's own wider hellos.
  package func examine(
    with own: HelloTemplate, on profile: Profile, orElse relaxed: @autoclosure () -> [HelloTemplate]
  ) -> (handshake: Answer?, facts: Facts) {
    let first = answer(to: own)
    var probe = ProbeFacts()
    var handshake: Answer?
    switch first.outcome {
    case .accepted: handshake = first
    case .failed(let failure): probe.failure = failure
    case .refused:
      var demandedGroup: NamedGroup?
      for hello in Self.widening(own, through: relaxed(), on: profile) where handshake == nil {
        let answer = answer(to: hello)
        if answer.outcome == .accepted { handshake = answer }
        demandedGroup = demandedGroup ?? answer.choice?.group
      }
      probe.refusal = ProbeFacts.Refusal(
        alert: first.alert, version: own.highestVersion,
        missingGroup: demandedGroup.flatMap { own.groups.contains($0) ? nil : $0 })
    }
    probe.download = handshake?.download
    var facts = Facts(handshake?.observation ?? Observation(kind: .tls))
    facts.host = target.host
    facts.probe = probe
    return (handshake, facts)
  }

  private static func widening(
    _ own: HelloTemplate, through relaxed: [HelloTemplate], on profile: Profile
  ) -> [HelloTemplate] {
    let versions = HelloTemplate.versions(on: profile)
    let older = SuiteScanner.candidates(for: .tls12)
    let modern = SuiteScanner.candidates(for: .tls13)
    return relaxed + [
      HelloTemplate(versions: versions, suites: own.suites),
      HelloTemplate(versions: versions, suites: relaxed.last?.suites ?? []),
      HelloTemplate(versions: [.tls12, .tls11, .tls10], suites: older),
      HelloTemplate(versions: [.tls13], suites: modern.filter(\.isTLS13)),
      HelloTemplate(versions: [.ssl3], suites: older),
    ]
  }
}
