import Wire

/// JSON written straight into a buffer. `key` writes its own comma, so an object's first member
/// must be one that is always there, written as a literal.
extension TextBuffer {
  package mutating func write(json string: String) {
    write(byte: UInt8(ascii: "\""))
    var string = string
    let isPlain = string.withUTF8 { utf8 in
      let bytes = UnsafeRawBufferPointer(utf8)
      guard Self.isPlainJSON(ByteReader(bytes.bytes)) else { return false }
      write(bytes: ByteReader(bytes.bytes))
      return true
    }
    if !isPlain { write(escaping: string) }
    write(byte: UInt8(ascii: "\""))
  }

  package mutating func write<Element>(
    array elements: some Sequence<Element>, _ body: (inout TextBuffer, Element) -> Void
  ) {
    write(byte: UInt8(ascii: "["))
    var isFirst = true
    for element in elements {
      if !isFirst { write(byte: UInt8(ascii: ",")) }
      isFirst = false
      body(&self, element)
    }
    write(byte: UInt8(ascii: "]"))
  }

  @inline(__always)
  package mutating func key(_ name: StaticString) {
    write(literal: ",\"")
    write(literal: name)
    write(literal: "\":")
  }

  /// A nil value is left out, as is a false flag.
  @inline(__always)
  package mutating func member(_ name: StaticString, _ value: String?) {
    guard let value else { return }
    key(name)
    write(json: value)
  }

  /// Writes one of atscap's own words, which needs no escaping.
  @inline(__always)
  package mutating func member(_ name: StaticString, word: String?) {
    guard let word else { return }
    key(name)
    write(byte: UInt8(ascii: "\""))
    write(word)
    write(byte: UInt8(ascii: "\""))
  }

  @inline(__always)
  package mutating func member(_ name: StaticString, _ value: Int?) {
    guard let value else { return }
    key(name)
    write(value)
  }

  package mutating func member(_ name: StaticString, _ value: Timestamp?) {
    guard let value else { return }
    key(name)
    write(byte: UInt8(ascii: "\""))
    write(value)
    write(byte: UInt8(ascii: "\""))
  }

  @inline(__always)
  package mutating func member(_ name: StaticString, flag: Bool) {
    guard flag else { return }
    key(name)
    write(literal: "true")
  }

  package mutating func member(_ name: StaticString, _ values: [String]?) {
    guard let values else { return }
    key(name)
    write(array: values) { $0.write(json: $1) }
  }

  /// Whether every byte is printable ASCII and neither a quote nor a backslash, eight at a time.
  private static func isPlainJSON(_ bytes: ByteReader) -> Bool {
    let ones: UInt64 = 0x0101_0101_0101_0101
    // A byte's top bit ends up set if it is, or a subtraction makes it, 0x80 or more.
    func marks(_ word: UInt64) -> UInt64 {
      let (quotes, backslashes) = (word ^ (ones &* 0x22), word ^ (ones &* 0x5C))
      return word | (word &+ ones) | (word &- ones &* 0x20) | (quotes &- ones)
        | (backslashes &- ones)
    }
    // The last word may overlap the one before it; a short text is padded with a letter.
    var last = ones &* 0x41
    if let word: UInt64 = bytes.peek(at: bytes.count - 8, order: .little) {
      last = word
    } else {
      for offset in 0..<bytes.count {
        last = last << 8 | UInt64(bytes.peek(UInt8.self, at: offset) ?? 0)
      }
    }
    var marked = marks(last)
    for offset in stride(from: 0, to: bytes.count - 8, by: 8) {
      marked |= marks(bytes.peek(at: offset, order: .little) ?? 0)
    }
    return marked & (ones &* 0x80) == 0
  }

  /// All but printable ASCII is escaped, so that JSON is as safe on a terminal as text is.
  private mutating func write(escaping string: String) {
    for unit in string.utf16 {
      if unit == 0x22 || unit == 0x5C { write(byte: 0x5C) }
      if (0x20..<0x7F).contains(unit) { write(byte: UInt8(unit)) } else { write("\\u" + unit.hex) }
    }
  }
}
