import ATS
import Dissectors
import Evidence
import Trust
import Wire

/// Judges one source's connections, each case once for as long as time cannot change its verdict.
struct CaseJudge {
  private struct Slot {
    let known: Case
    let stepCount: Int
    /// The latest of its connections to be judged, and the seconds in which others are its like.
    var model: ConnectionRecord
    var seconds: ClosedRange<Int>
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
    var position = 0
    for connection in batch.connections {
      var occurrence = connection.occurrence
      occurrence.id += firstID
      if connection.news == .freshStart { slots = [] }
      while slots.count <= connection.slot { slots.append(nil) }
      let new = connection.news == .nothing ? nil : newCases.removeFirst()
      let count = new?.first.steps.count ?? slots[connection.slot]?.stepCount ?? 0
      let moments = batch.moments[position..<position + count]
      position += count
      if new == nil, slots[connection.slot]?.seconds.contains(occurrence.opened.time.seconds) == true,
        let model = slots[connection.slot]?.model
      {
        receive(LazyRecord(like: model, occurrence, moments: moments))
      } else if let known = new ?? slots[connection.slot]?.known {
        receive(LazyRecord(judge(known, in: connection.slot, occurrence, moments: moments)))
      } else {
        preconditionFailure("a slot with no case")
      }
    }
  }

  private mutating func judge(
    _ known: Case, in slot: Int, _ occurrence: Occurrence, moments: ArraySlice<Moment>
  ) -> ConnectionRecord {
    var observation = known.first.observation
    observation.take(occurrence, moments: moments)
    if let sent = known.first.outline.chain { observation.chain = .seen(inspector.inspect(sent)) }
    let model = judges.record(observation, file: file)
    slots[slot] = Slot(
      known: known, stepCount: moments.count, model: model,
      seconds: Facts.secondsOfEqualTime(as: observation))
    return model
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
