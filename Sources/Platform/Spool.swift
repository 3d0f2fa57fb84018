import Wire

extension Files {
  /// Copies a pipe into a file without a name, so that it can be read twice. Returns its descriptor.
  package static func spool(_ path: String) throws(InputError) -> Int32 {
    let source = try openForReading(path)
    defer { close(source) }
    guard let file = tmpfile(), copy(from: source, to: fileno(file)) else {
      throw InputError(
        "cannot be copied to a temporary file: \(System.errorText())", in: displayName(path))
    }
    return fileno(file)
  }

  /// Copies what is left of `source`. Returns false on failure, with the cause in `errno`.
  static func copy(from source: Int32, to target: Int32) -> Bool {
    withUnsafeTemporaryAllocation(byteCount: 1024, alignment: 1) { buffer in
      while true {
        let count = System.retrying { read(from: source, into: buffer) }
        guard count > 0 else { return count == 0 }
        let piece = UnsafeRawBufferPointer(rebasing: buffer[..<count])
        guard write(ByteReader(piece.bytes), to: target) == nil else { return false }
      }
    }
  }
}
