import Platform

/// An input cut into pieces at a marker. With length prefixes instead, one inserted byte would
/// spoil all that follows it.
enum Script {
  /// What to do, and the bytes to do it with. They are a copy, so that the sanitizer guards them.
  typealias Piece = (action: UInt8, bytes: [UInt8])

  static let marker: [UInt8] = [0xF5, 0xC0, 0x7E]

  static func join(_ pieces: [Piece]) -> [UInt8] {
    Array(pieces.map { [$0.action] + $0.bytes }.joined(separator: marker))
  }

  /// Searches with the C library, whose comparisons are neither traced nor counted as coverage.
  static func split(_ input: [UInt8]) -> [Piece] {
    input.withUnsafeBytes { all in
      guard let base = all.baseAddress else { return [] }
      var pieces: [Piece] = []
      var (start, cursor) = (0, 0)
      func cut(at end: Int) {
        if end > start { pieces.append((input[start], Array(input[start + 1..<end]))) }
      }
      while let found = memchr(base + cursor, CInt(marker[0]), all.count - cursor) {
        cursor = UnsafeRawPointer(found) - base + 1
        guard all[(cursor - 1)...].starts(with: marker) else { continue }
        cut(at: cursor - 1)
        cursor += marker.count - 1
        start = cursor
      }
      cut(at: all.count)
      return pieces
    }
  }
}
