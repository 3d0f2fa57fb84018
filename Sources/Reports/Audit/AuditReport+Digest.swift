import ATS
import Advice
import Pipeline
import Text

extension AuditReport {
  package var digest: Digest {
    var digest = Digest(command: "audit", headline: headline)
    digest.warnings = warnings
    digest.artifacts = apps.compactMap(\.artifact)
    let all = plists
    digest.subjects = (all.filter(fails) + all.filter { !fails($0) }).map { plist in
      var subject = Digest.Subject(
        name: plist.use ?? plist.path, result: plist.audit.grade.name,
        standing: standing(of: plist))
      subject.items = plist.audit.findings.map { Self.item(for: $0, in: plist) }
      return subject
    }
    return digest
  }

  private func standing(of plist: Plist) -> Digest.Subject.Standing {
    if fails(plist) { return .failed }
    return plist.audit.grade == .undetermined ? .open : .passed
  }

  /// What the baseline accepts is a note, so that it does not fail a build again.
  private static func item(for finding: AuditFinding, in plist: Plist) -> Digest.Item {
    let correction = plist.correction(of: finding).map { " " + $0.lines.map(\.trimmed).joined() }
    let level: Digest.Item.Level =
      switch finding.isAccepted ? .note : finding.severity {
      case .error: .error
      case .warning: .warning
      case .note: .note
      }
    var item = Digest.Item(
      id: finding.rule.id, title: finding.rule.title, level: level,
      message: finding.message + (finding.baselineRemark.map { " " + $0 } ?? ""),
      remedy: finding.remedy + (correction ?? ""))
    item.file = finding.file ?? plist.path
    item.line = finding.line
    item.key = finding.domain
    item.references = finding.rule.references
    return item
  }
}
