import Evidence
import PropertyList
import Text
import Wire

extension Trial {
  /// What the app can do, after the server's fix.
  package func advice(for violation: Violation) -> String? {
    guard let relaxation = violation.relaxation else {
      if violation.layer == .systemTrust, !policy.isStrict {
        return "If the app accepts it in code, add --assume trust-override."
      }
      return violation.layer == .tlsStack && violation.fix == nil
        ? "Nothing in the app can help." : nil
    }
    guard settings !== Judge.deviceManagement else {
      return "No Info.plist relaxes this: by its process, it is the system's management traffic."
    }
    if observation.host.address != nil && profile < .ios17
      || relaxation == .legacySuites && profile < .ios18
    {
      return "On \(profile.name) only NSAllowsArbitraryLoads lets it through."
    }
    let change =
      switch relaxation {
      case .insecureHTTP: "to YES"
      case .noForwardSecrecy: "to NO"
      case .minimumVersion(let version): "to \(version.plistValue)"
      case .legacySuites: "to YES and \(Key.requiresForwardSecrecy.rawValue) to NO"
      case .noNIAP: "to none"
      }
    var advice = "Or set \(relaxation.key.rawValue) \(change) for this host"
    if case .minimumVersion(..<ProtocolVersion.tls12) = relaxation, profile >= .ios26,
      !app.allowsLegacyTLS
    {
      advice += " and, as is reported from iOS 26, lower tlsMinimumSupportedProtocolVersion in code"
    }
    return advice + "."
  }

  /// The setting that looks as if it should have let the connection through, and why it did not.
  package func nearMiss(for relaxation: Relaxation) -> (message: String, line: Int?)? {
    guard settings.node != nil, settings !== Judge.deviceManagement else { return nil }
    if let entry = policy.entry, !entry.isBuiltIn { return miss(in: entry, for: relaxation) }
    for entry in settings.entries {
      guard let reason = reasonForMissing(entry) else { continue }
      return (
        "The exception \"\(entry.key)\" (\(settings.location(entry.line))) \(reason).", entry.line
      )
    }
    if let key = settings.localNetworking, observation.host.isLocal(on: profile) {
      let caveat = profile == .ios17 ? " On iOS 17 that is inferred from later source." : ""
      return (
        "\(key.key) = NO (\(settings.location(key.line))) puts local hosts under ATS.\(caveat)",
        key.line
      )
    }
    if let key = settings.arbitraryLoads, key.value, let other = settings.cancellingKey {
      return ("\(key.key) (\(settings.location(key.line))) is cancelled by \(other.key).", key.line)
    }
    return strayMember(
      in: settings.node, resembling: [.allowsArbitraryLoads, .exceptionDomains, relaxation.key]
    ) {
      $0.key == Key.exceptionDomains.rawValue && $0.value.members != nil
        || $0.key == Key.allowsArbitraryLoads.rawValue && $0.value.boolean != nil
    }
  }

  private func miss(in entry: Entry, for relaxation: Relaxation) -> (message: String, line: Int?) {
    let stray = strayMember(in: entry.node, resembling: [relaxation.key, .allowsArbitraryLoads]) {
      member in
      guard relaxation.key.spellings.contains(member.key) else { return false }
      return relaxation.key == .minimumTLSVersion
        ? entry.minimumVersion?.value != nil
        : relaxation == .noNIAP ? entry.niap != nil : member.value.boolean != nil
    }
    let hidesGlobalKey =
      settings.arbitraryLoads?.value == true
      ? ", and a host with an entry ignores NSAllowsArbitraryLoads" : ""
    return stray
      ?? (
        "The exception \"\(entry.key)\" (\(settings.location(entry.line))) does not allow this\(hidesGlobalKey).",
        entry.line
      )
  }

  private func reasonForMissing(_ entry: Entry) -> String? {
    switch entry.domain {
    case .name(let name) where host.hasSuffix("." + name):
      return entry.includesSubdomains?.value == true ? nil : "does not include subdomains"
    case .name(let name) where name == host + "." || name + "." == host:
      return "differs by a trailing dot"
    case .address(observation.server.address) where observation.host.address == nil:
      return "covers only loads by address, not names that resolve to it"
    case .invalid:
      guard let (key, _) = DomainKey.correction(of: entry.key),
        host == key || host.hasSuffix("." + key)
      else { return nil }
      return "matches nothing"
    default: return nil
    }
  }

  /// A member that is, or is close to, one of `keys` but that has no effect where it stands.
  private func strayMember(
    in node: Node?, resembling keys: [Key], isEffective: (Node.Member) -> Bool
  ) -> (message: String, line: Int?)? {
    let everyName = Key.allCases.flatMap(\.spellings)
    let stray = node?.effectiveMembers.prefix(32).first { member in
      guard !isEffective(member) else { return false }
      let meant = everyName.contains(member.key) ? member.key : member.key.closest(among: everyName)
      return member.key == host || keys.contains { meant.map($0.spellings.contains) ?? false }
    }
    return stray.map {
      (
        "\"\($0.key)\" (\(settings.location($0.line))) has no effect; atscap audit says why.",
        $0.line
      )
    }
  }
}
