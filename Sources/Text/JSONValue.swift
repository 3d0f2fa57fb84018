import Wire

/// A value with one form in JSON.
@usableFromInline
package protocol JSONValue {
  func writeJSON(to json: inout JSONWriter)
}

/// A value whose form is an object.
@usableFromInline
package protocol JSONRecord: JSONValue {
  func writeMembers(to json: inout JSONWriter)
}

extension JSONRecord {
  @usableFromInline
  package func writeJSON(to json: inout JSONWriter) { json.object(members: writeMembers) }
}

extension Int: JSONValue {
  @inlinable @inline(__always)
  package func writeJSON(to json: inout JSONWriter) { json.text.write(self) }
}

extension Bool: JSONValue {
  @inlinable @inline(__always)
  package func writeJSON(to json: inout JSONWriter) {
    json.text.write(literal: self ? "true" : "false")
  }
}

extension Timestamp: JSONValue {
  @usableFromInline
  package func writeJSON(to json: inout JSONWriter) { json.quoted { $0.write(self) } }
}

extension IPAddress: JSONValue {
  @usableFromInline
  package func writeJSON(to json: inout JSONWriter) { json.quoted { $0.write(self) } }
}

extension Array: JSONValue where Element: JSONValue {
  @inlinable
  package func writeJSON(to json: inout JSONWriter) {
    json.open("[")
    for element in self { json.element(element) }
    json.close("]")
  }
}

extension String: JSONValue {
  @usableFromInline
  package func writeJSON(to json: inout JSONWriter) {
    let isPretty = json.isPretty
    json.quoted { text in
      let isPlain = withReader { bytes in
        guard Self.isPlain(bytes) else { return false }
        text.write(bytes: bytes)
        return true
      }
      if !isPlain { writeEscaped(to: &text, isPretty: isPretty) }
    }
  }

  /// Whatever could steer a terminal is escaped, so that JSON is as safe there as text is.
  private func writeEscaped(to text: inout TextBuffer, isPretty: Bool) {
    for scalar in unicodeScalars {
      switch scalar {
      case "\"": text.write(literal: "\\\"")
      case "\\": text.write(literal: "\\\\")
      case " "..."~": text.write(byte: UInt8(ascii: scalar))
      case "\n" where isPretty: text.write(literal: "\\n")
      case "\r" where isPretty: text.write(literal: "\\r")
      case "\t" where isPretty: text.write(literal: "\\t")
      case _ where isPretty && !scalar.isInvisible: text.write(String(scalar))
      default: for unit in scalar.utf16 { text.write("\\u" + unit.hex) }
      }
    }
  }

  /// Whether every byte is printable ASCII and neither a quote nor a backslash, eight at a time.
  private static func isPlain(_ bytes: ByteReader) -> Bool {
    let ones: UInt64 = 0x0101_0101_0101_0101
    // A byte's top bit ends up set if it is, or a subtraction makes it, 0x80 or more.
    func marks(_ word: UInt64) -> UInt64 {
      let quotes = word ^ (ones &* UInt64(UInt8(ascii: "\"")))
      let backslashes = word ^ (ones &* UInt64(UInt8(ascii: "\\")))
      return word | (word &+ ones) | (word &- ones &* 0x20) | (quotes &- ones)
        | (backslashes &- ones)
    }
    // The last word may overlap the one before it; a short text is padded with a letter.
    var last = ones &* UInt64(UInt8(ascii: "A"))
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
}
