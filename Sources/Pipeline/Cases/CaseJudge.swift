import ATS
import Evidence
import Trust
import Wire

/// Judges one source's connections, each case once for as long as time cannot change its verdict.
struct CaseJudge {
  private final class Judged {
    /// As it came, but with its chain checked.
    let observation: Observation
    /// Of one connection. The others differ from it only in their occurrence.
    var model: ConnectionRecord?
    var seconds: ClosedRange<Int> = 0...0

    init(_ observation: Observation) { self.observation = observation }
  }

  private let judges: JudgeSet
  private let inspector: ChainInspector
  private let file: String
  /// What to add to the source's ids.
  private let firstID: Int
  private var slots: [Judged?] = []

  init(judges: JudgeSet, inspector: ChainInspector, file: String, firstID: Int) {
    self.judges = judges
    self.inspector = inspector
    self.file = file
    self.firstID = firstID
  }

  mutating func judge(_ batch: ConnectionBatch, receive: (ConnectionRecord) -> Void) {
    var newCases = batch.newCases[...]
    var moments = batch.moments[...]
    for connection in batch.connections {
      if connection.isNewCase { put(newCases.removeFirst(), in: connection.slot) }
      guard let judged = slots[connection.slot] else { preconditionFailure("a slot with no case") }
      var occurrence = connection.occurrence
      occurrence.id += firstID
      receive(record(of: judged, occurrence, moments: moments))
      moments = moments.dropFirst(judged.observation.steps.count)
    }
  }

  private mutating func put(_ new: Case, in slot: Int) {
    var observation = new.observation
    if let sent = new.chain { observation.chain = .seen(inspector.inspect(sent)) }
    while slots.count <= slot { slots.append(nil) }
    slots[slot] = Judged(observation)
  }

  private func record(of judged: Judged, _ occurrence: Occurrence, moments: ArraySlice<Moment>)
    -> ConnectionRecord
  {
    let second = occurrence.opened.time.seconds
    if let model = judged.model, judged.seconds.contains(second) {
      return ConnectionRecord(like: model, occurrence, moments: moments)
    }
    var observation = judged.observation
    observation.take(occurrence, moments: moments)
    let model = judges.record(observation, file: file)
    judged.model = model
    judged.seconds = Facts.secondsOfEqualTime(as: observation)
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
