import Wire

extension String {
  /// Decodes a text file as editors save it: UTF-8, UTF-16 or UTF-32, with or without a
  /// byte-order mark, and any line ending. Lines end in `\n` in the result.
  package init(decodingFile bytes: [UInt8]) {
    var utf8 = Self.transcoded(bytes)[...]
    while utf8.starts(with: [0xEF, 0xBB, 0xBF]) { utf8 = utf8.dropFirst(3) }
    var text: [UInt8] = []
    text.reserveCapacity(utf8.count)
    var previous: UInt8 = 0
    for byte in utf8 {
      if byte != 0x0A || previous != 0x0D { text.append(byte == 0x0D ? 0x0A : byte) }
      previous = byte
    }
    self = String(decoding: text, as: UTF8.self).streamSafe
  }

  private static func transcoded(_ bytes: [UInt8]) -> [UInt8] {
    guard bytes.count >= 4 else { return bytes }
    func decode<Encoding: Unicode.Encoding>(_: Encoding.Type, _ order: ByteOrder) -> [UInt8]
    where Encoding.CodeUnit: BitwiseCopyable {
      let units: [Encoding.CodeUnit] = bytes.withReader { reader in
        var input = reader
        var units: [Encoding.CodeUnit] = []
        while let unit = try? input.read(Encoding.CodeUnit.self, order: order) {
          units.append(unit)
        }
        return units
      }
      return Array(String(decoding: units, as: Encoding.self).utf8)
    }
    // Without a mark, the zero bytes of a first ASCII character give the encoding away.
    return switch (bytes[0], bytes[1], bytes[2], bytes[3]) {
    case (0xFF, 0xFE, 0, 0), (1..., 0, 0, 0): decode(UTF32.self, .little)
    case (0, 0, 0xFE, 0xFF), (0, 0, 0, 1...): decode(UTF32.self, .big)
    case (0xFF, 0xFE, _, _), (1..., 0, _, _): decode(UTF16.self, .little)
    case (0xFE, 0xFF, _, _), (0, 1..., _, _): decode(UTF16.self, .big)
    default: bytes
    }
  }
}
