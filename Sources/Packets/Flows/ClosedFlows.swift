import Evidence
import Wire

/// Flows that have closed, remembered so that a straggling packet is not taken for a new flow.
///
/// Almost none is looked at again, and in the flow table they would crowd the processor's cache. So
/// they are written in order round a ring, and are forgotten by moving the ring's start.
struct ClosedFlows {
  /// What only a flow that may be read again needs.
  private final class Watched {
    let id: Int
    let frame: Int
    let owner: Owner?
    let watch: FlowTable.Watch

    init(_ entry: borrowing FlowTable.Entry) {
      id = entry.id
      frame = entry.opened.frame
      owner = entry.owner
      watch = entry.watch
    }
  }

  private struct Record {
    var lastSeen: Int
    var opened: Timestamp
    var watched: Watched?
    var key: FlowKey
    var initiatorIsLower: Bool
    var wasRecognised: Bool
    var isTaken: Bool = false
    /// The number of the record before it in its bucket.
    var previous: UInt32 = 0
    var initiatorStart: SequenceNumber?
    var hasSYN: (initiator: Bool, responder: Bool)
    var responderStart: SequenceNumber?
  }

  private struct Bucket {
    var latest: UInt32 = .max
    /// A bit from the hash of each of its records, so that most searches read none.
    var marks: UInt32 = 0
  }

  private let hasher: QuickHash = QuickHash()
  /// Each lies at its number, modulo the count of buckets.
  private var records: [Record?] = []
  private var buckets: [Bucket] = []
  private var oldest: UInt32 = 0
  private var count: Int = 0

  mutating func add(_ entry: borrowing FlowTable.Entry) {
    if count == FlowLimits.closedCount { forgetOldest() }
    if count == buckets.count { grow() }
    var record = Record(
      lastSeen: entry.lastSeen, opened: entry.opened.time, key: entry.key,
      initiatorIsLower: entry.initiatorIsLower, wasRecognised: entry.wasRecognised,
      initiatorStart: entry.initiatorStart, hasSYN: entry.hasSYN,
      responderStart: entry.responderStart)
    if case .nothing = entry.watch {} else { record.watched = Watched(entry) }
    append(record)
  }

  /// Gives a flow back, and forgets it.
  mutating func take(_ key: FlowKey) -> FlowTable.Entry? {
    guard count > 0 else { return nil }
    let hash = key.hash(with: hasher)
    let bucket = buckets[place(hash)]
    guard bucket.marks & Self.mark(hash) != 0 else { return nil }
    var number = bucket.latest
    while isKept(number), let record = records[place(Int(number))] {
      if record.key == key {
        guard !record.isTaken else { return nil }
        records[place(Int(number))]?.isTaken = true
        return Self.entry(from: record)
      }
      number = record.previous
    }
    return nil
  }

  mutating func forget(lastSeenBefore clock: Int) {
    while count > 0, records[place(Int(oldest))]?.lastSeen ?? .min < clock { forgetOldest() }
  }

  private mutating func forgetOldest() {
    oldest &+= 1
    count -= 1
  }

  private mutating func append(_ record: consuming Record) {
    let number = oldest &+ UInt32(count)
    let hash = record.key.hash(with: hasher)
    var bucket = buckets[place(hash)]
    if !isKept(bucket.latest) { bucket = Bucket(latest: oldest &- 1) }
    record.previous = bucket.latest
    records[place(Int(number))] = record
    buckets[place(hash)] = Bucket(latest: number, marks: bucket.marks | Self.mark(hash))
    count += 1
  }

  private mutating func grow() {
    let size = max(2 * buckets.count, 256)
    let old = exchange(&records, with: Array(repeating: nil, count: size))
    let start = Int(oldest)
    buckets = Array(repeating: Bucket(), count: size)
    oldest = 0
    count = 0
    for offset in old.indices {
      if let record = old[(start + offset) % old.count] { append(record) }
    }
  }

  private func isKept(_ number: UInt32) -> Bool { number &- oldest < count }
  private func place(_ number: Int) -> Int { number & (buckets.count &- 1) }
  private static func mark(_ hash: Int) -> UInt32 { 1 &<< UInt32(truncatingIfNeeded: hash >> 32) }

  private static func entry(from record: Record) -> FlowTable.Entry {
    var entry = FlowTable.Entry(
      key: record.key, initiatorIsLower: record.initiatorIsLower, id: record.watched?.id ?? 0,
      opened: Moment(frame: record.watched?.frame ?? 0, time: record.opened))
    entry.wasRecognised = record.wasRecognised
    entry.watch = record.watched?.watch ?? .nothing
    entry.owner = record.watched?.owner
    entry.hasSYN = record.hasSYN
    entry.initiatorStart = record.initiatorStart
    entry.responderStart = record.responderStart
    return entry
  }
}
