import PropertyList
import Text
import Wire

/// Picks a few short values out of JSON of any size, in constant memory. It checks only as much
/// of the syntax as it needs to know where it is, and takes any number of top-level values.
struct JSONSkimmer {
  /// Longer values are cut.
  static let valueLimit: Int = 64 << 10
  static let depthLimit: Int = 1024
  private static let pathLimit: Int = 128

  enum Event {
    case value(path: String, text: String)
    case endOfRecord(line: Int)
  }

  private struct Container {
    let path: String
    let isObject: Bool
    /// The path of the value that comes next, or nil while a key does.
    var next: String?
  }

  private enum State {
    case between, inString, afterBackslash, inWord, damaged
  }

  private(set) var line: Int = 1

  private let recordPath: String
  private let isWanted: (_ path: String) -> Bool
  private var containers: [Container] = []
  private var state: State = .between
  /// The text being read, or nil if nobody wants it.
  private var token: [UInt8]?
  private var events: [Event] = []

  /// A path is the keys that lead to a value, with `*` for an array: `/log/entries/*`.
  init(recordsAt recordPath: String, isWanted: @escaping (_ path: String) -> Bool) {
    self.recordPath = recordPath
    self.isWanted = isWanted
  }

  var isDamaged: Bool { state == .damaged }
  var isInsideValue: Bool { !containers.isEmpty }

  mutating func events(in bytes: [UInt8]) -> [Event] {
    var rest = bytes[...]
    while let byte = rest.first, state != .damaged {
      switch state {
      case .inString: readString(&rest)
      case .afterBackslash:
        keep(rest.prefix(1))
        state = .inString
        rest = rest.dropFirst()
      default:
        take(byte)
        rest = rest.dropFirst()
      }
    }
    return exchange(&events, with: [])
  }

  private mutating func readString(_ rest: inout ArraySlice<UInt8>) {
    let plain = rest.prefix {
      $0 != UInt8(ascii: "\"") && $0 != UInt8(ascii: "\\") && $0 != UInt8(ascii: "\n")
    }
    keep(plain)
    rest = rest[plain.endIndex...]
    switch rest.popFirst() {
    case nil: return
    case UInt8(ascii: "\""): endToken()
    case UInt8(ascii: "\\"):
      keep("\\".utf8)
      state = .afterBackslash
    default: state = .damaged
    }
  }

  private mutating func take(_ byte: UInt8) {
    let isPunctuation = "{}[],:\"".utf8.contains(byte)
    guard isPunctuation || byte <= UInt8(ascii: " ") else {
      if state == .between { beginToken(.inWord) }
      return keep(CollectionOfOne(byte))
    }
    if state == .inWord { endToken() }
    switch byte {
    case UInt8(ascii: "\n"): line += 1
    case UInt8(ascii: "\""): beginToken(.inString)
    case UInt8(ascii: "{"), UInt8(ascii: "["): open(isObject: byte == UInt8(ascii: "{"))
    case UInt8(ascii: "}"), UInt8(ascii: "]"): close(isObject: byte == UInt8(ascii: "}"))
    case UInt8(ascii: ",") where containers.last?.isObject == true:
      containers[containers.count - 1].next = nil
    default: return
    }
  }

  private mutating func open(isObject: Bool) {
    guard containers.count < Self.depthLimit,
      let path = containers.isEmpty ? "" : containers.last?.next
    else {
      state = .damaged
      return
    }
    containers.append(
      Container(path: path, isObject: isObject, next: isObject ? nil : Self.join(path, "*")))
  }

  private mutating func close(isObject: Bool) {
    guard let closed = containers.popLast(), closed.isObject == isObject else {
      state = .damaged
      return
    }
    if isObject, closed.path == recordPath { events.append(.endOfRecord(line: line)) }
  }

  private mutating func beginToken(_ kind: State) {
    state = kind
    let isKept = containers.last.map { $0.next.map(isWanted) ?? true } ?? false
    token = isKept ? [] : nil
  }

  private mutating func keep(_ bytes: some Collection<UInt8>) {
    guard let count = token?.count else { return }
    token?.append(contentsOf: bytes.prefix(Self.valueLimit - count))
  }

  private mutating func endToken() {
    let isWord = exchange(&state, with: .between) == .inWord
    guard let bytes = token.take(), let container = containers.last else { return }
    let text = Self.unescaped(bytes)
    if let path = container.next {
      if !isWord || text != "null" { events.append(.value(path: path, text: text)) }
    } else {
      containers[containers.count - 1].next = Self.join(container.path, text)
    }
  }

  private static func join(_ path: String, _ key: String) -> String {
    path.utf8.count + key.utf8.count < pathLimit ? path + "/" + key : "…"
  }

  /// A value that was cut inside an escape is left as it is.
  private static func unescaped(_ bytes: [UInt8]) -> String {
    let isEscaped = bytes.contains(UInt8(ascii: "\\"))
    let parsed = isEscaped ? try? JSONReader.parse("[\"".utf8 + bytes + "\"]".utf8) : nil
    return parsed?.elements?.first?.string ?? String(decoding: bytes, as: UTF8.self)
  }
}

extension [UInt8] {
  /// The first byte that is neither white space nor part of a byte-order mark.
  var firstVisible: UInt8? {
    first { $0 > UInt8(ascii: " ") && !String.byteOrderMark.contains($0) }
  }

  /// Whether JSON has this quoted key at any depth. Inside a string, its quotes would be escaped.
  func hasJSONKey(_ quoted: StaticString) -> Bool {
    withReader { bytes in
      var rest = bytes
      while let start = rest.firstIndex(of: quoted) {
        rest = rest.dropFirst(start + quoted.utf8CodeUnitCount)
        if rest.prefix(16).array.firstVisible == UInt8(ascii: ":") { return true }
      }
      return false
    }
  }
}
