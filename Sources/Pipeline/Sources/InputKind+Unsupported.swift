import Capture
import Platform
import Text
import Wire

extension InputKind {
  /// Records of traffic that atscap knows but does not read. Each is refused with the way out.
  static let unsupported: InputKind = InputKind(
    extensions: ["chls", "chlz", "proxymanlogv"], recognises: \.isUnsupportedSession, read: refuse)

  static let logArchiveAdvice: String =
    "is a log archive; export it with log show --info --style ndjson --archive PATH"

  private static func refuse(_ input: OpenedInput, _: SourceSink) throws(InputError)
    -> SourceSummary
  {
    if input.name.asciiLowercased.hasSuffix(".proxymanlogv2") {
      throw InputError(
        "is Proxyman's own format; select the requests there, and export them as HAR")
    }
    throw InputError(
      "is Charles's own format; use File > Export Session there, as HAR or JSON (.chlsj)")
  }
}

extension OpenedInput {
  /// A serialised Java object of Charles's, or a zip archive, which only its name tells from others.
  fileprivate var isUnsupportedSession: Bool {
    let javaStreamMagic: [UInt8] = [0xAC, 0xED, 0x00, 0x05]
    let isNamed = [".chlz", ".proxymanlogv2"].contains(where: name.asciiLowercased.hasSuffix)
    return head.starts(with: javaStreamMagic) || isNamed && head.starts(with: "PK".utf8)
  }
}
