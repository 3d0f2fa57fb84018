import Evidence
import Text

/// The result of a `RecordingCheck`. Interpolate it into a test's failure message.
public struct RecordingReport: Sendable, CustomStringConvertible {
  /// Never empty. In order of file, then of first packet.
  public let connections: [JudgedConnection]
  /// What deserves a look but changes no verdict, such as secrets that did not match, or
  /// connections that were open before the recording began.
  public let warnings: [String]

  init(connections: [JudgedConnection], warnings: [Warning]) {
    self.connections = connections
    self.warnings = warnings.map(\.sentence.printable)
  }

  /// Whether every connection was seen to be allowed. One that is undetermined makes this false.
  public var passes: Bool { failures.isEmpty && undetermined.isEmpty }

  /// The connections that would be blocked.
  public var failures: [JudgedConnection] { connections.filter { $0.verdict == .fail } }

  /// The connections that show no fault but hide something, as TLS 1.3 hides the certificate.
  public var undetermined: [JudgedConnection] { connections.filter { $0.verdict == .undetermined } }

  /// The counts, then the first connections that do not pass, with reasons, then the warnings.
  public var description: String {
    let problems = failures + undetermined
    var lines = [
      "\(counted(connections.count, "connection")): \(failures.count) would be blocked, \(undetermined.count) undetermined"
    ]
    lines += problems.prefix(Self.listLimit).map(\.description)
    if problems.count > Self.listLimit {
      lines.append("and \(problems.count - Self.listLimit) more")
    }
    return (lines + warnings.map { "warning: " + $0 }).joined(separator: "\n")
  }

  private static let listLimit: Int = 20
}
