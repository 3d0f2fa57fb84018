import ATS
import Evidence
import PropertyList
import Wire

/// One way in which a plist allows more than an earlier one, whether or not any connection needs it.
package struct Weakening: Hashable, Sendable {
  package enum Cause: Hashable, Sendable {
    case atsOff
    /// The key that turns ATS off for one API.
    case apiOff(Key)
    case localHostsExempt
    case niapDropped
    case cleartext, forwardSecrecyDropped
    case minimumVersion(ProtocolVersion)
    case pinsDropped
  }

  package var cause: Cause
  /// The key of the entry or pin that it is about.
  package var domain: String?
  package var isForSubdomains: Bool = false
  package var line: Int?

  /// Compares what is in force, and so not how it is written.
  package static func all(in plist: InfoPlist, since earlier: Node) -> [Weakening] {
    var seen: Set<Weakening> = []
    return plist.transportSecurity(beside: InfoPlist(root: earlier))
      .flatMap { all(in: Settings($0.own), since: Settings($0.other)) }
      .filter { seen.insert($0).inserted }
  }

  private static func all(in new: Settings, since old: Settings) -> [Weakening] {
    var found: [Weakening] = []
    if new.isOff, !old.isOff {
      found.append(Weakening(cause: .atsOff, line: new.arbitraryLoads?.line))
    }
    let apis: [(Key, KeyPath<Settings, Setting<Bool>?>)] = [
      (.allowsArbitraryLoadsForMedia, \.media), (.allowsArbitraryLoadsInWebContent, \.webContent),
    ]
    for (key, api) in apis
    where new[keyPath: api]?.value == true && old[keyPath: api]?.value != true && !old.isOff {
      found.append(Weakening(cause: .apiOff(key), line: new[keyPath: api]?.line))
    }
    if old.localNetworking?.value == false, new.localNetworking?.value != false {
      found.append(Weakening(cause: .localHostsExempt, line: new.localNetworking?.line))
    }
    if old.niap?.value == true, new.niap?.value != true {
      found.append(Weakening(cause: .niapDropped, line: new.niap?.line))
    }
    return found + entries(in: new, since: old) + pins(in: new, since: old)
  }

  /// An entry that goes can weaken too, when it was the stricter one.
  private static func entries(in new: Settings, since old: Settings) -> [Weakening] {
    var found: [Weakening] = []
    var keys: Set<String> = []
    for entry in new.entries + old.entries where keys.insert(entry.key).inserted {
      var causes: Set<Cause> = []
      for (host, isSubdomain) in entry.domain.samples {
        let governing = new.entry(for: host, on: .newest)
        let before = Demands(old, of: host)
        // Where no entry is involved, the global keys have said it all.
        guard governing != nil || old.entry(for: host, on: .newest) != nil else { continue }
        for cause in Demands(new, of: host).relaxed(since: before)
        where causes.insert(cause).inserted {
          found.append(
            Weakening(
              cause: cause, domain: entry.key, isForSubdomains: isSubdomain, line: governing?.line))
        }
      }
    }
    return found
  }

  private static func pins(in new: Settings, since old: Settings) -> [Weakening] {
    func pinning(_ settings: Settings) -> [Pin] {
      settings.pins.filter { $0.leafDigests != nil || $0.caDigests != nil }
    }
    let kept = Dictionary(pinning(new).map { ($0.domain, $0) }) { $1 }
    return pinning(old).compactMap { pin in
      let parent = String(pin.domain.drop { $0 != "." }.dropFirst())
      let isPinned = kept[pin.domain] != nil || kept[parent]?.includesSubdomains == true
      let losesSubdomains = pin.includesSubdomains && kept[pin.domain]?.includesSubdomains != true
      guard !isPinned || losesSubdomains else { return nil }
      return Weakening(
        cause: .pinsDropped, domain: pin.domain, isForSubdomains: isPinned,
        line: kept[pin.domain]?.line)
    }
  }

  package var message: String {
    let hosts =
      domain.map { (isForSubdomains ? "the subdomains of " : "") + $0.quoted } ?? "any host"
    return switch cause {
    case .atsOff: "NSAllowsArbitraryLoads now turns ATS off."
    case .apiOff(let key): "\(key.rawValue) is now YES."
    case .localHostsExempt: "Local hosts are no longer under ATS."
    case .niapDropped: "The NIAP package is no longer required of \(hosts)."
    case .cleartext: "Cleartext HTTP is now allowed for \(hosts)."
    case .forwardSecrecyDropped: "Forward secrecy is no longer required of \(hosts)."
    case .minimumVersion(let version): "\(version.name) is now allowed for \(hosts)."
    case .pinsDropped: "No pins apply any more to \(hosts)."
    }
  }
}

/// What some settings ask of one host.
private struct Demands {
  var allowance: Allowance
  var minimumVersion: ProtocolVersion
  var requiresNIAP: Bool = false

  init(_ settings: Settings, of host: Host) {
    let entry = settings.entry(for: host, on: .newest)
    let isExempt =
      settings.isOff || host.isLocal(on: .newest) && settings.localNetworking?.value != false
    allowance = entry?.allowance ?? (isExempt ? .all : .none)
    minimumVersion = entry?.minimumVersion?.value ?? allowance.minimumVersion
    requiresNIAP = (entry?.niap ?? settings.niap)?.value == true
  }

  func relaxed(since old: Demands) -> [Weakening.Cause] {
    let changes: [(Weakening.Cause, Bool)] = [
      (.cleartext, allowance.allowsInsecureHTTP && !old.allowance.allowsInsecureHTTP),
      (.minimumVersion(minimumVersion), minimumVersion < old.minimumVersion),
      (.forwardSecrecyDropped, allowance.dropsForwardSecrecy && !old.allowance.dropsForwardSecrecy),
      (.niapDropped, old.requiresNIAP && !requiresNIAP),
    ]
    return changes.filter(\.1).map(\.0)
  }
}

extension DomainKey {
  /// Hosts that stand for all that an entry with this key may cover.
  fileprivate var samples: [(host: Host, isSubdomain: Bool)] {
    switch self {
    case .invalid: []
    case .address(let address): [(Host(address: address), false)]
    case .range(let range): range.ends.map { (Host(address: $0), false) }
    // No entry can have an asterisk in its key.
    case .name(let name):
      [(Host(name, source: .sni), false), (Host("*." + name, source: .sni), true)]
    }
  }
}

extension AddressRange {
  /// Its first address and its last.
  var ends: [IPAddress] {
    let hostBits = (base.isV4 ? 32 : 128) - prefixLength
    let high = ~(UInt64.max << max(hostBits - 64, 0))
    let low = ~(UInt64.max << hostBits)
    return [
      IPAddress(high: base.high & ~high, low: base.low & ~low),
      IPAddress(high: base.high | high, low: base.low | low),
    ]
  }
}
