import ATS
import Pipeline
import Text

extension ProbeReport: Report {
  package func writeText(to page: Page, isVerbose: Bool, isQuiet: Bool) {
    ProbePage(page: page, failuresOnly: isQuiet).write(self, isVerbose: isVerbose)
  }

  /// Each server's line was written as its result came.
  package func writeNDJSON(to output: Output) {}

  package var digest: Digest {
    var digest = Digest(command: "probe", headline: headline)
    digest.warnings = warnings
    digest.isStrict = isStrict
    digest.allowsExceptions = !policy.isManagement
    digest.subjects = worstFirst.map { result in
      var subject = Digest.Subject(
        name: result.label, result: result.verdict.rawValue,
        standing: Digest.Subject.Standing(result.verdict, isStrict: isStrict))
      subject.items = result.judgement.findings.map(item)
      subject.details = result.details
      return subject
    }
    return digest
  }

  private func item(for finding: Finding) -> Digest.Item {
    let level: Digest.Item.Level =
      switch finding.status {
      case .fail: .error
      case .hidden: isStrict ? .error : .warning
      case .excepted, .note: finding.isAbout(.expiresSoon) ? .warning : .note
      }
    let title =
      switch finding.topic {
      case .rule(let rule): rule.title
      case .note(let topic): topic.meaning.text
      case .unknown: finding.summary
      }
    var item = Digest.Item(
      id: finding.topic.id, title: title, level: level, message: finding.message,
      remedy: finding.remedy)
    item.file = policy.plist
    item.line = finding.line
    item.references = finding.references
    return item
  }
}
