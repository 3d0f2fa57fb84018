import ATS
import Dissectors
import Evidence
import Trust
import Wire

/// Judges one source's connections, each case once for as long as time cannot change its verdict.
final class CaseJudge {
  /// A case, its latest judgement, and the seconds for which that holds.
  private struct Slot {
    let seconds: ClosedRange<Int>
    let judged: JudgedCase
    let known: Case
  }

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
  private var slots: [Slot?] = []

  init(judges: JudgeSet, inspector: ChainInspector, file: String, firstID: Int) {
    maker = RecordMaker(judges: judges, inspector: inspector, file: file)
    self.firstID = firstID
  }

  func judge(_ batch: ConnectionBatch, receive: (LazyRecord) -> Void) {
    for var load in batch.loads {
      load.id += firstID
      receive(LazyRecord(maker.judges.record(load, file: maker.file)))
    }
    // In a loop of their own, the cases' misses of the processor's cache overlap.
    var newCases = batch.newCases[...]
    let cases = batch.connections.indices.map { index in
      let slot = batch.connections[index].slot
      let news = batch.connections[index].news
      if news == .freshStart { slots = [] }
      if news != .nothing {
        put(newCases.removeFirst(), in: slot, id: batch.connections[index].occurrence.id + firstID)
      }
      let second = batch.connections[index].occurrence.opened.time.seconds
      if slots[slot]?.seconds.contains(second) != true { judgeAgain(batch.connections[index], of: batch) }
      guard let judged = slots[slot]?.judged else { preconditionFailure("a slot with no case") }
      return judged
    }
    for index in cases.indices {
      var occurrence = batch.connections[index].occurrence
      occurrence.id += firstID
      receive(LazyRecord(of: cases[index], occurrence, steps: batch.steps[batch.connections[index].steps]))
    }
  }

  private func put(_ new: Case, in index: Int, id: Int) {
    while slots.count <= index { slots.append(nil) }
    slots[index] = slot(index, for: new) { [maker] in maker.record(of: new, id: id, later: nil) }
  }

  /// For a connection that came after its case's judgement ran out.
  @inline(never)
  private func judgeAgain(_ connection: ConnectionBatch.Connection, of batch: ConnectionBatch) {
    guard let known = slots[connection.slot]?.known else { return }
    let later = (connection.occurrence, Array(batch.steps[connection.steps]))
    let id = connection.occurrence.id + firstID
    slots[connection.slot] = slot(connection.slot, for: known) { [maker] in
      maker.record(of: known, id: id, later: later)
    }
  }

  private func slot(_ index: Int, for known: Case, judge: @escaping () -> ConnectionRecord) -> Slot
  {
    let model = judge()
    return Slot(
      seconds: Facts.secondsOfEqualTime(as: model.observation),
      judged: JudgedCase(model, slot: index, judgeAgain: judge), known: known)
  }
}

extension Facts {
  /// Seconds in which the connection would have had the same facts.
  fileprivate static func secondsOfEqualTime(as observation: Observation) -> ClosedRange<Int> {
    let second = observation.opened.time.seconds
    let midnight = second - max(second % Timestamp.secondsPerDay, 0)
    func time(at second: Int, microseconds: Int) -> Timestamp {
      var moved = observation
      moved.opened.time = Timestamp(seconds: second, microseconds: microseconds)
      return Facts.time(of: moved)
    }
    // The time of the facts only ever rises, so what holds at both ends holds in between.
    let own = Facts.time(of: observation)
    let spans = [
      midnight...midnight + Timestamp.secondsPerDay - 1, second...second + 60, second...second,
    ]
    return spans.first {
      time(at: $0.lowerBound, microseconds: 0) == own
        && time(at: $0.upperBound, microseconds: 999_999) == own
    } ?? .min ... .min
  }
}
