import Evidence
import Wire

/// Connections on their way from a source's thread to the pipeline's. Each names its case by a
/// slot, and only a new case travels whole.
struct ConnectionBatch: Sendable {
  struct Connection: Sendable {
    var occurrence: Occurrence
    var slot: Int
    /// Whether the next of `newCases` goes into the slot first.
    var isNewCase: Bool
  }

  var connections: [Connection] = []
  var newCases: [Case] = []
  /// Of every connection's steps, in order.
  var moments: [Moment] = []
}

/// An observation without its occurrence.
struct Case: Sendable {
  var observation: Observation
  /// Still to be checked, and put into the observation.
  var chain: SentChain?
}

/// Gives equal cases one slot. It compares whole observations, so no field can be forgotten.
struct CaseTable {
  /// Past either limit, it starts afresh.
  static let caseLimit: Int = 32_768
  static let byteLimit: Int = 32 << 20
  /// Past this many, a case must come twice to be kept, so that hosts seen once take no room.
  static let freeCaseCount: Int = 4096
  /// For a case that is not kept.
  static let passingSlot: Int = 0

  private let hasher: QuickHash = QuickHash()
  private var slots: [QuickKey<UInt64>: Int] = [:]
  /// Slot 1 is the first.
  private var cases: [Case] = []
  private var byteCount: Int = 0
  private var seenOnce: RecentCache<QuickKey<UInt64>, Void> = RecentCache(capacity: caseLimit)

  /// Leaves only the case in `observation`.
  mutating func add(
    _ observation: inout Observation, chain: SentChain?, to batch: inout ConnectionBatch
  ) {
    let occurrence = observation.takeOccurrence(addingTo: &batch.moments)
    let key = QuickKey(hash: hash(of: observation, chain: chain))
    if let slot = slots[key], cases[slot - 1].chain === chain,
      cases[slot - 1].observation == observation
    {
      return batch.connections.append(.init(occurrence: occurrence, slot: slot, isNewCase: false))
    }
    let new = Case(observation: observation, chain: chain)
    batch.newCases.append(new)
    batch.connections.append(
      .init(occurrence: occurrence, slot: keep(new, for: key), isNewCase: true))
  }

  private mutating func keep(_ new: Case, for key: QuickKey<UInt64>) -> Int {
    if cases.count >= Self.freeCaseCount, seenOnce.value(for: key) == nil {
      seenOnce.store((), for: key)
      return Self.passingSlot
    }
    if cases.count == Self.caseLimit || byteCount > Self.byteLimit {
      slots = [:]
      cases = []
      byteCount = 0
    }
    byteCount += new.chain?.byteCount ?? 0
    if let slot = slots[key] {
      cases[slot - 1] = new
      return slot
    }
    cases.append(new)
    slots[key] = cases.count
    return cases.count
  }

  /// Takes in what most often tells cases apart. Two that differ elsewhere take turns in one slot.
  private func hash(of observation: borrowing Observation, chain: SentChain?) -> UInt64 {
    func address(_ object: AnyObject?) -> UInt64 {
      object.map { UInt64(UInt(bitPattern: ObjectIdentifier($0))) } ?? 0
    }
    var ladder = UInt64(truncatingIfNeeded: observation.owner?.process?.pid ?? 0)
    for step in observation.steps {
      ladder = ladder &* 61 &+ UInt64(Step.index(of: step.kind, from: step.sender))
    }
    let ends = hasher.mix(hasher.hash(observation.host.name), hasher.hash(observation.server))
    return hasher.mix(ends ^ ladder, hasher.mix(address(observation.offer), address(chain)))
  }
}
