import Evidence
import Text
import Wire

/// Reads a text that lists loads, in chunks that may end anywhere.
package protocol LoadReader {
  static var kind: Account.Kind { get }
  /// `head` is the start of a file, and may end anywhere.
  static func recognises(_ head: [UInt8]) -> Bool

  init()
  var losses: Losses { get }
  mutating func add(_ bytes: [UInt8], emit: (Observation) -> Void)
  /// For a stream that has fallen silent: gives up what was waiting for more lines.
  mutating func settle(emit: (Observation) -> Void)
  mutating func finish(emit: (Observation) -> Void)
}

extension LoadReader {
  package mutating func settle(emit: (Observation) -> Void) {}
}

/// What a reader could not turn into observations.
package struct Losses: Equatable, Sendable {
  package var isCutShort: Bool = false
  /// The line past which nothing could be read.
  package var damagedLine: Int?
  /// Lines or entries that were passed over.
  package private(set) var unreadableCount: Int = 0
  package private(set) var firstUnreadableLine: Int = 0
  /// Connections whose host the log does not name.
  package var hiddenHostCount: Int = 0

  package init() {}

  mutating func countUnreadable(line: Int) {
    if unreadableCount == 0 { firstUnreadableLine = line }
    unreadableCount += 1
  }
}

/// Cuts a stream into lines, whichever way they end.
struct LineSplitter {
  static let lineByteLimit: Int = 8 << 20

  struct Line {
    var number: Int
    /// Without a byte-order mark or the line's ending.
    var bytes: [UInt8] = []
    var isOverLimit: Bool = false
  }

  private var line: Line = Line(number: 1)
  private var followsReturn: Bool = false

  static func forEachLine(in text: [UInt8], _ body: (Line) -> Void) {
    var splitter = LineSplitter()
    for start in stride(from: 0, to: text.count, by: 64 << 10) {
      splitter.lines(in: Array(text[start...].prefix(64 << 10))).forEach(body)
    }
    body(splitter.takeLine())
  }

  mutating func lines(in bytes: [UInt8]) -> [Line] {
    var lines: [Line] = []
    var rest = bytes[...]
    while let first = rest.first {
      if exchange(&followsReturn, with: false), first == UInt8(ascii: "\n") {
        rest = rest.dropFirst()
        continue
      }
      let part = rest.prefix { $0 != UInt8(ascii: "\n") && $0 != UInt8(ascii: "\r") }
      let room = Self.lineByteLimit - line.bytes.count
      line.bytes += part.prefix(room)
      if part.count > room { line.isOverLimit = true }
      rest = rest.dropFirst(part.count)
      guard let ending = rest.popFirst() else { break }
      followsReturn = ending == UInt8(ascii: "\r")
      lines.append(takeLine())
    }
    return lines
  }

  /// At the end of the stream, this is the line that has no ending.
  mutating func takeLine() -> Line {
    var whole = exchange(&line, with: Line(number: line.number + 1))
    // Files that were joined have one on any line.
    if whole.bytes.starts(with: String.byteOrderMark) {
      whole.bytes.removeFirst(String.byteOrderMark.count)
    }
    return whole
  }
}

extension Timestamp {
  /// Parses `2026-03-02 10:15:04.120000+0100`, also with `T`, `Z` or `+01:00`. It needs the zone.
  init?(zoned text: some StringProtocol) {
    let bytes = Array(text.utf8.prefix(40))
    guard bytes.count > 19,
      let local = Timestamp(
        String(decoding: bytes[..<10] + "T".utf8 + bytes[11..<19], as: UTF8.self) + "Z")
    else { return nil }
    let fraction =
      bytes[19] == UInt8(ascii: ".") ? bytes[20...].prefix(while: \.isDigit) : bytes[19..<19]
    let zone = bytes[fraction.endIndex...]
    let digits = zone.dropFirst().filter(\.isDigit)
    guard zone.elementsEqual("Z".utf8) || digits.count == 4 && "+-".utf8.contains(zone.first ?? 0)
    else { return nil }
    let offset = Int(String(decoding: digits, as: UTF8.self)) ?? 0
    let sign = zone.first == UInt8(ascii: "-") ? -1 : 1
    let microseconds = String(decoding: (fraction + "000000".utf8).prefix(6), as: UTF8.self)
    self.init(
      seconds: local.seconds - sign * (offset / 100 * 3600 + offset % 100 * 60),
      microseconds: Int(microseconds) ?? 0)
  }
}
