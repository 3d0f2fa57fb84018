import ATS
import Evidence
import PropertyList

/// What an entry relaxes. Widening any part never blocks a connection that passed before.
struct Allowance: Equatable {
  var allowsInsecureHTTP: Bool = false
  var dropsForwardSecrecy: Bool = false
  /// Never above the default: a stricter minimum is no allowance.
  var minimumVersion: ProtocolVersion = .tls12
  var dropsNIAP: Bool = false

  static let none: Allowance = Allowance()

  /// Whether it admits something that ATS's defaults do not.
  var weakensDefaults: Bool { allowsInsecureHTTP || dropsForwardSecrecy || minimumVersion < .tls12 }

  var members: [Node.Member] {
    let all: [(Key, Node.Value, isSet: Bool)] = [
      (.allowsInsecureHTTPLoads, .boolean(true), allowsInsecureHTTP),
      (.minimumTLSVersion, .string(minimumVersion.plistValue), minimumVersion < .tls12),
      (.requiresForwardSecrecy, .boolean(false), dropsForwardSecrecy),
      (.exceptionRequiresNIAP, .string("none"), dropsNIAP),
    ]
    return all.filter(\.isSet).map { Node.Member($0.0, $0.1) }
  }

  /// Gives up each part that `floor` lacks, if what is left still `suffices`. Insecure loads go
  /// first: where another key would do instead, that one needs no App Review.
  func narrowed(to floor: Allowance = .none, while suffices: (Allowance) -> Bool) -> Allowance {
    let steps: [(inout Allowance) -> Void] = [
      { $0.allowsInsecureHTTP = floor.allowsInsecureHTTP },
      { $0.minimumVersion = floor.minimumVersion },
      { $0.minimumVersion = max($0.minimumVersion, min(.tls11, floor.minimumVersion)) },
      { $0.dropsForwardSecrecy = floor.dropsForwardSecrecy },
      { $0.dropsNIAP = floor.dropsNIAP },
    ]
    return steps.reduce(self) { current, step in
      var narrower = current
      step(&narrower)
      return narrower != current && suffices(narrower) ? narrower : current
    }
  }
}

extension Entry {
  var allowance: Allowance {
    Allowance(
      allowsInsecureHTTP: insecureHTTP?.value == true,
      dropsForwardSecrecy: forwardSecrecy?.value == false,
      minimumVersion: min(minimumVersion?.value ?? .tls12, .tls12), dropsNIAP: niap?.value == false)
  }

  /// The keys that ask for more than ATS's defaults.
  var stricterMembers: [Node.Member] {
    let keys = [
      minimumVersion?.value == .tls13 ? minimumVersion?.key : nil,
      certificateTransparency?.value == true ? certificateTransparency?.key : nil,
      niap?.value == true ? niap?.key : nil,
    ]
    return keys.compactMap { $0.flatMap(node.member) }
  }

  var coversSubdomains: Bool { includesSubdomains?.value == true && domain == .name(key) }

  /// An entry for exactly `key` that relaxes `allowance` and is as strict as `model` otherwise.
  static func exact(_ key: String, allowing allowance: Allowance, like model: Entry?) -> Entry? {
    let members = allowance.members + (model?.stricterMembers ?? [])
    return Entry(Node.Member(key, Node(.dictionary(members))))
  }

  var member: Node.Member { Node.Member(key, node, line: line) }
}

extension Node.Member {
  init(_ key: Key, _ value: Node.Value) { self.init(key.rawValue, Node(value)) }

  /// `NSAllowsArbitraryLoads = YES`
  var assignment: String {
    "\(key) = \(value.boolean.map { $0 ? "YES" : "NO" } ?? value.string ?? "…")"
  }
}

extension Judge {
  /// The trial that the observation would get if `entry` covered its host.
  func trial(of observation: Observation, coveredBy entry: Entry?) -> Trial {
    let trial = trial(of: observation)
    let isIgnored = observation.host.address != nil && profile < .ios17
    trial.policy = Policy(
      for: observation.host, coveredBy: isIgnored ? nil : entry, under: trial.settings,
      on: profile, assuming: trial.app)
    return trial
  }
}

extension Trial {
  /// The ids of the rules that fail. A server that refused ATS's hello counts as refusing until
  /// the key that may help is set, though any relaxed policy makes its verdict `undetermined`.
  var failingRules: [String] {
    let trial = Trial(observation: observation, profile: profile, app: app, settings: settings)
    trial.policy =
      observation.negotiation.value == nil && observation.request == nil ? Policy() : policy
    var rules: [String] = []
    trial.run { rule, outcome in
      guard case .failed(let violation) = outcome else { return }
      let isLifted = violation.relaxation == .noForwardSecrecy && !policy.requiresForwardSecrecy
      if !isLifted { rules.append(rule.id) }
    }
    return rules
  }
}
