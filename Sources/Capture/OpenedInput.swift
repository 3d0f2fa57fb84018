import Evidence
import Platform
import Text
import Wire

/// A file or pipe, decompressed, whose first bytes say whether to read it as a capture or as text.
/// A pipe cannot be opened twice, so this object is also the way to read it.
package final class OpenedInput: CaptureSource, @unchecked Sendable {
  private static let headByteCount: Int = 2048

  package let name: String
  package let progress: (done: Int, total: Int)? = nil
  package let isLive: Bool = false
  private let content: PeekedStream

  package init(path: String) throws(InputError) {
    name = Files.displayName(path)
    guard path != "-" || isatty(STDIN_FILENO) == 0 else {
      throw InputError("is a terminal; pipe a capture or a report in", in: name)
    }
    do {
      let stream = try CaptureFile.unwrap(DescriptorStream(Files.openForReading(path)))
      content = try PeekedStream(stream, peeking: Self.headByteCount)
    } catch {
      throw error.naming(name)
    }
  }

  package var head: [UInt8] { content.head }

  package var isJSON: Bool { String(decodingFile: head).first { !$0.isWhitespace } == "{" }

  /// No bytes at the end.
  package func nextChunk() throws(InputError) -> [UInt8] {
    let buffer = UnsafeMutableRawBufferPointer.allocate(byteCount: 64 << 10, alignment: 1)
    defer { buffer.deallocate() }
    return Array(buffer[..<(try content.read(into: buffer))])
  }

  package func read(into sink: some CaptureSink) throws(InputError) -> [Warning] {
    do { return try CaptureFile.read(unwrapped: content, into: sink) } catch {
      throw error.naming(name)
    }
  }
}
