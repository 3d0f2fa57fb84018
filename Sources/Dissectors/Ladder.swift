import Evidence

/// A connection's first steps without their moments, in a form that is compared at once.
struct Ladder: Equatable, Sendable {
  static var length: Int { 16 }

  private var rungs: SIMD16<UInt16> = .zero

  init() {}

  init(_ steps: borrowing [Step]) {
    for index in 0..<min(steps.count, Self.length) { rungs[index] = Self.rung(steps[index]) }
  }

  /// Never 0. Six bits take the kind and the sender.
  static func rung(_ step: Step) -> UInt16 {
    let alert = step.alert.map { UInt16($0.rawValue) + 1 } ?? 0
    return alert << 6 | UInt16(Step.index(of: step.kind, from: step.sender) + 1)
  }

  var hash: UInt64 {
    var hash: UInt64 = 0
    for index in rungs.indices { hash = hash &* 61 &+ UInt64(rungs[index]) }
    return hash
  }
}
