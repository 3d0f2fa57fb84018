extension UInt8 {
  @inlinable package var isDigit: Bool { self &- 48 < 10 }

  @inlinable package var isLetter: Bool { (self | 0x20) &- 97 < 26 }

  @inlinable package var asciiLowercased: UInt8 { self &- 65 < 26 ? self | 0x20 : self }

  package var hexDigitValue: UInt8? {
    if isDigit { return self - 48 }
    return asciiLowercased &- 97 < 6 ? asciiLowercased - 87 : nil
  }

  @inlinable
  package init(hexDigit value: UInt8) { self = value < 10 ? 48 &+ value : 87 &+ value }
}

extension StringProtocol {
  package func components(separatedBy separator: String) -> [String] {
    let bytes = Array(utf8)
    let pattern = Array(separator.utf8)
    var parts: [String] = []
    var start = 0
    var index = 0
    while let first = pattern.first, index < bytes.count {
      if bytes[index] == first, bytes[index...].starts(with: pattern) {
        parts.append(String(decoding: bytes[start..<index], as: UTF8.self))
        index += pattern.count
        start = index
      } else {
        index += 1
      }
    }
    return parts + [String(decoding: bytes[start...], as: UTF8.self)]
  }

  @inlinable package var asciiLowercased: String {
    guard utf8.contains(where: { $0 != $0.asciiLowercased }) else { return String(self) }
    return String(decoding: utf8.map(\.asciiLowercased), as: UTF8.self)
  }
}

extension UInt16 {
  /// The form in which IANA registries list code points: `0xC02F`.
  package var codePoint: String {
    String(unsafeUninitializedCapacity: 6) { text in
      (text[0], text[1]) = (UInt8(ascii: "0"), UInt8(ascii: "x"))
      for index in 0..<4 {
        let value = UInt8(self >> (12 - 4 * index) & 15)
        text[2 + index] = value + (value < 10 ? 48 : 55)
      }
      return 6
    }
  }

  /// Four lower-case hexadecimal digits.
  package var hex: String { [UInt8(self >> 8), UInt8(self & 0xFF)].hex }
}

extension [UInt8] {
  package init?(hex: some StringProtocol) {
    self = []
    var digits = hex.utf8.makeIterator()
    while let first = digits.next() {
      guard let high = first.hexDigitValue, let low = digits.next()?.hexDigitValue
      else { return nil }
      append(high << 4 | low)
    }
  }

  package var hex: String {
    String(unsafeUninitializedCapacity: count * 2) { digits in
      for (index, byte) in enumerated() {
        digits[2 * index] = UInt8(hexDigit: byte >> 4)
        digits[2 * index + 1] = UInt8(hexDigit: byte & 15)
      }
      return count * 2
    }
  }

  private static let base64Alphabet: [UInt8] = Array(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/".utf8)
  private static let base64Values: [Int?] = (0...255).map(base64Alphabet.firstIndex)

  /// Decodes padded base64 (RFC 4648 §4), passing over white space.
  package init?(base64: some StringProtocol) {
    let symbols = base64.utf8.filter { $0 > 0x20 }
    let padding = symbols.suffix(2).count { $0 == UInt8(ascii: "=") }
    guard symbols.count.isMultiple(of: 4) else { return nil }
    self = []
    var bits = 0
    for (index, symbol) in symbols.dropLast(padding).enumerated() {
      guard let value = Self.base64Values[Int(symbol)] else { return nil }
      bits = (bits << 6 | value) & 0xFFFF
      if index % 4 != 0 { append(UInt8(truncatingIfNeeded: bits >> (6 - 2 * (index % 4)))) }
    }
  }

  package var base64: String {
    var symbols: [UInt8] = []
    for start in stride(from: 0, to: count, by: 3) {
      let group = self[start..<Swift.min(start + 3, count)]
      let bits = group.reduce(0) { $0 << 8 | Int($1) } << (8 * (3 - group.count))
      for index in 0..<4 {
        let symbol = Self.base64Alphabet[bits >> (18 - 6 * index) & 63]
        symbols.append(index <= group.count ? symbol : UInt8(ascii: "="))
      }
    }
    return String(decoding: symbols, as: UTF8.self)
  }
}
