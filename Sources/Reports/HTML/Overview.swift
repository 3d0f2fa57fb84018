import ATS
import Evidence
import Pipeline
import Text

/// The parts of the page that need no script: the answer, the warnings and the remarks.
struct Overview {
  private let policy: PolicySummary
  private var totals: Totals = Totals()

  init(policy: PolicySummary) { self.policy = policy }

  mutating func add(_ record: ConnectionRecord) { totals.add(record) }

  func header(_ closing: Closing, linksToPlist: Bool) -> Markup {
    let (tone, answer) = answer(closing)
    let link: Markup? =
      linksToPlist ? "<a id=\"to-plist\" href=\"#suggestion\">Suggested plist</a>" : nil
    let reasons = closing.warnings.filter { $0.isNothingToJudge }
    return """
      <header>
      <p class="quiet">atscap · \(closing.subject) · \(policy.caption)</p>
      <h1 class="\(tone)">\(answer)</h1>\(link)
      <ul class="bullets">\(qualifications(closing).map { "<li>\($0)</li>" as Markup })</ul>
      </header>
      \(Markup.notice("Why there is nothing to judge", reasons))\
      \(unreachable(closing))\
      \(Markup.notice("Warnings", closing.warnings.filter { !$0.isNothingToJudge }))
      """
  }

  private func unreachable(_ closing: Closing) -> Markup {
    let items = closing.unreachablePorts.map { port -> Markup in
      let mishap = Mishap(port)
      return "<li><strong>\(port.label)</strong>: \(mishap.headline). \(mishap.remedy)</li>"
    }
    guard !items.isEmpty else { return "" }
    return
      "<section class=\"notice\"><h2>Failed in the recording</h2><ul class=\"bullets\">\(items)</ul></section>"
  }

  func footer(_ closing: Closing) -> Markup {
    let remarks =
      totals.caveats(for: closing) + ["\(counted(closing.total(\.packetCount), "packet")) read."]
    return "<footer>\(remarks.map { "<p>\($0)</p>" as Markup })</footer>"
  }

  /// `tone` is a class of the stylesheet.
  private func answer(_ closing: Closing) -> (tone: String, text: String) {
    guard closing.connectionCount > 0 else { return ("undetermined", "Nothing to judge") }
    if closing.count(of: .fail) > 0 {
      return ("fail", "\(closing.share(closing.count(of: .fail))) would be blocked")
    }
    guard closing.connectionCount > totals.systemCount else {
      return ("undetermined", "Only the system's own traffic was seen")
    }
    if closing.failedHandshakeCount > 0 {
      return ("failed", "\(closing.share(closing.failedHandshakeCount)) failed in the recording")
    }
    if totals.doubtfulCount > 0 {
      // The count is the JSON's, of which the list below tells the ordinary kinds apart.
      let share = closing.share(closing.count(of: .undetermined))
      return ("undetermined", "No failure seen, but \(share) could not be judged in full")
    }
    let total = counted(closing.connectionCount, "connection")
    return closing.count(of: .undetermined) > 0
      ? ("encrypted", "No problem seen in \(total)") : ("pass", "\(total) would be allowed")
  }

  /// What the answer does not say.
  private func qualifications(_ closing: Closing) -> [String] {
    let systemFailures =
      totals.systemFailureCount > 0 ? ", of which \(totals.systemFailureCount) would fail" : ""
    let sentences: [(count: Int, ending: String)] = [
      (totals.olderFailureCount, "would be blocked only on older OS versions."),
      (closing.failedHandshakeCount, "failed in the recording."),
      (closing.count(of: .excepted), "needed an exception."),
      (closing.acceptedCount, "had a certificate that the device accepted."),
      (closing.lostRaceCount, "ended early on the client's side, as in a race."),
      (
        totals.encryptedCount,
        "used TLS 1.3, which encrypts the certificate: add --probe to check it."
      ),
      (totals.systemCount, "came from the system itself\(systemFailures)."),
      (
        closing.total(\.allUnjudgedCount),
        "went unjudged, because the capture lacks the first packets."
      ),
      (closing.total(\.unselectedCount), "fell outside the chosen processes or hosts."),
    ]
    return sentences.filter { $0.count > 0 }.map {
      "\(counted($0.count, "connection")) \($0.ending)"
    } + [totals.privateRelay].compactMap(\.self)
  }
}
