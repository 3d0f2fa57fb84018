import ATS
import Evidence
import Pipeline
import Text

/// The counts that a report gives beside the verdicts' own, which are in `Closing`. Like those, and
/// like the JSON's summary, they take in the system's own traffic.
struct Totals {
  private(set) var systemCount: Int = 0
  private(set) var systemFailureCount: Int = 0
  /// Undetermined only because TLS 1.3 hides the certificate.
  private(set) var encryptedCount: Int = 0
  /// Blocked on an older OS, but not on the one that gives the verdict.
  private(set) var olderFailureCount: Int = 0
  /// Whether an app's connection that would be blocked visibly succeeded.
  private var wentThrough: Bool = false

  mutating func add(_ record: ConnectionRecord) {
    let isSystem = record.isSystem
    if isSystem { systemCount += 1 }
    if record.isOnlyEncrypted { encryptedCount += 1 }
    if record.verdict != .fail {
      if record.verdicts.contains(where: { $0.verdict == .fail }) { olderFailureCount += 1 }
    } else if isSystem {
      systemFailureCount += 1
    } else if record.observation.outcome == .established {
      wentThrough = true
    }
  }

  /// What a reader should know of any result.
  var caveats: [String] {
    let unseen =
      "A load that ATS already blocks as cleartext (-1022) sends no packet, so no capture shows it."
    let seen =
      "What went through when it was recorded had ATS off, an exception, an older OS or another stack."
    return wentThrough ? [seen, unseen] : [unseen]
  }
}

extension Closing {
  /// The one input's name, or how many there are.
  var subject: String { inputs.count == 1 ? inputs[0].file : counted(inputs.count, "capture") }

  /// `6 of 1,200 connections`
  func share(_ count: Int) -> String {
    (count == 0 ? "None of " : counted(count, "of ", plural: "of "))
      + counted(connectionCount, "connection")
  }
}

extension PolicySummary {
  /// `Demo.app on iOS 27, assuming web`. Under `--os all` too, verdicts are for that one OS.
  package var caption: String {
    "\(plist ?? "ATS defaults") on \(profile.name)"
      + (assumptions.isEmpty ? "" : ", assuming \(assumptions.joined(separator: " and "))")
  }
}
