import ATS
import Advice
import Pipeline

extension CheckReport {
  /// Only a regression is an error: what the baseline accepts must not fail a build again.
  package var digest: Digest {
    var digest = Digest(command: "check", headline: headline)
    (digest.warnings, digest.isStrict) = (closing.warnings, isStrict)
    let ranked = Dictionary(grouping: comparison.hosts) { host in
      BaselineChange.Effect.allCases.first { effect in host.changes.contains { $0.effect == effect }
      }
    }
    for effect in BaselineChange.Effect.allCases + [nil] {
      digest.subjects += (ranked[effect] ?? []).map { subject(for: $0, effect: effect) }
    }
    return digest
  }

  private func subject(for host: Comparison.HostResult, effect: BaselineChange.Effect?)
    -> Digest.Subject
  {
    let isOpen =
      host.isUndetermined || host.changes.contains { [.unconfirmed, .notSeen].contains($0.effect) }
    let isRegression = effect == .regression
    var subject = Digest.Subject(
      name: host.key.label,
      result: isRegression && isUpdated
        ? "recorded" : effect?.rawValue ?? (isOpen ? "undetermined" : "unchanged"),
      standing: isRegression && !isUpdated ? .failed : isOpen ? .open : .passed)
    subject.connectionCount = host.connectionCount
    subject.items = host.changes.map { item(for: $0, of: host.key) }
    return subject
  }

  private func item(for change: BaselineChange, of key: Baseline.Key) -> Digest.Item {
    // An entry that is fixed or unseen is no instance of its rule.
    let rule = change.finding == nil ? nil : change.rule
    let words = (rule == nil ? change.rule.map { ["\($0.id):"] } : nil) ?? []
    var item = Digest.Item(
      id: rule?.id ?? change.kind.rawValue,
      title: rule?.title
        ?? "Change against the baseline: \(change.kind.rawValue)",
      level: change.effect == .regression && !isUpdated ? .error : .note,
      message: (words + [message(of: change, for: key)] + change.note.sentences).joined(
        separator: " "), remedy: change.finding?.remedy)
    item.key = change.finding?.status.rawValue ?? change.rule?.id
    (item.file, item.frame) = (change.place?.capture ?? baselinePath, change.place?.frame)
    if let finding = change.finding, let place = change.place {
      item.frame = nil
      item.locate(finding, capture: place.capture, plist: place.plist)
    }
    return item
  }
}
