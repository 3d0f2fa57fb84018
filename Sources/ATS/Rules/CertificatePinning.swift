import Evidence

extension Rule {
  package static let certificatePinning: Rule = Rule(
    id: "cert-pinning", title: "Pinned keys", since: .ios14,
    demand: """
      The host is in NSPinnedDomains, and the leaf's key is not among its leaf pins or no issuer's \
      key is among its CA pins.
      """,
    fix: "Correct the pins; atscap probe prints the server's.", relaxedBy: onlyCode,
    check: .certificate { trial, chain, leaf in
      guard !trial.settings.pins.isEmpty, let host = trial.observation.host.name else {
        return .notApplicable
      }
      let pins = trial.settings.pins.filter { $0.applies(to: host) }
      guard let first = pins.first else { return .notApplicable }
      func mismatch(_ message: String) -> Outcome {
        var violation = Violation.ofSystemTrust(
          "pinned key not in the chain", "\(message) (\(trial.settings.location(first.line))).")
        (violation.osStatus, violation.line) = (-9886, first.line)
        return .failed(violation)
      }
      let leafLists = pins.compactMap(\.leafDigests)
      if !leafLists.isEmpty, !leafLists.joined().contains(leaf.spki) {
        return mismatch("The server's key, \(leaf.spki), is not among the leaf pins")
      }
      let caLists = pins.compactMap(\.caDigests)
      guard !caLists.isEmpty,
        !chain.path.dropFirst().contains(where: { caLists.joined().contains($0.spki) })
      else { return .passed }
      guard chain.path.last?.isSelfSigned == false, !caLists.joined().isEmpty else {
        return mismatch("No issuer's key is among the CA pins")
      }
      var finding = Finding(
        .hidden, rule: "cert-pinning", summary: "pinned root not shown",
        message: "No issuer that was sent is pinned, but the root, which was not sent, may be.",
        remedy: "Name the root with --ca-file.")
      finding.line = first.line
      return .hidden(finding)
    })
}
