import Evidence
import Pipeline
import Text
import Wire

/// The JSON of each case, with a gap for every value that another of its connections would change.
/// The text between two gaps is kept once for all the cases that have it.
struct CaseTemplates: ~Copyable {
  /// Past this it is better to start afresh.
  private static let byteLimit: Int = 48 << 20

  enum Gap {
    case id, frame, time, clientAddress, clientPort
    case frameOfStep(UInt8)
    /// The frame, and the member that follows it.
    case momentOfStep(UInt8)
    /// Only ends a piece of text, so that what follows can be shared.
    case nothing
  }

  /// Notes where the gaps lie while a connection is written.
  struct Marks {
    fileprivate var places: [(gap: Gap, bytes: Range<Int>)] = []

    /// A nil value is left out.
    @inline(__always)
    mutating func member(
      _ name: StaticString, _ value: (some JSONValue)?, as gap: Gap?, to json: inout JSONWriter
    ) {
      guard let value else { return }
      json.key(name)
      let start = json.byteCount
      value.writeJSON(to: &json)
      if let gap { places.append((gap, start..<json.byteCount)) }
    }

    /// One gap holds both, since steps make up most of a connection's gaps.
    @inline(__always)
    mutating func members(frame: Int, microseconds: Int, ofStep index: UInt8, to json: inout JSONWriter) {
      json.key("frame")
      let start = json.byteCount
      frame.writeJSON(to: &json)
      json.member("us", microseconds)
      places.append((.momentOfStep(index), start..<json.byteCount))
    }

    mutating func removeAll() { places.removeAll(keepingCapacity: true) }

    mutating func endPiece(in json: borrowing JSONWriter) {
      places.append((.nothing, json.byteCount..<json.byteCount))
    }
  }

  /// A piece of `text`, and the gap after it.
  private struct Part {
    var start: Int32
    var count: UInt16
    var gap: Gap
  }

  private let hasher: QuickHash = QuickHash()
  private var text: [UInt8] = []
  /// Where a piece with this hash starts.
  private var starts: QuickCache<Int32> = QuickCache(filler: 0)
  private var parts: [Part] = []
  private var partsOfCases: CaseMemo<Range<Int32>> = CaseMemo()

  var isFull: Bool {
    text.count + 16 * parts.count + 64 * starts.count > Self.byteLimit
  }

  mutating func add(_ written: ByteReader, marks: Marks, for record: LazyRecord) {
    // Pages that are never written take no memory, whereas growing would leave copies behind.
    if parts.count > 1024 {
      text.reserveCapacity(Self.byteLimit)
      parts.reserveCapacity(Self.byteLimit / 16)
    }
    let first = parts.count
    var position = 0
    for (gap, bytes) in marks.places {
      add(written.prefix(bytes.lowerBound).dropFirst(position), before: gap)
      position = bytes.upperBound
    }
    add(written.dropFirst(position), before: .nothing)
    partsOfCases[record] = Int32(first)..<Int32(parts.count)
  }

  /// Returns false, having written nothing, unless the case has been added.
  func write(_ record: LazyRecord, to output: inout TextBuffer) -> Bool {
    guard let range = partsOfCases[record], let occurrence = record.occurrence else { return false }
    let steps = record.steps
    text.withReader { text in
      for part in parts[Int(range.lowerBound)..<Int(range.upperBound)] {
        output.write(first: Int(part.count), of: text.dropFirst(Int(part.start)))
        switch part.gap {
        case .id: output.write(occurrence.id)
        case .frame: output.write(occurrence.opened.frame)
        case .time: output.writeQuoted { $0.write(occurrence.opened.time) }
        case .clientAddress: output.writeQuoted { $0.write(occurrence.client.address) }
        case .clientPort: output.write(Int(occurrence.client.port))
        case .frameOfStep(let index): output.write(steps[steps.startIndex + Int(index)].moment.frame)
        case .momentOfStep(let index):
          let moment = steps[steps.startIndex + Int(index)].moment
          output.write(moment.frame)
          output.write(literal: #","us":"#)
          output.write(moment.time.microseconds - occurrence.opened.time.microseconds)
        case .nothing: break
        }
      }
    }
    return true
  }

  private mutating func add(_ whole: ByteReader, before gap: Gap) {
    var rest = whole
    while rest.count > UInt16.max { addPiece(rest.read(upTo: Int(UInt16.max)), before: .nothing) }
    addPiece(rest, before: gap)
  }

  private mutating func addPiece(_ piece: ByteReader, before gap: Gap) {
    let hash = hasher.hash(piece)
    var start = starts.place(of: hash).map { Int(starts[$0]) } ?? text.count
    if !text.withReader({ $0.dropFirst(start).prefix(piece.count).equals(piece) }) {
      start = text.count
      starts.store(Int32(start), for: hash)
      text.append(bytes: piece)
    }
    parts.append(Part(start: Int32(start), count: UInt16(piece.count), gap: gap))
  }
}
