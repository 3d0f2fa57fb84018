import ATS
import Evidence
import PropertyList
import Wire

/// The findings of an audit that a team has accepted. It holds no lines and no messages, which move.
package struct AuditBaseline: Sendable {
  package static let schemaVersion: Int = 1

  /// Whose findings they are.
  package struct Program: Hashable, Sendable {
    /// A target, a bundle identifier or a plist's path.
    var name: String
    var configuration: String?

    package init(name: String, configuration: String?) {
      self.name = name
      self.configuration = configuration
    }
  }

  private struct Subject: Hashable {
    var rule: String
    var domain: String?
  }

  /// Accepts one finding.
  private struct Entry {
    var coversSubdomains: Bool
    var minimumVersion: ProtocolVersion?
    var note: Baseline.Note

    func covers(_ finding: AuditFinding) -> Bool {
      (coversSubdomains || !finding.coversSubdomains)
        && minimumVersion ?? .tls12 <= finding.minimumVersion ?? .tls12
    }
  }

  private var programs: [Program: [Subject: [Entry]]] = [:]

  package init() {}

  /// The audit with its accepted findings marked, and how many entries matched none.
  package func applied(to audit: Audit, of program: Program, today: Timestamp) -> (
    audit: Audit, unusedCount: Int
  ) {
    var entries = programs[program] ?? [:]
    var audit = audit
    for (index, finding) in audit.findings.enumerated() {
      let subject = Subject(rule: finding.rule.id, domain: finding.domain)
      guard let match = entries[subject]?.firstIndex(where: { $0.covers(finding) }),
        let entry = entries[subject]?.remove(at: match)
      else { continue }
      audit.findings[index].note = entry.note
      audit.findings[index].isAccepted = !entry.note.hasExpired(on: today)
    }
    return (audit, entries.values.reduce(0) { $0 + $1.count })
  }

  /// Replaces the entries of the programs that were audited, keeping their reasons and dates.
  package mutating func update(with audits: [(Program, Audit)], threshold: AuditRule.Severity) {
    let old = programs
    for (program, _) in audits { programs[program] = nil }
    for (program, audit) in audits {
      var entries: [Subject: [Entry]] = [:]
      for finding in audit.findings where finding.severity >= threshold || finding.note != nil {
        let subject = Subject(rule: finding.rule.id, domain: finding.domain)
        let note = finding.note ?? old[program]?[subject]?.first?.note ?? Baseline.Note()
        entries[subject, default: []].append(
          Entry(
            coversSubdomains: finding.coversSubdomains, minimumVersion: finding.minimumVersion,
            note: note))
      }
      programs[program, default: [:]].merge(entries) { $0.count >= $1.count ? $0 : $1 }
    }
  }
}

extension AuditBaseline {
  /// Refuses any member that it does not know, which an update would otherwise drop.
  package init(json bytes: [UInt8]) throws(InputError) {
    let json = try JSONObject(JSONReader.parse(bytes), as: "the baseline")
    guard json.has("findings") else {
      throw InputError("is no baseline of an audit; one of traffic needs a file of its own")
    }
    let schema = try json.require("schema", json.count)
    guard schema == Self.schemaVersion else {
      throw InputError("has schema \(schema), but this atscap reads schema \(Self.schemaVersion)")
    }
    try json.allow(only: ["schema", "findings"])
    _ = try json.objects("findings", as: "a finding", limit: Baseline.hostLimit) {
      item throws(InputError) in
      try item.allow(only: [
        "program", "configuration", "id", "domain", "subdomains", "tls", "reason", "expires",
      ])
      let program = Program(
        name: try item.require("program", item.string),
        configuration: try item.string("configuration"))
      let rule = try item.require("id") { key throws(InputError) in
        try item.text(key, expecting: "an audit finding that this version knows") { id in
          AuditRule.all.first { $0.id == id }
        }
      }
      let entry = Entry(
        coversSubdomains: try item.flag("subdomains"),
        minimumVersion: try item.text("tls", expecting: "a version such as TLS1.0") {
          ProtocolVersion($0)
        },
        note: try Baseline.Note(item))
      let subject = Subject(rule: rule.id, domain: try item.string("domain"))
      programs[program, default: [:]][subject, default: []].append(entry)
    }
  }

  /// Sorted, with one fact on each line.
  package var json: String {
    var listed: [Node] = []
    for (program, subjects) in programs.sorted(by: {
      ($0.key.name, $0.key.configuration ?? "") < ($1.key.name, $1.key.configuration ?? "")
    }) {
      for (subject, entries) in subjects.sorted(by: {
        ($0.key.rule, $0.key.domain ?? "") < ($1.key.rule, $1.key.domain ?? "")
      }) {
        listed += entries.map { entry in
          Node(members: [
            "program": .string(program.name),
            "configuration": program.configuration.map { .string($0) },
            "id": .string(subject.rule), "domain": subject.domain.map { .string($0) },
            "subdomains": entry.coversSubdomains ? .boolean(true) : nil,
            "tls": entry.minimumVersion.map { .string($0.description) },
            "reason": entry.note.reason.map { .string($0) },
            "expires": entry.note.expiry.map { .string($0.date) },
          ])
        }
      }
    }
    return Node(members: ["schema": .integer(Self.schemaVersion), "findings": .array(listed)])
      .prettyJSON + "\n"
  }
}
