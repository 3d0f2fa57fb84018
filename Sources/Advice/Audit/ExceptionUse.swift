import ATS
import Evidence

/// What a recording needed of one exception: an entry that weakens ATS, or a global key.
struct ExceptionUse {
  /// The domain or the key.
  let name: String
  let line: Int?
  /// Nil for a global key.
  let entry: Entry?
  /// The hosts that it covers and that need some of it, each with all that it may need.
  private(set) var needs: [(host: String, allowance: Allowance)] = []
  /// Those whose need the recording shows.
  private(set) var needyHosts: [String] = []
  /// Those that show no need, but hide evidence that might.
  private(set) var doubtfulHosts: [String] = []
  /// What the recording shows to be needed, and what hidden evidence might need as well.
  private(set) var shown: Allowance = .none
  private(set) var possible: Allowance = .none

  /// One for each exception in the judges' settings.
  static func survey(_ recording: Recording, judges given: [Judge]) -> [ExceptionUse] {
    // The app's code is unknown, so assume whatever would make an exception useful.
    let judges = given.map { judge in
      var judge = judge
      (judge.app.allowsLegacyTLS, judge.app.overridesTrust) = (true, true)
      return judge
    }
    guard let settings = judges.first?.settings else { return [] }
    let destinations = recording.destinations
    let covered = Dictionary(grouping: destinations) { destination in
      settings.entry(for: destination.host, on: .newest).map(ObjectIdentifier.init)
    }
    let globals: [(Setting<Bool>?, Assumptions.API)] = [
      (settings.arbitraryLoads, .urlSession), (settings.media, .media), (settings.webContent, .web),
    ]
    var uses: [ExceptionUse] = []
    for case (let key?, let api) in globals where key.value {
      var use = ExceptionUse(name: key.key, line: key.line, entry: nil)
      for destination in destinations { use.weigh(destination, through: api, judges: judges) }
      uses.append(use)
    }
    for entry in settings.entries
    where entry.allowance.weakensDefaults
      && (entry.domain != .invalid || entry.key.hasBuildVariable)
    {
      var use = ExceptionUse(name: entry.key, line: entry.line, entry: entry)
      for destination in covered[ObjectIdentifier(entry)] ?? [] {
        use.weigh(destination, under: entry, judges: judges)
      }
      uses.append(use)
    }
    return uses
  }

  private init(name: String, line: Int?, entry: Entry?) {
    (self.name, self.line, self.entry) = (name, line, entry)
  }

  private mutating func weigh(
    _ destination: Recording.Destination, under entry: Entry, judges: [Judge]
  ) {
    func trials(_ allowance: Allowance) -> [Trial] {
      let narrower = Entry.exact(entry.key, allowing: allowance, like: entry)
      return judges.flatMap { judge in
        destination.evidence.map { judge.trial(of: $0, coveredBy: narrower) }
      }
    }
    let whole = entry.allowance
    let present = trials(whole)
    let failures = present.map(\.failingRules)
    let needed = whole.narrowed(to: Allowance(dropsNIAP: whole.dropsNIAP)) {
      trials($0).map(\.failingRules) == failures
    }
    let hidden =
      destination.isIncomplete
      ? whole : present.reduce(.none) { $0.union($1.hiddenNeeds(of: whole)) }
    note(destination.label, needs: needed, mayNeed: needed.union(hidden))
  }

  private mutating func weigh(
    _ destination: Recording.Destination, through api: Assumptions.API, judges: [Judge]
  ) {
    var (isNeeded, isDoubtful) = (false, false)
    for var judge in judges {
      judge.app.api = api
      for observation in destination.evidence {
        let trial = judge.trial(of: observation)
        guard case .globalKey(let key) = trial.policy.basis, key.key == name else { continue }
        let failures = trial.failingRules
        trial.policy = Policy()
        trial.policy.requiresNIAP = judge.profile >= .ios26 && judge.settings.niap?.value == true
        if trial.failingRules != failures { isNeeded = true }
        if destination.isIncomplete || trial.hiddenNeeds(of: .all) != .none { isDoubtful = true }
      }
    }
    note(
      destination.label, needs: isNeeded ? .all : .none,
      mayNeed: isNeeded || isDoubtful ? .all : .none)
  }

  private mutating func note(_ host: String, needs needed: Allowance, mayNeed all: Allowance) {
    guard all.weakensDefaults else { return }
    needs.append((host, all))
    if needed.weakensDefaults { needyHosts.append(host) } else { doubtfulHosts.append(host) }
    (shown, possible) = (shown.union(needed), possible.union(all))
  }
}

extension Allowance {
  fileprivate static let all: Allowance = Allowance(
    allowsInsecureHTTP: true, dropsForwardSecrecy: true, minimumVersion: .tls10)

  fileprivate func union(_ other: Allowance) -> Allowance {
    Allowance(
      allowsInsecureHTTP: allowsInsecureHTTP || other.allowsInsecureHTTP,
      dropsForwardSecrecy: dropsForwardSecrecy || other.dropsForwardSecrecy,
      minimumVersion: min(minimumVersion, other.minimumVersion),
      dropsNIAP: dropsNIAP || other.dropsNIAP)
  }
}

extension Trial {
  /// The part of `allowance` that what the capture hides of this connection might need.
  fileprivate func hiddenNeeds(of allowance: Allowance) -> Allowance {
    guard observation.request?.isConnect != false else { return .none }
    // Behind a debugging proxy the server's own handshake is hidden too.
    var hidesHandshake =
      observation.negotiation.value == nil || observation.chain.value?.interceptor != nil
    var hidesTrust = false
    run { rule, outcome in
      guard case .hidden = outcome else { return }
      if case .certificate = rule.check { hidesTrust = true } else { hidesHandshake = true }
    }
    if hidesHandshake { return allowance }
    // Dropping forward secrecy also lifts ATS's check of key sizes.
    let hidesKeys = observation.chain.value?.path.allSatisfy(\.isReadable) != true
    return Allowance(
      allowsInsecureHTTP: allowance.allowsInsecureHTTP && (hidesTrust || hidesKeys),
      dropsForwardSecrecy: allowance.dropsForwardSecrecy && hidesKeys)
  }
}
