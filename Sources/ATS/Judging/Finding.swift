/// In order from best to worst.
package enum Verdict: String, CaseIterable, Comparable, Sendable {
  case pass, exempt, excepted, undetermined, fail

  package var rank: Int {
    switch self {
    case .pass: 0
    case .exempt: 1
    case .excepted: 2
    case .undetermined: 3
    case .fail: 4
    }
  }

  package static func < (left: Verdict, right: Verdict) -> Bool { left.rank < right.rank }
}

/// Which part of the OS makes a demand. The remedy differs for each.
package enum Layer: String, Sendable {
  case ats
  case systemTrust = "system-trust"
  case tlsStack = "tls-stack"
}

/// How well a rule is known, where that is short of Apple's documentation or source.
package enum Confidence: String, Sendable {
  case reported, inferred

  package var caveat: String {
    self == .reported
      ? "This rule is reported by developers, not documented by Apple."
      : "This rule is inferred, not documented by Apple."
  }
}

/// One thing to say about a connection.
package struct Finding: Hashable, Sendable {
  package enum Status: String, Sendable {
    case fail, excepted, hidden, note
  }

  /// A rule's id or, for a note, its topic.
  package var rule: String
  package var status: Status
  /// A few words for a table row.
  package var summary: String
  package var message: String
  package var remedy: String?
  package var frame: Int?
  package var layer: Layer?
  /// The `NSURLError` code and the `OSStatus` beneath it that the developer would likely see.
  package var errorCode: Int?
  package var osStatus: Int?
  /// The plist line that allowed the connection, or failed to.
  package var line: Int?
  package var confidence: Confidence?

  package init(
    _ status: Status, rule: String, summary: String, message: String, remedy: String? = nil
  ) {
    self.status = status
    self.rule = rule
    self.summary = summary
    self.message = message
    self.remedy = remedy
  }
}

package struct Judgement: Sendable {
  package var verdict: Verdict
  package var findings: [Finding]

  package init(verdict: Verdict, findings: [Finding]) {
    self.verdict = verdict
    self.findings = findings
  }

  /// Whether the OS made the request for itself, so that no rule ran.
  package var isOwnRequest: Bool { findings.first?.rule == Notes.ownRequestTopic }

  package func rules(_ status: Finding.Status) -> [String] {
    findings.filter { $0.status == status }.map(\.rule).sorted()
  }
}
