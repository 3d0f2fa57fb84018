import Capture
import Cryptography
import Dissectors
import Evidence
import Packets
import Platform
import Text
import Wire

/// Cuts connections out of their captures, as pcapng. A verdict is known only after its packets have
/// passed, so each capture is read a second time.
package final class Export {
  package typealias Comment = (frame: Int, text: String)

  fileprivate struct Choice {
    /// By the frame that opens each connection.
    var comments: [Int: [Comment]] = [:]
    var randoms: Set<ClientRandom> = []
  }

  package static let connectionLimit: Int = 1_000_000

  package private(set) var connectionCount: Int = 0
  package fileprivate(set) var packetCount: Int = 0
  package fileprivate(set) var hasSecrets: Bool = false

  fileprivate let output: Output
  fileprivate var writer: PcapngWriter = PcapngWriter()
  private var captures: [Input] = []
  private var choices: [String: Choice] = [:]

  private struct Input: Sendable {
    var name: String
    /// A pipe's is that of its copy.
    var path: String
    var copy: Int32?

    func open() throws(InputError) -> OpenedInput {
      if let copy { lseek(copy, 0, SEEK_SET) }
      let input = try OpenedInput(path: path)
      guard input.isCapture || (try? InputKind.of(input)) == nil else { throw .noCapture(name) }
      return input
    }
  }

  package init(to output: Output) { self.output = output }

  /// Returns the source to judge in place of `source`, which it will read again.
  package func keep(_ source: Source) throws(InputError) -> Source {
    guard let path = source.path else { return source }
    let isPipe = path == "-" ? isatty(STDIN_FILENO) == 0 : Files.kind(of: path) == .other
    let copy = isPipe ? try Files.spool(path) : nil
    let capture = Input(name: source.name, path: copy.map { "/dev/fd/\($0)" } ?? path, copy: copy)
    captures.append(capture)
    return Source(name: source.name) { sink throws(InputError) in
      do throws(InputError) {
        return try CaptureReader(capture.open(), into: sink).run()
      } catch {
        throw InputError(error.cause, in: capture.name)
      }
    }
  }

  package func add(_ record: ConnectionRecord, comments: [Comment]) {
    connectionCount += 1
    guard connectionCount <= Self.connectionLimit else { return }
    choices[record.file, default: Choice()].comments[
      record.observation.opened.frame, default: []] += comments
    if let random = record.observation.clientRandom { choices[record.file]?.randoms.insert(random) }
  }

  package func write(filter: String?) throws(InputError) {
    guard connectionCount <= Self.connectionLimit else {
      throw InputError(
        "the selection is over the limit of \(counted(Self.connectionLimit, "connection")); narrow it"
      )
    }
    if let name = Set(choices.keys).subtracting(captures.map(\.name)).min() {
      throw .noCapture(name)
    }
    for capture in captures {
      guard let choice = choices.removeValue(forKey: capture.name) else { continue }
      let cutter = Cutter(choice, filter: try filter.map(PacketFilter.init), into: self)
      _ = try capture.open().read(into: cutter)
    }
  }
}

/// Passes on the chosen packets and secrets of one capture.
private final class Cutter: CaptureSink {
  private typealias Packet = (bytes: [UInt8], header: PacketHeader, frame: Int)

  private static let fragmentByteLimit: Int = 8 << 20

  private let export: Export
  private let choice: Export.Choice
  private let filter: PacketFilter?
  private let decoder: PacketDecoder
  private let locator: PacketLocator
  private var frame: Int = 0
  /// The chosen connections that have begun, each with the comments that it has yet to get.
  private var open: [PacketLocator.Ends: [Export.Comment]] = [:]
  /// Only the last fragment to arrive tells whose they all are.
  private var fragments: RecentCache<PacketLocator.FragmentGroup, [Packet]> = RecentCache(
    capacity: fragmentByteLimit)

  init(_ choice: Export.Choice, filter: PacketFilter?, into export: Export) {
    self.export = export
    self.choice = choice
    self.filter = filter
    let observer = Observer(crypto: SystemCrypto())
    decoder = PacketDecoder(flows: FlowTracker(catalog: observer))
    locator = PacketLocator(catalog: observer)
  }

  func receive(_ bytes: ByteReader, header: PacketHeader) {
    frame += 1
    guard header.linkType == .pktap else { return admit(bytes, header: header) }
    var inner = header
    if let unwrapped = try? PKTAP.unwrap(bytes, header: &inner) { admit(unwrapped, header: inner) }
  }

  func receive(secrets: ByteReader) {
    let kept = String(decodingFile: secrets.array).lines.filter { line in
      let random = line.split(whereSeparator: \.isWhitespace).dropFirst().first
      return random.flatMap { ClientRandom(hex: $0) }.map(choice.randoms.contains) == true
    }
    guard !kept.isEmpty else { return }
    export.hasSecrets = true
    export.writer.write(
      secrets: Array(kept.map { $0 + "\n" }.joined().utf8), to: &export.output.text)
  }

  func pause() {}

  private func admit(_ bytes: ByteReader, header: PacketHeader) {
    if let filter, !filter.matches(bytes, header: header) { return }
    let location = locator.locate(bytes, header: header, frame: frame, with: decoder)
    var earlier = location.fragmentGroups.flatMap { fragments.removeValue(for: $0) ?? [] }
    guard let ends = location.ends else {
      guard let group = location.fragmentGroups.last else { return }
      earlier.append((bytes.array, header, frame))
      let cost = earlier.reduce(0) { $0 + $1.bytes.count + 128 }
      // A datagram has at most 64 KiB, so more than this is repetition.
      if cost < 256 << 10 { fragments.store(earlier, for: group, cost: cost) }
      return
    }
    if location.isOpening { open[ends] = nil }
    // A cleartext connection has a record for each host that it asks for.
    if let comments = choice.comments[frame] { open[ends, default: []] += comments }
    guard let comments = open[ends] else { return }
    for packet in earlier.sorted(by: { $0.frame < $1.frame }) {
      packet.bytes.withReader { write($0, header: packet.header, comments: []) }
    }
    write(bytes, header: header, comments: comments.filter { $0.frame <= frame }.map(\.text))
    if !comments.isEmpty { open[ends] = comments.filter { $0.frame > frame } }
  }

  private func write(_ bytes: ByteReader, header: PacketHeader, comments: [String]) {
    export.packetCount += 1
    export.writer.write(bytes, header: header, comments: comments, to: &export.output.text)
    export.output.flushIfFull()
  }
}

extension InputError {
  fileprivate static func noCapture(_ name: String) -> InputError {
    InputError("is no capture, so it holds no packets to export", in: name)
  }
}
