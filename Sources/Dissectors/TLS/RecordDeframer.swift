import Wire

/// Cuts one direction of a TCP stream into TLS records (RFC 8446 §5.1) without buffering them.
package struct RecordDeframer {
  package struct Header {
    package enum ContentType: UInt8 {
      case changeCipherSpec = 20
      case alert, handshake, applicationData, heartbeat
    }

    package var type: ContentType
    package var version: UInt16
    package var length: Int

    /// The five bytes as they were sent, which TLS 1.3 authenticates.
    package var bytes: [UInt8] {
      [
        type.rawValue, UInt8(version >> 8), UInt8(version & 0xFF), UInt8(length >> 8),
        UInt8(length & 0xFF),
      ]
    }
  }

  private var headerBits: UInt64 = 0
  private var headerByteCount: Int = 0
  private var header: Header?
  private var offset: Int = 0

  package init() {}

  /// Delivers each piece of a record's body, with its offset in that body.
  /// Returns false at bytes that are no record.
  package mutating func receive(
    _ bytes: ByteReader, _ deliver: (Header, _ piece: ByteReader, _ offset: Int) -> Void
  ) -> Bool {
    var input = bytes
    while !input.isEmpty {
      while header == nil {
        guard let byte = try? input.read(UInt8.self) else { return true }
        guard take(headerByte: byte) else { return false }
      }
      guard let header else { break }
      let piece = input.read(upTo: header.length - offset)
      if !piece.isEmpty { deliver(header, piece, offset) }
      offset += piece.count
      if offset == header.length { self = RecordDeframer() }
    }
    return true
  }

  private mutating func take(headerByte byte: UInt8) -> Bool {
    headerBits = headerBits << 8 | UInt64(byte)
    headerByteCount += 1
    guard headerByteCount == 5 else { return true }
    let version = UInt16(truncatingIfNeeded: headerBits >> 16)
    guard let type = Header.ContentType(rawValue: UInt8(truncatingIfNeeded: headerBits >> 32)),
      version >> 8 == 3
    else { return false }
    header = Header(type: type, version: version, length: Int(headerBits & 0xFFFF))
    return true
  }
}
