import ATS
import Pipeline

extension ProbeReport {
  package func digest(isStrict: Bool) -> Digest {
    var digest = Digest(command: "probe", headline: headline)
    (digest.warnings, digest.isStrict) = (warnings, isStrict)
    digest.subjects = worstFirst.map { result in
      let isOpen = result.verdict == .undetermined
      var subject = Digest.Subject(
        name: result.label, result: result.verdict.rawValue,
        standing: result.verdict == .fail || isOpen && isStrict ? .failed : isOpen ? .open : .passed
      )
      subject.items = result.judgement.findings.map { item(for: $0, isStrict: isStrict) }
      return subject
    }
    return digest
  }

  private func item(for finding: Finding, isStrict: Bool) -> Digest.Item {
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
    (item.file, item.line) = (policy.plist, finding.line)
    return item
  }
}
