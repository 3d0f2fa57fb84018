import ATS
import AppBundle
import Capture
import Cryptography
import Dissectors
import Evidence
import Platform
import Probe
import PropertyList
import Text
import Trust
import Wire

/// Reads sources and judges their connections. Other threads read, several sources at once, while
/// the calling thread checks certificates and judges in the sources' order, so the outcome never
/// depends on timing.
package final class Pipeline {
  package struct Request {
    package var sources: [Source]
    package var judges: JudgeSet
    package var inspector: ChainInspector
    package var options: Source.Options = Source.Options()
    /// Asks the servers of undetermined connections, which then come last.
    package var prober: Prober?
    /// Also tries the hosts of cleartext loads over https.
    package var probesHTTPS: Bool = false
    /// Narrows the connections whose servers are asked.
    package var mayProbe: (Observation) -> Bool = { _ in true }
    package var probeObserver: ProbeObserver = ProbeObserver()
    /// Otherwise a stored report keeps its verdicts, and all sources must share its policy.
    package var judgesReportsAgain: Bool = true
    /// Whether stored reports must also agree on the processes that they select.
    package var needsOneSelection: Bool = false
    /// What was noticed while the request was made.
    package var warnings: [Warning] = []

    package init(sources: [Source], judges: JudgeSet, inspector: ChainInspector) {
      self.sources = sources
      self.judges = judges
      self.inspector = inspector
      for plist in judges.app?.components.map(\.plist) ?? [] {
        if let id = plist.bundleID { options.executables[id] = plist.executable }
      }
    }
  }

  /// How many batches a source may be read ahead by.
  private static let backlog: Int = 8

  /// What the connections are judged under. It is known before the first is handed over.
  package private(set) var policy: PolicySummary
  /// Whole once `run` has returned.
  package private(set) var runSummary: RunSummary = RunSummary()
  /// What each stored report was made under.
  package private(set) var storedPolicies: [PolicySummary] = []

  private let request: Request
  private let ownPolicy: PolicySummary
  /// The source that `policy` comes from.
  private var policySource: String?
  private var builder: RunSummaryBuilder = RunSummaryBuilder()

  package init(_ request: Request) {
    self.request = request
    ownPolicy = request.judges.summary(selecting: request.options.selection)
    policy = ownPolicy
  }

  /// Hands over each connection as it is judged. `pause` is called between batches, and about ten
  /// times a second while a stream is silent. A source that cannot be read becomes a warning; it
  /// throws if one fails after it gave connections, or was judged under another policy.
  package func run(
    receive: (LazyRecord) -> Void, pause: (Source.Status) -> Void = { _ in }
  ) throws(InputError) {
    _ = try request.options.selection.filter.map(PacketFilter.init)
    let probe = request.prober.map {
      CaptureProbe(prober: $0, judges: request.judges, selection: request.options.selection)
    }
    probe?.observer = request.probeObserver
    probe?.triesHTTPS = request.probesHTTPS
    func passOn(_ record: LazyRecord) {
      guard request.options.selection.includes(record.judged) else {
        return builder.countUnselected(in: record.judged.model.file)
      }
      runSummary.count(record.judged.gist)
      receive(record)
    }
    func take(_ lazy: LazyRecord) {
      guard let probe, case let record = lazy.record, request.mayProbe(record.observation) else {
        return passOn(lazy)
      }
      probe.add(record) { passOn(LazyRecord($0)) }
    }

    builder.add(request.warnings)
    var waiting = request.sources[...]
    var running: [(name: String, events: Channel<SourceEvent>)] = []
    defer { for source in running { source.events.close() } }
    while !waiting.isEmpty || !running.isEmpty {
      while running.count < min(System.coreCount, 4), let source = waiting.popFirst() {
        running.append((source.name, start(source)))
      }
      try drain(running[0].events, of: running[0].name, take: take, pause: pause)
      running.removeFirst()
    }
    probe?.release { passOn(LazyRecord($0)) }
    builder.add(probe?.warnings ?? [])
    builder.complete(&runSummary, selection: request.options.selection)
  }

  private func start(_ source: Source) -> Channel<SourceEvent> {
    let events = Channel<SourceEvent>(capacity: Self.backlog)
    let options = request.options
    startThread {
      let sink = SourceSink(name: source.name, options: options, events: events)
      events.send(.end(Result { () throws(InputError) in try source.read(sink) }))
    }
    return events
  }

  private func drain(
    _ events: Channel<SourceEvent>, of name: String, take: (LazyRecord) -> Void,
    pause: (Source.Status) -> Void
  ) throws(InputError) {
    var hasBegun = false
    let cases = CaseJudge(
      judges: request.judges, inspector: request.inspector, file: name, firstID: builder.flowCount)
    var preferences = PreferenceResolver(judges: request.judges)
    defer { preferences.release(take) }
    while let event = events.receive() {
      switch consume event {
      case .observed(let batch, let status):
        if batch.count > 0, !hasBegun {
          try adopt(ownPolicy, of: name)
          hasBegun = true
        }
        cases.judge(batch) { preferences.add($0, passOn: take) }
        if status.progress == nil { preferences.releaseIfOverdue(take) }
        pause(status)
      case .storedPolicy(let stored):
        storedPolicies.append(stored)
        try adopt(policy(for: stored), of: name)
        hasBegun = true
      case .stored(let records):
        for record in records { take(LazyRecord(restore(record))) }
      case .end(.success(let summary)): return try builder.add(summary)
      case .end(.failure(let error)):
        guard !hasBegun else { throw error.naming(name) }
        return builder.add([Warning(unreadable: error.naming(name))])
      }
    }
  }

  private func restore(_ stored: ConnectionRecord) -> ConnectionRecord {
    var observation = stored.observation
    if !request.options.keepsRequests { observation.request?.details = nil }
    observation.id += builder.flowCount
    if request.judgesReportsAgain { return request.judges.record(observation, file: stored.file) }
    var judgement = stored.judgement
    judgement.isManagementAssumed = policy.isManagement
    return ConnectionRecord(
      file: stored.file, observation: observation, judgement: judgement,
      verdicts: stored.verdicts)
  }

  /// What a report's connections stand under in this run.
  private func policy(for stored: PolicySummary) -> PolicySummary {
    var policy = request.judgesReportsAgain ? ownPolicy : stored
    let selecting = ownPolicy.processes.isEmpty ? stored : ownPolicy
    policy.processes = selecting.processes
    policy.areProcessesImplied = selecting.areProcessesImplied
    return policy
  }

  /// Takes the first source's policy for all, and refuses one that differs from it.
  private func adopt(_ own: PolicySummary, of name: String) throws(InputError) {
    guard let policySource else {
      policy = own
      policySource = name
      return
    }
    guard own.judgesLike(policy) else {
      let other = own.phrase == policy.phrase ? "other ATS settings at that path" : policy.phrase
      throw InputError(
        "was judged under \(own.phrase), but \(policySource) under \(other); give --plist and --os to judge them alike",
        in: name)
    }
    guard !request.needsOneSelection || Set(own.processes) == Set(policy.processes) else {
      throw InputError(
        "selects other processes than \(policySource) does; give --process to select alike",
        in: name)
    }
  }
}
