import Evidence
import Wire

/// Both ends of a flow, in a fixed order so that either direction finds it.
struct FlowKey: Equatable {
  private var lowerAddress: IPAddress
  private var upperAddress: IPAddress
  private var lowerPort: UInt16
  private var upperPort: UInt16
  private var isTCP: Bool

  @inline(__always)
  init(_ transport: Transport, _ one: Endpoint, _ other: Endpoint) {
    let (lower, upper) = Self.isLower(one, than: other) ? (one, other) : (other, one)
    (lowerAddress, lowerPort) = (lower.address, lower.port)
    (upperAddress, upperPort) = (upper.address, upper.port)
    isTCP = transport == .tcp
  }

  var lower: Endpoint { Endpoint(address: lowerAddress, port: lowerPort) }
  var upper: Endpoint { Endpoint(address: upperAddress, port: upperPort) }

  static func isLower(_ one: Endpoint, than other: Endpoint) -> Bool {
    (one.port, one.address.low, one.address.high) < (
      other.port, other.address.low, other.address.high
    )
  }

  @inline(__always)
  func hash(with hasher: QuickHash) -> Int {
    let ports = UInt64(lowerPort) << 16 | UInt64(upperPort)
    let lower = hasher.mix(lowerAddress.high ^ ports, lowerAddress.low)
    let upper = hasher.mix(upperAddress.high, upperAddress.low)
    return Int(truncatingIfNeeded: hasher.mix(lower, upper &+ ports))
  }
}

/// A hash table of flows, each also queued by its stage in order of last packet, so that finding,
/// expiring and evicting all take constant time.
struct FlowTable {
  enum Stage: UInt8, CaseIterable {
    case opening, active
    /// Reset, but still read for what was in flight.
    case draining
    case finished, closed
  }

  /// What makes a finished flow active again.
  enum Watch {
    case nothing
    case bytes(from: Side, at: SequenceNumber)
    case opening(from: Side?)
  }

  struct Entry {
    var key: FlowKey
    var initiatorIsLower: Bool
    /// Whether a dissector knew the protocol.
    var wasRecognised: Bool = false
    var watch: Watch = .nothing
    fileprivate(set) var stage: Stage = .opening
    /// Whether a SYN gave each side's start.
    var hasSYN: (initiator: Bool, responder: Bool) = (false, false)
    /// How often the initiator has sent its SYN while nothing else was heard.
    var unansweredCount: UInt8 = 0
    /// The first sequence number seen from each side. For datagrams they hold the dissector's latest
    /// tag and its first, which differ after QUIC's Retry.
    var initiatorStart: SequenceNumber?
    var responderStart: SequenceNumber?
    fileprivate var nextInBucket: Int32 = none
    fileprivate var older: Int32 = none
    fileprivate var newer: Int32 = none
    fileprivate(set) var lastSeen: Int = 0
    var id: Int
    var opened: Moment
    var owner: Owner?
    var conversation: Conversation?

    init(key: FlowKey, initiatorIsLower: Bool, id: Int, opened: Moment) {
      self.key = key
      self.initiatorIsLower = initiatorIsLower
      self.id = id
      self.opened = opened
    }

    func flow(over transport: Transport) -> Flow {
      var flow = Flow(
        id: id, transport: transport, initiator: initiatorIsLower ? key.lower : key.upper,
        responder: initiatorIsLower ? key.upper : key.lower, opened: opened)
      flow.owner = owner
      flow.wasRecognised = wasRecognised
      return flow
    }
  }

  private struct Queue {
    var oldest: Int32 = none
    var newest: Int32 = none
    var count: Int = 0
  }

  private static var none: Int32 { -1 }

  private let hasher: QuickHash = QuickHash()
  private var entries: [Entry] = []
  private var buckets: [Int32] = Array(repeating: none, count: 256)
  private var queues: [Queue] = Stage.allCases.map { _ in Queue() }
  private var firstFree: Int32 = none

  subscript(index: Int) -> Entry {
    // A `_read` accessor would allocate a frame wherever it is not inlined.
    @inline(__always) get { entries[index] }
    _modify { yield &entries[index] }
  }

  func count(in stage: Stage) -> Int { queues[Int(stage.rawValue)].count }
  func oldest(in stage: Stage) -> Int? { Self.index(queues[Int(stage.rawValue)].oldest) }
  func next(after index: Int) -> Int? { Self.index(entries[index].newer) }

  @inline(__always)
  func find(_ key: FlowKey) -> Int? {
    var link = buckets[bucket(for: key)]
    while link != Self.none, entries[Int(link)].key != key {
      link = entries[Int(link)].nextInBucket
    }
    return Self.index(link)
  }

  mutating func insert(_ entry: Entry, clock: Int) -> Int {
    // Buckets are kept sparse, because each entry passed over in one is a cache miss.
    if firstFree == Self.none, entries.count * 4 >= buckets.count { growBuckets() }
    let index = Self.index(firstFree) ?? entries.count
    if index == entries.count {
      entries.append(entry)
    } else {
      firstFree = entries[index].nextInBucket
      entries[index] = entry
    }
    addToBucket(index)
    enqueue(index, in: .opening, clock: clock)
    return index
  }

  /// Makes the entry the newest of `stage`.
  mutating func move(_ index: Int, to stage: Stage, clock: Int) {
    if entries[index].stage == stage, entries[index].newer == Self.none {
      entries[index].lastSeen = clock
      return
    }
    dequeue(index)
    enqueue(index, in: stage, clock: clock)
  }

  mutating func remove(_ index: Int) {
    dequeue(index)
    let bucket = bucket(for: entries[index].key)
    if buckets[bucket] == index {
      buckets[bucket] = entries[index].nextInBucket
    } else {
      var before = Int(buckets[bucket])
      while entries[before].nextInBucket != index { before = Int(entries[before].nextInBucket) }
      entries[before].nextInBucket = entries[index].nextInBucket
    }
    entries[index].owner = nil
    entries[index].nextInBucket = firstFree
    firstFree = Int32(index)
  }

  private static func index(_ link: Int32) -> Int? { link == none ? nil : Int(link) }

  @inline(__always)
  private func bucket(for key: FlowKey) -> Int { key.hash(with: hasher) & (buckets.count &- 1) }

  private mutating func addToBucket(_ index: Int) {
    let bucket = bucket(for: entries[index].key)
    entries[index].nextInBucket = buckets[bucket]
    buckets[bucket] = Int32(index)
  }

  /// Only called with no free entries, so every entry belongs in a bucket.
  private mutating func growBuckets() {
    buckets = Array(repeating: Self.none, count: buckets.count * 2)
    for index in entries.indices { addToBucket(index) }
  }

  private mutating func enqueue(_ index: Int, in stage: Stage, clock: Int) {
    let queue = Int(stage.rawValue)
    let older = queues[queue].newest
    entries[index].stage = stage
    entries[index].lastSeen = clock
    entries[index].older = older
    entries[index].newer = Self.none
    if older == Self.none {
      queues[queue].oldest = Int32(index)
    } else {
      entries[Int(older)].newer = Int32(index)
    }
    queues[queue].newest = Int32(index)
    queues[queue].count += 1
  }

  private mutating func dequeue(_ index: Int) {
    let queue = Int(entries[index].stage.rawValue)
    let (older, newer) = (entries[index].older, entries[index].newer)
    if older == Self.none {
      queues[queue].oldest = newer
    } else {
      entries[Int(older)].newer = newer
    }
    if newer == Self.none {
      queues[queue].newest = older
    } else {
      entries[Int(newer)].older = older
    }
    queues[queue].count -= 1
  }
}
