import ATS
import Dissectors
import Evidence
import Trust
import Wire

/// Judges one source's connections, each case once for as long as time cannot change its verdict.
struct CaseJudge {
  /// A case, the latest of its connections to be judged, and the seconds in which that one stands
  /// for the others.
  private struct Slot {
    let known: Case
    let model: ConnectionRecord
    let seconds: ClosedRange<Int>
  }

  private let judges: JudgeSet
  private let inspector: ChainInspector
  private let file: String
  /// What to add to the source's ids.
  private let firstID: Int
  private var slots: [Slot?] = []

  init(judges: JudgeSet, inspector: ChainInspector, file: String, firstID: Int) {
    self.judges = judges
    self.inspector = inspector
    self.file = file
    self.firstID = firstID
  }

  mutating func judge(_ batch: ConnectionBatch, receive: (LazyRecord) -> Void) {
    for var load in batch.loads {
      load.id += firstID
      receive(LazyRecord(judges.record(load, file: file)))
    }
    var newCases = batch.newCases[...]
    for connection in batch.connections {
      var occurrence = connection.occurrence
      occurrence.id += firstID
      let moments = batch.moments[connection.moments]
      if connection.news == .freshStart { slots = [] }
      if connection.news != .nothing {
        put(newCases.removeFirst(), in: connection.slot, id: occurrence.id)
      }
      receive(
        LazyRecord(
          like: model(in: connection.slot, for: occurrence, moments: moments), occurrence,
          moments: moments))
    }
  }

  private mutating func put(_ new: Case, in index: Int, id: Int) {
    var observation = new.first.observation
    observation.id = id
    while slots.count <= index { slots.append(nil) }
    slots[index] = judge(observation, of: new)
  }

  private mutating func model(in index: Int, for occurrence: Occurrence, moments: ArraySlice<Moment>)
    -> ConnectionRecord
  {
    let second = occurrence.opened.time.seconds
    if slots[index]?.seconds.contains(second) == true, let model = slots[index]?.model {
      return model
    }
    guard let known = slots[index]?.known else { preconditionFailure("a slot with no case") }
    var observation = known.first.observation
    observation.take(occurrence, moments: moments)
    let judged = judge(observation, of: known)
    slots[index] = judged
    return judged.model
  }

  private func judge(_ unchecked: Observation, of known: Case) -> Slot {
    var observation = unchecked
    if let sent = known.first.outline.chain { observation.chain = .seen(inspector.inspect(sent)) }
    return Slot(
      known: known, model: judges.record(observation, file: file),
      seconds: Facts.secondsOfEqualTime(as: observation))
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
