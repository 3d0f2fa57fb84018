import Evidence
import Text
import Wire

/// Joins the files and warnings of separate reads as one read of all the files would list them.
package struct ClosingMerger {
  /// Keeps sums over the files far from overflow.
  package static let inputLimit: Int = 1 << 20
  /// As many as one read gives.
  private static let reasonLimit: Int = 8

  package private(set) var inputs: [InputSummary] = []
  /// What to add to the ids of the next read's connections.
  package private(set) var flowCount: Int = 0

  /// About something other than a capture, such as the key log, so every read repeats them.
  private var shared: [Warning] = []
  private var seenShared: Set<Warning> = []
  private var perFile: [Warning] = []
  private var unreadable: [Warning] = []
  private var reasons: [(file: String, cause: String)] = []

  package init() {}

  package mutating func add(inputs added: [InputSummary], warnings: [Warning]) throws(InputError) {
    guard inputs.count + added.count <= Self.inputLimit else {
      throw InputError("brings the captures over the limit of \(counted(Self.inputLimit, "file"))")
    }
    inputs += added
    flowCount += added.reduce(0) { $0 + $1.flowCount }
    let files = Set(added.map(\.file))
    for warning in warnings {
      switch warning.file {
      case _ where warning.isNothingToJudge:
        reasons += Self.reasons(in: warning.message, for: added)
      case _ where warning.isUnreadable: unreadable.append(warning)
      case let file? where files.contains(file): perFile.append(warning)
      default: if seenShared.insert(warning).inserted { shared.append(warning) }
      }
    }
  }

  package func warnings(hasConnections: Bool) -> [Warning] {
    guard !hasConnections, !inputs.isEmpty else { return shared + perFile + unreadable }
    let isAlone = inputs.count + unreadable.count == 1
    let causes = reasons.prefix(Self.reasonLimit).map {
      isAlone ? $0.cause : "\($0.file): \($0.cause)"
    }
    let message = causes.isEmpty ? "no input holds a connection" : causes.joined(separator: "; ")
    return shared + perFile + [Warning(nothingToJudge: message)] + unreadable
  }

  /// Takes apart `a.pcap: cause; b.pcap: cause`, or the bare cause of a single file.
  private static func reasons(in message: String, for inputs: [InputSummary])
    -> [(file: String, cause: String)]
  {
    let files = inputs.prefix(reasonLimit).map(\.file)
    guard var file = files.first else { return [] }
    guard message.utf8.starts(with: "\(file): ".utf8) else { return [(file, message)] }
    var rest = String(decoding: message.utf8.dropFirst(file.utf8.count + 2), as: UTF8.self)
    var reasons: [(file: String, cause: String)] = []
    for next in files.dropFirst() {
      let separator = "; \(next): "
      let parts = rest.components(separatedBy: separator)
      guard parts.count > 1 else { break }
      reasons.append((file, parts[0]))
      (file, rest) = (next, parts.dropFirst().joined(separator: separator))
    }
    return reasons + [(file, rest)]
  }
}
