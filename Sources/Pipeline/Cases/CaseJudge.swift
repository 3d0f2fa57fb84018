import Dissectors
import Evidence
import Trust
import Wire

/// Judges one source's connections, each case once for as long as time cannot change its verdict.
final class CaseJudge {
  /// What judging takes. It is apart from the slots so that a case can hold on to it.
  private final class RecordMaker {
    let judges: JudgeSet
    let inspector: ChainInspector
    let file: String

    init(judges: JudgeSet, inspector: ChainInspector, file: String) {
      self.judges = judges
      self.inspector = inspector
      self.file = file
    }

    /// With nil for `later`, it is the case's first connection.
    func record(of known: Case, id: Int, later: (Occurrence, [Step])?) -> ConnectionRecord {
      var observation = known.first.observation
      if let (occurrence, steps) = later { observation.take(occurrence, steps: steps) }
      observation.id = id
      if let sent = known.first.outline.chain { observation.chain = .seen(inspector.inspect(sent)) }
      return judges.record(observation, file: file)
    }
  }

  private let maker: RecordMaker
  /// What to add to the source's ids.
  private let firstID: Int
  /// By slot, each case and its latest judgement.
  private var cases: [Case?] = []
  private var judgements: [JudgedCase?] = []

  init(judges: JudgeSet, inspector: ChainInspector, file: String, firstID: Int) {
    maker = RecordMaker(judges: judges, inspector: inspector, file: file)
    self.firstID = firstID
  }

  func judge(_ batch: ConnectionBatch, receive: (LazyRecord) -> Void) {
    for var load in batch.loads {
      load.id += firstID
      receive(LazyRecord(maker.judges.record(load, file: maker.file)))
    }
    var newCases = batch.newCases[...]
    for (index, connection) in batch.connections.enumerated() {
      judgements.prefetch(at: batch.slot(at: index + 4))
      let upcoming = batch.slot(at: index + 2)
      if upcoming < judgements.count { prefetch(judgements[upcoming].map(ObjectIdentifier.init)) }
      var occurrence = connection.occurrence
      occurrence.id += firstID
      let steps = batch.steps[connection.steps]
      if connection.news == .freshStart {
        cases = []
        judgements = []
      }
      if connection.news != .nothing {
        put(newCases.removeFirst(), in: connection.slot, id: occurrence.id)
      }
      let judged = judged(in: connection.slot, for: occurrence, steps: steps)
      receive(LazyRecord(of: judged, occurrence, steps: steps, upcomingSlot: upcoming))
    }
  }

  private func put(_ new: Case, in slot: Int, id: Int) {
    while cases.count <= slot {
      cases.append(nil)
      judgements.append(nil)
    }
    cases[slot] = new
    judgements[slot] = JudgedCase(in: slot) { [maker] in maker.record(of: new, id: id, later: nil) }
  }

  @inline(__always)
  private func judged(in slot: Int, for occurrence: Occurrence, steps: ArraySlice<Step>)
    -> JudgedCase
  {
    if let old = judgements[slot], old.seconds.contains(occurrence.opened.time.seconds) {
      return old
    }
    guard let known = cases[slot] else { preconditionFailure("a slot with no case") }
    let new = JudgedCase(in: slot) { [maker, steps = Array(steps)] in
      maker.record(of: known, id: occurrence.id, later: (occurrence, steps))
    }
    judgements[slot] = new
    return new
  }
}
