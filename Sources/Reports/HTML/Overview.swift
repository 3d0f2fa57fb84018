import ATS
import Evidence
import Pipeline
import Text

/// The parts of the page that need no script: the answer, the warnings and the remarks.
struct Overview {
  private let policy: PolicySummary
  /// These counts leave out the system's own traffic.
  private var app: Closing = Closing()
  private var encryptedCount: Int = 0
  private var olderFailureCount: Int = 0
  private var wentThrough: Bool = false

  init(policy: PolicySummary) { self.policy = policy }

  mutating func add(_ record: ConnectionRecord) {
    guard !record.isSystem else { return }
    app.count(record.verdict)
    if record.verdict != .fail, record.verdicts.contains(where: { $0.verdict == .fail }) {
      olderFailureCount += 1
    }
    if record.isOnlyEncrypted { encryptedCount += 1 }
    if record.verdict == .fail, record.observation.outcome == .established { wentThrough = true }
  }

  func header(_ closing: Closing, linksToPlist: Bool) -> Markup {
    let (tone, answer) = answer(closing)
    let subject =
      closing.inputs.count == 1 ? closing.inputs[0].file : counted(closing.inputs.count, "capture")
    let leader = policy.coversAllProfiles ? " · verdicts are for \(policy.profile.name)" : ""
    let link: Markup? =
      linksToPlist ? "<a id=\"to-plist\" href=\"#suggestion\">Suggested plist</a>" : nil
    let reasons = closing.warnings.filter { $0.isNothingToJudge }
    return """
      <header>
      <p class="quiet">atscap · \(subject) · \(policy.phrase + leader)</p>
      <h1 class="\(tone)">\(answer)</h1>\(link)
      <ul class="bullets">\(qualifications(closing).map { "<li>\($0)</li>" as Markup })</ul>
      </header>
      \(Markup.notice("Why there is nothing to judge", reasons))\
      \(Markup.notice("Warnings", closing.warnings.filter { !$0.isNothingToJudge }))
      """
  }

  func footer(_ closing: Closing) -> Markup {
    let remarks = [
      wentThrough
        ? "What went through when it was recorded had ATS off, an exception, an older OS or another stack."
        : nil,
      "A load that ATS already blocks as cleartext (-1022) sends no packet, so no capture shows it.",
      "\(counted(closing.total(\.packetCount), "packet")) read.",
    ]
    return "<footer>\(remarks.compactMap { $0 }.map { "<p>\($0)</p>" as Markup })</footer>"
  }

  /// `tone` is a class of the stylesheet.
  private func answer(_ closing: Closing) -> (tone: String, text: String) {
    guard closing.connectionCount > 0 else { return ("undetermined", "Nothing to judge") }
    guard app.connectionCount > 0 else {
      return ("undetermined", "Only the system's own traffic was seen")
    }
    let total = counted(app.connectionCount, "connection")
    func share(_ count: Int) -> String { "\(counted(count, "of", plural: "of")) \(total)" }
    if app.count(of: .fail) > 0 {
      return ("fail", "\(share(app.count(of: .fail))) would be blocked")
    }
    if doubtfulCount > 0 {
      return (
        "undetermined", "No failure seen, but \(share(doubtfulCount)) could not be judged in full"
      )
    }
    return encryptedCount > 0
      ? ("encrypted", "No problem seen in \(total)")
      : ("pass", "\(total) would be allowed")
  }

  private var doubtfulCount: Int { app.count(of: .undetermined) - encryptedCount }

  /// What the answer leaves out.
  private func qualifications(_ closing: Closing) -> [String] {
    let systemFailureCount = closing.count(of: .fail) - app.count(of: .fail)
    let sentences: [(count: Int, ending: String)] = [
      (olderFailureCount, "would be blocked only on older OS versions."),
      (app.count(of: .excepted), "needed an exception."),
      (
        encryptedCount,
        "used TLS 1.3, which encrypts the certificate: add --probe to check it."
      ),
      (
        closing.connectionCount - app.connectionCount,
        "came from the system itself, counted apart"
          + (systemFailureCount > 0 ? ", of which \(systemFailureCount) would fail." : ".")
      ),
      (
        closing.total(\.allUnjudgedCount),
        "went unjudged, because the capture lacks the first packets."
      ),
      (closing.total(\.unselectedCount), "fell outside the chosen processes or hosts."),
    ]
    return sentences.filter { $0.count > 0 }.map {
      "\(counted($0.count, "connection")) \($0.ending)"
    }
  }
}
