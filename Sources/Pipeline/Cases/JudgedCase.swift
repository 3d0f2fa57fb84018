import ATS
import Evidence
import Wire

/// A case that has been judged, by way of one of its connections.
package final class JudgedCase {
  package let gist: ConnectionRecord.Gist
  /// Small, and shared only with cases that come seldom or have had their day.
  package let slot: Int
  /// When a connection must begin for the judgement to hold for it.
  let seconds: ClosedRange<Int>
  private var kept: ConnectionRecord?
  private let judgeAgain: (() -> ConnectionRecord)?

  /// For a connection that is a case of its own.
  init(_ model: ConnectionRecord) {
    gist = model.gist
    slot = CaseTable.passingSlot
    seconds = .min ... .max
    kept = model
    judgeAgain = nil
  }

  init(in slot: Int, judge: @escaping () -> ConnectionRecord) {
    let model = judge()
    gist = model.gist
    self.slot = slot
    seconds = Facts.secondsOfEqualTime(as: model.observation)
    kept = model
    judgeAgain = judge
  }

  /// The record of that connection.
  package var model: ConnectionRecord {
    guard let model = kept ?? judgeAgain?() else { preconditionFailure("a case with no record") }
    kept = model
    return model
  }

  /// For a reporter that has taken all it needs. The record and its certificates are most of the
  /// memory that a long capture takes.
  package func releaseModel() {
    // The search for a server's preference looks at these again.
    if judgeAgain != nil, !gist.hasATSHello, !gist.isUnconfirmed { kept = nil }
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
