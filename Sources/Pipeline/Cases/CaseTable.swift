import Dissectors
import Evidence
import Wire

/// The first of the connections that differ only in their occurrences.
final class Case: Sendable {
  let first: FlatObservation

  init(_ first: consuming FlatObservation) { self.first = first }
}

/// Connections on their way from a source to the pipeline. Each names its case by a
/// slot, and only a new case travels whole.
struct ConnectionBatch: Sendable {
  struct Connection: Sendable {
    var occurrence: Occurrence
    /// Where the batch has its steps.
    var steps: Range<Int>
    var slot: Int
    var news: News
  }

  /// What happens to a connection's slot first.
  enum News: Sendable {
    case nothing
    /// The next of `newCases` goes into it.
    case newCase
    /// The same, once every slot has been emptied.
    case freshStart
  }

  var connections: [Connection] = []
  var newCases: [Case] = []
  /// Of every connection, in order.
  var steps: [Step] = []
  /// What a source without packets gives in their place.
  var loads: [Observation] = []

  var count: Int { connections.count + loads.count }

  /// Past the end, the slot that keeps nothing.
  func slot(at index: Int) -> Int {
    index < connections.count ? connections[index].slot : CaseTable.passingSlot
  }
}

/// Gives equal cases one slot.
struct CaseTable: ~Copyable {
  struct Waiting: ~Copyable {
    var hash: UInt64 = 0
    var observation: FlatObservation = FlatObservation(kind: .tls)
  }

  /// Past either limit, it starts afresh.
  static let caseLimit: Int = 32_768
  static let byteLimit: Int = 32 << 20
  /// Past this many, a case without a ServerHello must come twice to be kept, so that a
  /// scan or a flood takes no room.
  static let freeCaseCount: Int = 4096
  /// For a case that is not kept.
  static let passingSlot: Int = 0

  /// Connections are looked up in groups, so that their waits for memory overlap.
  private static let groupSize: Int = 16

  /// Connections that have been added, but are not in a batch yet.
  private(set) var waitingCount: Int = 0
  private var waiting: Slab<Waiting> = Slab(capacity: groupSize)
  private let hasher: QuickHash = QuickHash()
  /// Two cases with one hash take turns in a slot. Slot 1 is the first.
  private var slots: QuickCache<(slot: Int, known: Case?)> = QuickCache(filler: (0, nil))
  private var byteCount: Int = 0
  private var seenOnce: QuickCache<Void> = QuickCache(capacity: caseLimit, filler: ())

  /// Takes the observation, and leaves a spent one in its place.
  mutating func add(_ observation: inout FlatObservation, to batch: inout ConnectionBatch) {
    if waitingCount == waiting.count { waiting.append(Waiting()) }
    let hash = observation.caseHash(with: hasher)
    slots.prefetch(hash)
    waiting[waitingCount].hash = hash
    swap(&waiting[waitingCount].observation, &observation)
    waitingCount += 1
    if waitingCount == Self.groupSize { moveWaiting(to: &batch) }
  }

  mutating func moveWaiting(to batch: inout ConnectionBatch) {
    for index in 0..<waitingCount {
      guard let place = slots.place(of: waiting[index].hash) else { continue }
      prefetch(
        slots[place].known.map(ObjectIdentifier.init), byteCount: MemoryLayout<FlatObservation>.size
      )
    }
    for index in 0..<waitingCount { move(waitingAt: index, to: &batch) }
    waitingCount = 0
  }

  private mutating func move(waitingAt index: Int, to batch: inout ConnectionBatch) {
    let firstStep = batch.steps.count
    batch.steps += waiting[index].observation.steps
    var connection = ConnectionBatch.Connection(
      occurrence: waiting[index].observation.occurrence, steps: firstStep..<batch.steps.count,
      slot: Self.passingSlot, news: .nothing)
    let hash = waiting[index].hash
    if let place = slots.place(of: hash),
      slots[place].known?.first.isSameCase(as: waiting[index].observation) == true
    {
      connection.slot = slots[place].slot
    } else {
      let new = Case(waiting[index].observation.copy())
      (connection.slot, connection.news) = keep(new, for: hash)
      batch.newCases.append(new)
    }
    batch.connections.append(consume connection)
  }

  private mutating func keep(_ new: Case, for hash: UInt64)
    -> (slot: Int, news: ConnectionBatch.News)
  {
    if slots.count >= Self.freeCaseCount, !new.first.outline.isNegotiated,
      seenOnce.place(of: hash) == nil
    {
      seenOnce.store((), for: hash)
      return (Self.passingSlot, .newCase)
    }
    let isFull = slots.count == Self.caseLimit || byteCount > Self.byteLimit
    if isFull {
      slots = QuickCache(filler: (0, nil))
      byteCount = 0
    }
    byteCount += new.first.outline.chain?.byteCount ?? 0
    let slot = slots.place(of: hash).map { slots[$0].slot } ?? slots.count + 1
    slots.store((slot, new), for: hash)
    return (slot, isFull ? .freshStart : .newCase)
  }
}
