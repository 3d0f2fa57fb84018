import ATS
import Evidence
import PropertyList
import Text

/// Settings under which a server is tried.
struct Variant {
  var name: String
  var judge: Judge
  /// The host's entry in `NSExceptionDomains`, when the variant is one.
  var entry: Node?

  func hello(for host: Host) -> HelloTemplate {
    let policy = Policy(for: host, under: judge.settings, on: judge.profile, assuming: judge.app)
    return HelloTemplate(policy: policy, on: judge.profile, assuming: judge.app)
  }

  /// Every way to ask less of a host than `judge` does, least first. A key that needs no
  /// justification in App Review comes before one that does, and ATS off comes last.
  static func relaxations(of judge: Judge, for host: Host) -> [Variant] {
    var lowered = judge
    lowered.app.allowsLegacyTLS = true
    let hasFloor = judge.profile >= .ios26 && !judge.app.allowsLegacyTLS
    let policy = Policy(for: host, under: judge.settings, on: judge.profile, assuming: judge.app)
    var variants: [Variant] = []
    if hasFloor, policy.minimumVersion < .tls12 {
      variants.append(Variant(name: "Legacy TLS allowed in code", judge: lowered))
    }
    let hasNIAP = judge.profile >= .ios26 && judge.settings.niap?.value == true
    let choices: [[Change?]] = [
      [nil, .insecure], [nil, .minimum(.tls11), .minimum(.tls10)], [nil, .noForwardSecrecy],
      hasNIAP ? [nil, .noNIAP] : [nil],
    ]
    let combinations = choices.reduce([[Change]()]) { partial, options in
      partial.flatMap { changes in options.map { changes + [$0].compactMap { $0 } } }
    }
    // An empty entry relaxes only a host whose present entry demands more than the defaults.
    for changes in combinations where !changes.isEmpty || policy.entry != nil {
      let isLowered = changes.contains { $0.member.key == Key.minimumTLSVersion.rawValue }
      variants.append(Variant(changes, for: host, under: isLowered ? lowered : judge))
    }
    lowered.settings = judge.settings.replacingExceptions(
      with: [Node.Member(Key.allowsArbitraryLoads.rawValue, Node(.boolean(true)))])
    return variants + [Variant(name: "Arbitrary loads", judge: lowered)]
  }

  enum Change {
    case insecure, noForwardSecrecy, noNIAP
    case minimum(ProtocolVersion)

    var name: String {
      switch self {
      case .insecure: "insecure loads"
      case .noForwardSecrecy: "no forward secrecy"
      case .noNIAP: "no NIAP"
      case .minimum(let version): "from \(version.name)"
      }
    }

    var member: Node.Member {
      let (key, value): (Key, Node.Value) =
        switch self {
        case .insecure: (.allowsInsecureHTTPLoads, .boolean(true))
        case .noForwardSecrecy: (.requiresForwardSecrecy, .boolean(false))
        case .noNIAP: (.exceptionRequiresNIAP, .string("none"))
        case .minimum(let version): (.minimumTLSVersion, .string(version.plistValue))
        }
      return Node.Member(key.rawValue, Node(value))
    }
  }
}

extension Variant {
  init(_ changes: [Change], for host: Host, under judge: Judge) {
    let entry = Node(.dictionary(changes.map(\.member)))
    let words = changes.isEmpty ? "an empty entry" : changes.map(\.name).joined(separator: ", ")
    self.init(name: words.capitalizingFirst, judge: judge, entry: entry)
    self.judge.settings = judge.settings.keepingOnly(entry, for: host.name ?? "")
  }
}

extension Settings {
  /// These settings with one entry for all their exceptions.
  func keepingOnly(_ entry: Node, for domain: String) -> Settings {
    let domains = Node(.dictionary([Node.Member(domain, entry)]))
    let kept = [Key.requiresNIAP, .allowsLocalNetworking].compactMap { node?.member($0.rawValue) }
    return replacingExceptions(with: kept + [Node.Member(Key.exceptionDomains.rawValue, domains)])
  }

  /// Pins hold whatever the other keys say, so they stay.
  fileprivate func replacingExceptions(with members: [Node.Member]) -> Settings {
    let pins = [node?.member(Key.pinnedDomains.rawValue)].compactMap { $0 }
    return Settings(Node(.dictionary(pins + members)), fileName: fileName)
  }
}
