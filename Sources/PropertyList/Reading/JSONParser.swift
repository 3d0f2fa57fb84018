import Text
import Wire

/// Reads JSON (RFC 8259). Unless strict, it also takes comments and trailing commas, as Expo does.
struct JSONParser {
  var cursor: TextCursor
  let isStrict: Bool

  static func parse(_ cursor: TextCursor, isStrict: Bool) throws(InputError) -> Node {
    var parser = JSONParser(cursor: cursor, isStrict: isStrict)
    try parser.checkNotEmpty()
    let root = try parser.readValue(depth: 1)
    try parser.checkAtEnd()
    return root
  }

  mutating func checkNotEmpty() throws(InputError) {
    try skipSpace()
    if cursor.isAtEnd { throw InputError("is empty") }
  }

  mutating func checkAtEnd() throws(InputError) {
    try skipSpace()
    guard cursor.isAtEnd else { throw cursor.expected("the end of the file") }
  }

  mutating func readValue(depth: Int) throws(InputError) -> Node {
    try skipSpace()
    try cursor.countNode()
    let line = cursor.line
    let start = cursor.offset
    let value: Node.Value =
      switch cursor.current {
      case "\"": .string(try readString())
      case "{": try readObject(depth: depth)
      case "[": try readArray(depth: depth)
      case "t": try readWord("true", as: .boolean(true))
      case "f": try readWord("false", as: .boolean(false))
      case "n": try readWord("null", as: .null)
      default: try readNumber()
      }
    var node = Node(value, line: line)
    node.span = cursor.span(from: start)
    return node
  }

  /// Moves to the next member or element, or past `closer` when there is none.
  mutating func hasNext(before closer: Unicode.Scalar, isFirst: Bool) throws(InputError) -> Bool {
    if try take(closer) { return false }
    if isFirst { return true }
    guard cursor.take(",") else { throw cursor.expected(", or \(closer)") }
    try skipSpace()
    return isStrict || !cursor.take(closer)
  }

  /// Reads a key and its colon.
  mutating func readKey() throws(InputError) -> String {
    let line = cursor.line
    guard cursor.current == "\"" else { throw cursor.expected("a key in double quotes") }
    let key = try readString()
    let hasColon = try take(":")
    try skipSpace()
    if cursor.current == "," || cursor.current == "}" {
      throw InputError(keyWithoutValue: key, line: line)
    }
    guard hasColon else { throw cursor.expected(": after the key \(key.quoted)") }
    return key
  }

  mutating func take(_ scalar: Unicode.Scalar) throws(InputError) -> Bool {
    try skipSpace()
    return cursor.take(scalar)
  }

  private mutating func skipSpace() throws(InputError) {
    if isStrict { cursor.skipSpace() } else { try cursor.skipSpaceAndComments() }
  }

  private mutating func readObject(depth: Int) throws(InputError) -> Node.Value {
    try cursor.limits.check(depth: depth, line: cursor.line)
    cursor.advance()
    var members: [Node.Member] = []
    while try hasNext(before: "}", isFirst: members.isEmpty) {
      let line = cursor.line
      let start = cursor.offset
      let key = try readKey()
      var member = Node.Member(key, try readValue(depth: depth + 1), line: line)
      member.span = cursor.span(from: start)
      members.append(member)
    }
    return .dictionary(members)
  }

  private mutating func readArray(depth: Int) throws(InputError) -> Node.Value {
    try cursor.limits.check(depth: depth, line: cursor.line)
    cursor.advance()
    var elements: [Node] = []
    while try hasNext(before: "]", isFirst: elements.isEmpty) {
      elements.append(try readValue(depth: depth + 1))
    }
    return .array(elements)
  }

  private mutating func readString() throws(InputError) -> String {
    cursor.advance()
    var text = readUnescaped()
    while !cursor.take("\"") {
      if cursor.isAtEnd { throw cursor.cutShort(inside: "a string") }
      guard cursor.take("\\") else {
        throw cursor.error("a string lacks its closing quote or holds a raw control character")
      }
      text.unicodeScalars.append(try readEscape())
      text += readUnescaped()
    }
    return text.streamSafe
  }

  private mutating func readUnescaped() -> String {
    cursor.text(cursor.advance { $0 != "\"" && $0 != "\\" && $0 >= " " })
  }

  private mutating func readEscape() throws(InputError) -> Unicode.Scalar {
    if cursor.take("u") { return try cursor.readUTF16Escape(marker: "\\u") }
    let scalar: Unicode.Scalar? =
      switch cursor.current {
      case "\"", "\\", "/": cursor.current
      case "b": "\u{8}"
      case "f": "\u{C}"
      case "n": "\n"
      case "r": "\r"
      case "t": "\t"
      default: nil
      }
    guard let scalar else { throw cursor.expected("an escape after \\") }
    cursor.advance()
    return scalar
  }

  private mutating func readWord(_ word: String, as value: Node.Value) throws(InputError)
    -> Node.Value
  {
    if cursor.take(text: word) { return value }
    throw word.utf8.starts(with: cursor.bytes[cursor.offset...])
      ? cursor.cutShort(inside: "a value") : cursor.expected("a JSON value")
  }

  /// Integers beyond `Int` are kept as reals.
  private mutating func readNumber() throws(InputError) -> Node.Value {
    let start = cursor.offset
    let isNegative = cursor.take("-")
    if !cursor.take("0") { try skipDigits(as: isNegative ? "a digit" : "a JSON value") }
    if cursor.take(".") { try skipDigits(as: "a digit") }
    if cursor.take("e") || cursor.take("E") {
      _ = cursor.take("+") || cursor.take("-")
      try skipDigits(as: "a digit")
    }
    let text = cursor.text(start..<cursor.offset)
    if let integer = Int(text) { return .integer(integer) }
    guard let real = Double(text), real.isFinite else {
      throw cursor.error("the number \(text.excerpt) is too large")
    }
    return .real(real)
  }

  private mutating func skipDigits(as role: String) throws(InputError) {
    if cursor.advance(while: \.isASCIIDigit).isEmpty { throw cursor.expected(role) }
  }
}
