/// In order from best to worst.
package enum Verdict: String, CaseIterable, Comparable, Sendable {
  case pass, exempt, excepted, undetermined, fail

  package var rank: Int {
    switch self {
    case .pass: 0
    case .exempt: 1
    case .excepted: 2
    case .undetermined: 3
    case .fail: 4
    }
  }

  package static func < (left: Verdict, right: Verdict) -> Bool { left.rank < right.rank }
}
