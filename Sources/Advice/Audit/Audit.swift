import ATS
import PropertyList
import Text

/// What one Info.plist allows, and what in it does not do what it seems to.
package struct Audit: Sendable {
  /// In order from best to worst.
  package enum Grade: Comparable, Sendable {
    case intact, narrow, optedOut

    package var id: String {
      switch self {
      case .intact: "intact"
      case .narrow: "narrow-exceptions"
      case .optedOut: "opted-out"
      }
    }

    package var name: String {
      self == .intact ? "ATS intact" : id.substituting("-", with: " ")
    }
  }

  /// A setting that App Review asks a reason for.
  package struct Justification: Equatable, Sendable {
    package var key: String
    package var domain: String?
    package var line: Int?
  }

  /// Every key of `NSExceptionDomains`, valid or not, as written.
  package let domains: [String]
  package let grade: Grade
  package let justifications: [Justification]
  /// Worst first, then in file order.
  package let findings: [AuditFinding]

  /// The newest of `profiles` decides; the others add notes. In a plist that `isBuilt`, no
  /// variable will be expanded any more.
  package init(
    _ plist: InfoPlist, profiles: [Profile] = [.newest], isBuilt: Bool = false,
    traffic: TrafficAudit? = nil, servers: [ServerAudit] = [], isPublicSuffix: (String) -> Bool
  ) {
    let settings = Settings(plist.transportSecurity)
    var form = FormAudit(profiles: profiles, isBuilt: isBuilt)
    form.check(plist)
    var strength = StrengthAudit(settings: settings, profiles: profiles)
    strength.check(plist, isPublicSuffix: isPublicSuffix)
    let all =
      strength.findings + form.findings.map(\.cautioned)
      + (traffic?.findings(for: settings, on: profiles) ?? [])
      + servers.flatMap(\.findings)

    domains = settings.node?[Key.exceptionDomains.rawValue]?.effectiveMembers.map(\.key) ?? []
    grade = strength.grade
    justifications = strength.justifications
    findings = all.enumerated().sorted {
      ($1.element.severity, $0.element.line ?? 0, $0.offset)
        < ($0.element.severity, $1.element.line ?? 0, $1.offset)
    }.map(\.element)
  }

  package var fails: Bool { findings.contains { $0.severity >= .warning } }
}

package struct AuditFinding: Sendable {
  package let rule: AuditRule
  package var severity: AuditRule.Severity
  package var statement: Wording
  package var line: Int?
  /// The entry or pin that it is about, as written.
  package var domain: String?
  package var fix: Wording
  /// A dictionary of the members to write instead, where `fix` says.
  package var correction: Node?

  init(
    _ rule: AuditRule, _ message: String, line: Int?, domain: String? = nil, remedy: String,
    correction: [Node.Member] = []
  ) {
    self.rule = rule
    severity = rule.severity
    statement = "\(message)"
    self.line = line
    self.domain = domain?.asDomainLabel
    fix = "\(remedy)"
    self.correction = correction.isEmpty ? nil : Node(.dictionary(correction))
  }

  /// An app that works while its opt-out is broken is better off without it than with it mended.
  fileprivate var cautioned: AuditFinding {
    let settings = correction?[InfoPlist.transportSecurityKey] ?? correction
    guard severity == .error, Settings(settings).arbitraryLoads?.value == true else { return self }
    var finding = self
    finding.fix =
      "Corrected, it can turn ATS off, so delete it if the app works as it is. Otherwise \(fix.lowercasingFirst)"
    return finding
  }

  var asNote: AuditFinding {
    var note = self
    note.severity = .note
    return note
  }
}

extension String {
  /// Other people's text in a message: in quotes, and not too long to read.
  var quoted: String {
    let start = String(unicodeScalars.prefix(120))
    return "\"\(start)\(start.utf8.count < utf8.count ? "…" : "")\""
  }

  /// A domain key, cut far beyond any real name's length, since every finding under it repeats it.
  var asDomainLabel: String {
    let start = String(unicodeScalars.prefix(512))
    return start + (start.utf8.count < utf8.count ? "…" : "")
  }
}
