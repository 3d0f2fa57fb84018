import Evidence
import Packets
import Platform
import Wire

/// A pcap or pcapng file or pipe, compressed or not.
package final class CaptureFile: CaptureSource, @unchecked Sendable {
  /// How many compressions may be nested.
  static let nestingLimit: Int = 2
  /// How many levels of a folder are searched.
  package static let folderDepthLimit: Int = 16
  static let bufferByteCount: Int = 256 << 10

  package let name: String
  private let path: String
  private var file: DescriptorStream?

  package init(path: String) {
    self.path = path
    name = Files.displayName(path)
  }

  package var progress: (done: Int, total: Int)? {
    file.flatMap { file in file.byteCount.map { (file.position, $0) } }
  }

  package var isLive: Bool { false }

  /// The path itself, or for a folder the captures in it and below it, in order of name.
  package static func expand(_ path: String) throws(InputError) -> [String] {
    guard path != "-", Files.kind(of: path) == .folder else { return [path] }
    let found = try captures(in: path, ancestors: [])
    guard !found.isEmpty else { throw InputError("holds no captures", in: path) }
    return found
  }

  package func read(into sink: some CaptureSink) throws(InputError) -> [Warning] {
    guard path != "-" || isatty(STDIN_FILENO) == 0 else {
      throw InputError(
        "is a terminal; pipe a capture in, as in tcpdump -U -w - | atscap read -", in: name)
    }
    let file = DescriptorStream(try Files.openForReading(path))
    self.file = file
    defer { self.file = nil }
    var deadline = Int.max
    file.pause = {
      sink.pause()
      // Ctrl-C also reaches the recorder at the other end of a pipe, which needs a moment to finish.
      if file.byteCount == nil, deadline == .max, Signals.isStopRequested {
        deadline = System.uptimeMilliseconds + 500
      }
      return deadline == .max || System.uptimeMilliseconds < deadline
    }
    defer { file.pause = { true } }
    do { return try Self.read(file, into: sink) } catch { throw error.naming(name) }
  }

  static func read(_ stream: any ByteStream, into sink: some PacketSink) throws(InputError)
    -> [Warning]
  {
    try read(unwrapped: unwrap(stream), into: sink)
  }

  static func read(unwrapped content: PeekedStream, into sink: some PacketSink) throws(InputError)
    -> [Warning]
  {
    switch FileKind(head: content.head) {
    case .pcap: try PcapStream(content).read(into: sink)
    case .pcapng: try PcapngStream.read(content, into: sink)
    case .compressed: throw InputError("is compressed more than \(nestingLimit) times over")
    case .other(let cause): throw InputError(cause)
    }
  }

  static func unwrap(_ stream: any ByteStream) throws(InputError) -> PeekedStream {
    let file = try PeekedStream(stream, peeking: FileKind.magicByteCount)
    var content = file
    for _ in 0..<nestingLimit {
      guard case .compressed(let format) = FileKind(head: content.head) else { break }
      content = try PeekedStream(
        BoundedStream(format.decompress(content), comingFrom: file),
        peeking: FileKind.magicByteCount)
      if content.head.isEmpty { throw .emptyOnceDecompressed }
    }
    return content
  }

  private static func captures(in folder: String, ancestors: [String]) throws(InputError)
    -> [String]
  {
    guard ancestors.count < folderDepthLimit,
      !ancestors.contains(where: { Files.isSameFile($0, folder) })
    else {
      return []
    }
    var found: [String] = []
    for name in try Files.names(in: folder) {
      let path = Files.join(folder, name)
      switch Files.kind(of: path) {
      case .folder: found += try captures(in: path, ancestors: ancestors + [folder])
      // A damaged capture is known by its name, so that it is reported and not passed over.
      case .file
      where name.asciiLowercased.split(separator: ".").dropFirst().contains(where: {
        ["pcap", "pcapng", "cap"].contains($0)
      }) || holdsCapture(path):
        found.append(path)
      default: continue
      }
    }
    return found
  }

  private static func holdsCapture(_ path: String) -> Bool {
    switch try? FileKind(head: unwrap(DescriptorStream(Files.openForReading(path))).head) {
    case .pcap, .pcapng: true
    default: false
    }
  }
}
