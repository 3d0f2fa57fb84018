import ATS
import Advice
import Evidence
import Platform
import Probe
import PropertyList

/// Asks the server of each exception domain, in one handshake, which relaxing keys it still needs.
package struct ExceptionProbe: Sendable {
  package var observer: ProbeObserver = ProbeObserver()

  private let prober: Prober
  private let port: UInt16

  /// An entry names no port, so https's own is the default.
  package init(prober: Prober, port: UInt16 = 443) {
    self.prober = prober
    self.port = port
  }

  /// One result for each entry of `judge.settings` that relaxes something, in file order.
  package func run(under given: Judge) -> [ServerAudit] {
    var lowered = given
    // Otherwise the floor of iOS 26 would hide what a lower minimum version is there for.
    (lowered.app.allowsLegacyTLS, lowered.app.predatesATS) = (true, false)
    let judge = lowered
    var targets: [Target] = []
    let plans: [(entry: Entry, reasonToSkip: String?)] = judge.settings.entries.compactMap {
      entry in
      guard !Self.relaxingMembers(of: entry, under: judge).isEmpty else { return nil }
      let reason =
        reasonToSkip(entry, on: judge.profile)
        ?? (targets.count < CaptureProbe.targetLimit ? nil : "too many domains for one run")
      if reason == nil { targets.append(target(for: entry)) }
      return (entry, reason)
    }
    if !targets.isEmpty { observer.announce(targets) }
    var done = 0
    return plans.parallelMap(threadLimit: Prober.hostLimit) { entry, reason in
      ServerAudit(entry: entry, outcome: reason.map { .skipped(reason: $0) } ?? test(entry, judge))
    } finished: { _ in
      done += 1
      observer.progress(done, plans.count)
    }
  }

  private func target(for entry: Entry) -> Target {
    Target(host: Host(entry.key, source: .sni), port: port)
  }

  private func reasonToSkip(_ entry: Entry, on profile: Profile) -> String? {
    let addressGuard = prober.dialer.addressGuard
    switch entry.domain {
    case .invalid: return "the key matches no host"
    case .range: return "the key is a range of addresses"
    case .address where profile < .ios17: return "\(profile.name) ignores an address as a key"
    case .address(let address): return addressGuard.objection(to: address).map { "it is " + $0 }
    case .name:
      let host = target(for: entry).host
      guard host.isProbeable else { return "the key is no host name" }
      return host.isLocal(on: .newest) && !addressGuard.allowsPrivate
        ? "it is a local name, which needs --probe-private" : nil
    }
  }

  /// What the server picks from the entry's own hello it would also accept from a stricter one that
  /// still offers it, so a key is unneeded when that handshake passes without it.
  private func test(_ entry: Entry, _ judge: Judge) -> ServerAudit.Outcome {
    let target = target(for: entry)
    func variant(with members: [Node.Member]) -> Variant {
      var variant = Variant(name: entry.key, judge: judge)
      variant.judge.settings = judge.settings.keepingOnly(
        Node(.dictionary(members)), for: entry.key)
      return variant
    }
    var members = entry.node.effectiveMembers
    let whole = variant(with: members)
    let answer = Interview(of: target, by: prober).answer(
      to: whole.hello(for: target.host), confirmingHangUp: false)
    if let reason = answer.shortfall(of: target.label) { return .skipped(reason: reason) }
    let judgement = whole.judge.judge(answer.observation)
    if let finding = judgement.findings.first(where: { [.fail, .hidden].contains($0.status) }) {
      return .skipped(reason: "https does not pass even with the exception (\(finding.summary))")
    }
    var (unneeded, inUse): ([Node.Member], [Node.Member]) = ([], [])
    for (key, member) in Self.relaxingMembers(of: entry, under: judge) {
      let fewer = members.filter { !key.spellings.contains($0.key) }
      if variant(with: fewer).judge.judge(answer.observation).verdict < .undetermined {
        members = fewer
        unneeded.append(member)
      } else {
        inUse.append(member)
      }
    }
    return .tested(unneeded: unneeded, inUse: inUse)
  }

  /// The widest first, so that it goes when either of two keys would do.
  private static func relaxingMembers(of entry: Entry, under judge: Judge) -> [(Key, Node.Member)] {
    let liftsNIAP = entry.niap?.value == false && judge.settings.niap?.value == true
    let spellings: [(Key, String?)] = [
      (.allowsInsecureHTTPLoads, entry.insecureHTTP.flatMap { $0.value ? $0.key : nil }),
      (
        .minimumTLSVersion,
        entry.minimumVersion.flatMap { $0.value ?? .tls12 < .tls12 ? $0.key : nil }
      ),
      (.requiresForwardSecrecy, entry.forwardSecrecy.flatMap { $0.value ? nil : $0.key }),
      (.exceptionRequiresNIAP, liftsNIAP && judge.profile >= .ios26 ? entry.niap?.key : nil),
    ]
    return spellings.compactMap { key, spelling in
      spelling.flatMap(entry.node.member).map { (key, $0) }
    }
  }
}
