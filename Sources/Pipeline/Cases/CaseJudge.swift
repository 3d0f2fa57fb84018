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
    for index in batch.connections.indices where batch.connections[index].slot < slots.count {
      slots[batch.connections[index].slot].map { ObjectIdentifier($0.judged) }?.prefetch()
    }
    var newCases = batch.newCases[...]
    for connection in batch.connections {
      var occurrence = connection.occurrence
      occurrence.id += firstID
      let steps = batch.steps[connection.steps]
      if connection.news == .freshStart { slots = [] }
      if connection.news != .nothing {
        put(newCases.removeFirst(), in: connection.slot, id: occurrence.id)
      }
      if slots[connection.slot]?.seconds.contains(occurrence.opened.time.seconds) == false {
        judgeAgain(connection.slot, for: occurrence, steps: Array(steps))
      }
      guard let judged = slots[connection.slot]?.judged else { preconditionFailure("an empty slot") }
      receive(LazyRecord(of: judged, occurrence, steps: steps))
    }
  }

  private func put(_ new: Case, in index: Int, id: Int) {
    while slots.count <= index { slots.append(nil) }
    slots[index] = slot(index, for: new) { [maker] in maker.record(of: new, id: id, later: nil) }
  }

  /// For a connection that came after its case's judgement ran out.
  @inline(never)
  private func judgeAgain(_ index: Int, for occurrence: Occurrence, steps: [Step]) {
    guard let known = slots[index]?.known else { return }
    slots[index] = slot(index, for: known) { [maker] in
      maker.record(of: known, id: occurrence.id, later: (occurrence, steps))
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
