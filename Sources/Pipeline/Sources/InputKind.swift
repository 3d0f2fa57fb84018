import Capture
import Readers
import Text
import Wire

/// A kind of file that holds connections. A new kind is one file, and one line in `all`.
struct InputKind: Sendable {
  /// The first that recognises a file reads it.
  static let all: [InputKind] = [
    .capture,
    .unsupported,
    .loads(ExportReader<HAREntry>.self, extensions: ["har"]),
    .loads(ExportReader<CharlesEntry>.self, extensions: ["chlsj"]),
    .loads(ExportReader<PrivacyReportEntry>.self),
    .loads(URLListReader.self),
    .loads(LogReader.self),
    .report,
  ]

  /// In a folder, a file with such a name is read whatever it holds, so that damage is reported.
  var extensions: [String]
  /// Whether it holds verdicts, as opposed to being a recording of traffic.
  var isReport: Bool = false
  /// Goes by `input.head`, which for a pipe may be short yet: it is asked again as that grows.
  var recognises: @Sendable (_ input: OpenedInput) -> Bool
  var read: @Sendable (OpenedInput, SourceSink) throws(InputError) -> SourceSummary

  /// Nil for a file that is of no kind. A stream is waited for no longer than it takes to tell.
  static func of(_ input: OpenedInput) throws(InputError) -> InputKind? {
    input.convertFromUTF16()
    repeat {
      // Any JSON object may be a report, so the other kinds get to see the whole head first.
      if let kind = all.first(where: { !$0.isReport && $0.recognises(input) }) { return kind }
    } while try input.peekMore()
    return report.recognises(input) ? report : nil
  }

  /// Going by any extension, as in `trace.pcap.gz` and tcpdump's rotated `trace.pcap12`.
  static func named(_ name: String) -> InputKind? {
    let parts = name.asciiLowercased.split(separator: ".").dropFirst()
    let stems = parts.reversed().map { String($0.prefix { !$0.isNumber }) }
    return stems.lazy.compactMap { stem in all.first { $0.extensions.contains(stem) } }.first
  }
}
