import ATS
import Advice
import Evidence
import Pipeline
import PropertyList
import Text

/// The audits of one or more apps.
package struct AuditReport: Report {
  /// The Info.plist of an app, or of a program in it.
  package struct Plist {
    package let path: String
    /// `app`, `extension`, `Watch app` and so on.
    package let kind: String
    package let bundleID: String?
    package let audit: Audit
    private let isJSON: Bool

    package init(path: String, kind: String, plist: InfoPlist, audit: Audit) {
      self.path = path
      self.kind = kind
      self.audit = audit
      bundleID = plist.bundleID
      isJSON = plist.form == .json
    }

    /// The text to paste: JSON members for a JSON file, and XML for any other.
    func correction(of finding: AuditFinding) -> String? {
      guard let node = finding.correction else { return nil }
      guard isJSON else { return node.xmlFragment }
      return node.prettyJSON.lines.dropFirst().dropLast().map { $0.dropFirst(2) }
        .joined(separator: "\n")
    }
  }

  package struct App {
    package let path: String
    /// The app's own comes first.
    package let plists: [Plist]

    package init(path: String, plists: [Plist]) { (self.path, self.plists) = (path, plists) }

    var grade: Audit.Grade { plists.map(\.audit.grade).max() ?? .intact }
    var findings: [AuditFinding] { plists.flatMap(\.audit.findings) }
  }

  package let profile: Profile
  package var apps: [App] = []
  /// Unreadable inputs are among them, as `unreadable-file`.
  package var warnings: [Warning] = []
  /// How many connections `--traffic` held.
  package var connectionCount: Int?

  package init(profile: Profile) { self.profile = profile }

  package var fails: Bool { plists.contains(where: \.audit.fails) }

  var plists: [Plist] { apps.flatMap(\.plists) }
  var unreadableCount: Int { warnings.count(where: \.isUnreadable) }

  /// One sentence that gives the answer.
  var headline: String {
    let unread =
      unreadableCount > 0 ? "; \(counted(unreadableCount, "input")) could not be read" : ""
    let tally = Self.tally(apps.flatMap(\.findings))
    guard !apps.isEmpty else { return "No app was found to audit\(unread)." }
    guard apps.count != 1 else {
      return "\(apps[0].path): \(apps[0].grade.name) on \(profile.name); \(tally)\(unread)."
    }
    let grades = [Audit.Grade.optedOut, .narrow, .intact].map { grade in
      "\(apps.count { $0.grade == grade }) \(grade == .optedOut ? "" : "with ")\(grade.name)"
    }
    return "\(counted(apps.count, "app")) on \(profile.name): \(listed(grades)); \(tally)\(unread)."
  }

  private static func tally(_ findings: [AuditFinding]) -> String {
    let counts = AuditRule.Severity.allCases.reversed().compactMap { severity in
      let count = findings.count { $0.severity == severity }
      return count > 0 ? counted(count, severity.rawValue) : nil
    }
    return counts.isEmpty ? "no findings" : counts.joined(separator: ", ")
  }
}

extension AuditReport {
  package var digest: Digest {
    var digest = Digest(command: "audit", headline: headline)
    digest.warnings = warnings
    let all = plists
    digest.subjects = (all.filter(\.audit.fails) + all.filter { !$0.audit.fails }).map { plist in
      var subject = Digest.Subject(
        name: plist.path, result: plist.audit.grade.name,
        standing: plist.audit.fails ? .failed : .passed)
      subject.items = plist.audit.findings.map { Self.item(for: $0, in: plist) }
      return subject
    }
    return digest
  }

  private static func item(for finding: AuditFinding, in plist: Plist) -> Digest.Item {
    let correction = plist.correction(of: finding).map { " " + $0.lines.map(\.trimmed).joined() }
    var item = Digest.Item(
      id: finding.rule.id, title: finding.rule.title,
      level: Digest.Item.Level(rawValue: finding.severity.rawValue) ?? .error,
      message: finding.message, remedy: finding.remedy + (correction ?? ""))
    item.file = plist.path
    item.line = finding.line
    item.key = finding.domain
    return item
  }
}
