import ATS
import Evidence

/// What recordings show of each host, gathered for comparing with a baseline.
package struct Survey {
  /// The first connection that showed something.
  package struct Place: Sendable {
    package var capture: String
    package var frame: Int?
    /// The file that a finding's line is in.
    package var plist: String?
  }

  struct Facts {
    var place: Place
    var connectionCount: Int = 0
    /// For each rule, its first failure or else its first exception.
    var findings: [String: (finding: Finding, place: Place)] = [:]
    /// A bit for each rule of `Rule.all` whose evidence some connection showed.
    var decidedRules: UInt64 = 0
    var version: (value: ProtocolVersion, place: Place)?
    var forwardSecrecy: (isPresent: Bool, place: Place)?
    /// Why the first undetermined connection is so.
    var doubt: (finding: Finding, place: Place)?

    func hasDecided(_ rule: String) -> Bool {
      Rule.all.firstIndex { $0.id == rule }.map { decidedRules >> $0 & 1 == 1 } ?? false
    }
  }

  /// Whether there were more hosts than a baseline can hold. Then the survey is not whole.
  package private(set) var hasOverflowed: Bool = false
  private(set) var hosts: [Baseline.Key: Facts] = [:]

  package init() {}

  package mutating func add(
    _ observation: Observation, judgement: Judgement, capture: String, plist: String?
  ) {
    let key = Baseline.Key(observation)
    guard hosts.count < Baseline.hostLimit || hosts[key] != nil else {
      hasOverflowed = true
      return
    }
    let frame = observation.firstStep(.serverHello, from: .server)?.moment ?? observation.opened
    let place = Place(capture: capture, frame: frame.frame, plist: plist)
    hosts[key, default: Facts(place: place)].add(observation, judgement: judgement, at: place)
  }
}

extension Survey.Facts {
  fileprivate mutating func add(
    _ observation: Observation, judgement: Judgement, at place: Survey.Place
  ) {
    connectionCount += 1
    for finding in judgement.findings {
      let known = findings[finding.rule]?.finding.status
      if finding.status == .fail && known != .fail || finding.status == .excepted && known == nil {
        findings[finding.rule] = (finding, place)
      } else if finding.status == .hidden, judgement.verdict == .undetermined, doubt == nil {
        doubt = (finding, place)
      }
    }
    for index in Rule.all.indices
    where decidedRules >> index & 1 == 0 && Rule.all[index].isDecided(by: observation, judgement) {
      decidedRules |= 1 << index
    }
    guard let negotiation = observation.negotiation.value else { return }
    let released = negotiation.version.released
    if ProtocolVersion.known.contains(released), version.map({ released < $0.value }) ?? true {
      version = (released, place)
    }
    if let isPresent = negotiation.hasForwardSecrecy, forwardSecrecy?.isPresent != false {
      forwardSecrecy = (isPresent, place)
    }
  }
}

extension Rule {
  /// Whether a connection without a finding for this rule shows that the rule is met.
  fileprivate func isDecided(by observation: Observation, _ judgement: Judgement) -> Bool {
    let isOpen = judgement.findings.contains {
      $0.status == .hidden && $0.rule == id || $0.rule == Notes.ownRequestTopic
    }
    guard !isOpen else { return false }
    switch check {
    case .request: return observation.request?.isConnect == false
    case .handshake: return observation.negotiation.value != nil
    case .certificate:
      guard observation.negotiation.value != nil, let chain = observation.chain.value,
        chain.path.first?.isReadable == true
      else { return false }
      // Public roots are held to more, so these rules need to know the root.
      let needsRoot = [Rule.certificateLifetime, .certificateEKU, .certificateTransparency]
      guard case .unknown = chain.trust else { return true }
      return !needsRoot.contains { $0.id == id }
    }
  }
}

extension Negotiation {
  /// Nil for a suite whose key exchange is not known to be either.
  fileprivate var hasForwardSecrecy: Bool? {
    if version.released == .tls13 { return true }
    return switch cipher?.keyExchange {
    case .ephemeralCurve, .ephemeralField: true
    case .fixed: false
    case .other, nil: nil
    }
  }
}
