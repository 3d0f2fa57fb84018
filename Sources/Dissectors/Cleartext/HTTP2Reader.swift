import Evidence
import Wire

/// Reads cleartext HTTP/2 (RFC 9113) from its preface to the end of the first header block.
struct HTTP2Reader {
  static let preface: StaticString = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

  private(set) var request: CleartextRequest = CleartextRequest()
  private var bytes: [UInt8] = []
  private var frameStart: Int = preface.utf8CodeUnitCount
  private var block: [UInt8] = []

  var bufferedByteCount: Int { bytes.count + block.count }

  /// Returns true once there is no more to learn.
  mutating func receive(_ more: ByteReader) -> Bool {
    bytes.append(bytes: more)
    let isComplete = bytes.withReader { all in
      while let word = all.peek(UInt32.self, at: frameStart),
        frameStart + 9 + Int(word >> 8) <= all.count
      {
        let flags = all.peek(UInt8.self, at: frameStart + 4) ?? 0
        var payload = all.dropFirst(frameStart + 9).prefix(Int(word >> 8))
        frameStart += 9 + payload.count
        let isHeaders = word & 0xFF == 1
        guard isHeaders || word & 0xFF == 9 else { continue }
        if isHeaders, flags & 0x08 != 0 {
          payload = payload.prefix(payload.count - Int(payload.peek(UInt8.self) ?? 0)).dropFirst(1)
        }
        block.append(bytes: payload.dropFirst(isHeaders && flags & 0x20 != 0 ? 5 : 0))
        if flags & 0x04 != 0 { return true }
      }
      return false
    }
    guard isComplete else { return bytes.count > HTTPHeadReader.headLimit }
    var request = request
    request.isComplete = block.withReader { block in
      let result: Void? = try? HPACK.forEachLiteral(in: block) { request.read(header: $0, $1) }
      return result != nil
    }
    self.request = request
    return true
  }
}

/// As much of RFC 7541 as a connection's first header block needs.
enum HPACK {
  private static let namesOfInterest: [Int: String] = [
    1: ":authority", 31: "content-type", 38: "host", 58: "user-agent",
  ]

  /// The canonical Huffman code's symbols by code length, from 5 bits up to the longest that
  /// printable ASCII other than a backslash needs (Appendix B).
  private static let symbolsByLength: [[UInt8]] = [
    "012aceiost", " %-./3456789=A_bdfghlmnpru", ":BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz", "&*,;XZ", "",
    "!\"()?", "'+|", "#>", "\0$@[]~", "^}", "<`{",
  ].map { Array($0.utf8) }

  static func forEachLiteral(
    in block: ByteReader, _ visit: (String, ByteReader) -> Void
  ) throws(ParseError) {
    var input = block
    while let first = input.peek(UInt8.self) {
      let isLiteral = first & 0x80 == 0 && first & 0xE0 != 0x20
      let prefixBits = first & 0x80 != 0 ? 7 : first & 0x40 != 0 ? 6 : isLiteral ? 4 : 5
      let index = try readInteger(&input, prefixBits: prefixBits)
      guard isLiteral else { continue }
      let name =
        index == 0
        ? try readString(&input).map { String(decoding: $0, as: UTF8.self) }
        : namesOfInterest[index]
      let value = try readString(&input)
      guard let name else { continue }
      if value == nil, name == ":authority" { throw .malformed }
      value?.withReader { visit(name, $0) }
    }
  }

  @_lifetime(input: copy input)
  private static func readInteger(_ input: inout ByteReader, prefixBits: Int) throws(ParseError)
    -> Int
  {
    let mask = 1 << prefixBits - 1
    var value = Int(try input.read(UInt8.self)) & mask
    guard value == mask else { return value }
    for shift in stride(from: 0, through: 28, by: 7) {
      let byte = try input.read(UInt8.self)
      value += Int(byte & 0x7F) << shift
      if byte & 0x80 == 0 { return value }
    }
    throw .malformed
  }

  /// Nil for a string with a symbol that the table leaves out.
  @_lifetime(input: copy input)
  private static func readString(_ input: inout ByteReader) throws(ParseError) -> [UInt8]? {
    let isHuffman = try input.get(UInt8.self, at: 0) & 0x80 != 0
    let length = try readInteger(&input, prefixBits: 7)
    let bytes = try input.readSlice(length).array
    guard isHuffman else { return bytes }
    var text: [UInt8] = []
    var code = 0
    var firstCode = 0
    var bitCount = 0
    for position in 0..<bytes.count * 8 {
      code = code << 1 | Int(bytes[position / 8] >> (7 - position % 8) & 1)
      bitCount += 1
      guard bitCount >= 5 else { continue }
      guard bitCount - 5 < symbolsByLength.count else { return nil }
      let symbols = symbolsByLength[bitCount - 5]
      if code - firstCode < symbols.count {
        text.append(symbols[code - firstCode])
        code = 0
        firstCode = 0
        bitCount = 0
      } else {
        firstCode = (firstCode + symbols.count) << 1
      }
    }
    return text
  }
}
