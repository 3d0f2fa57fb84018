import Evidence
import Wire

extension [InputSummary] {
  /// How far apart two files of one recording may be, in microseconds. A recorder opens the next
  /// file only when a packet comes, and packets of two interfaces are a little out of order.
  private static var rotationGap: ClosedRange<Int> { -1_000_000...60_000_000 }

  /// Two files whose names differ only in their digits, and of which one begins as the other ends.
  var rotation: RotatedFiles? {
    let spans = filter { $0.packetCount > 0 }.compactMap { input in
      input.start.flatMap { start in
        input.end.map {
          (file: input.file, stem: input.file.filter { !$0.isNumber }, start: start, end: $0)
        }
      }
    }.sorted { ($0.stem, $0.start, $0.file) < ($1.stem, $1.start, $1.file) }
    return zip(spans, spans.dropFirst()).first { earlier, later in
      earlier.stem == later.stem && earlier.start < later.start
        && Self.rotationGap.contains(later.start.microseconds - earlier.end.microseconds)
    }.map { RotatedFiles(earlier: $0.file, later: $1.file) }
  }
}

struct RotatedFiles: WarningCause {
  var earlier: String
  var later: String

  var kind: Warning.Kind { .rotatedFiles }
  var message: String {
    "\(later) begins where \(earlier) ends; if they are parts of one recording, read them with --join"
  }
}
