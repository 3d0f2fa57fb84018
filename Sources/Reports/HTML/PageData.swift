import ATS
import Evidence
import Pipeline
import Text
import Wire

/// Streams connections into the page as the JSON that `model.js` reads.
///
/// A connection is an array of numbers alone. All text is in the shared values that it names.
struct PageData {
  private let output: Output
  private let shared: SharedValues
  private var hasClock: Bool = true

  init(output: Output) {
    self.output = output
    shared = SharedValues(output: output)
    output.write("{\"entries\":[")
  }

  mutating func add(_ record: ConnectionRecord) {
    let observation = record.observation
    let opened = observation.opened
    if !opened.time.isPlausible { hasClock = false }
    let references = [
      shared.index { $0.writeTarget(of: record) },
      shared.index { $0.writeOrigin(of: record) },
      shared.index { $0.write(json: observation.client.address.description) },
      shared.index { $0.write(json: observation.server.address.description) },
      shared.index { $0.writeHandshakeFacts(of: observation) },
      observation.chain.value.map(index(of:)) ?? -1,
      index(ofJudgementIn: record),
      shared.index { $0.writeLadder(observation.steps) },
    ]
    let moments = observation.steps.flatMap {
      [$0.moment.frame &- opened.frame, $0.moment.time.microseconds - opened.time.microseconds]
    }
    shared.beginEntry()
    output.text.write(
      "[\(observation.id),\(opened.frame),\(opened.time.microseconds / 1000),\(observation.client.port)"
    )
    for numbers in [references, record.judgement.findings.map { $0.frame ?? 0 }, moments] {
      output.text.write(literal: ",")
      output.text.write(array: numbers) { $0.write($1) }
    }
    output.write("]")
  }

  func finish() {
    output.write("\n],\"rules\":{")
    for (index, rule) in Rule.all.enumerated() {
      output.write("\(index == 0 ? "" : ",")\"\(rule.id)\":")
      output.text.write(json: rule.title)
    }
    output.write("},\"has_clock\":\(hasClock)}")
  }

  private func index(of chain: Chain) -> Int {
    let all = chain.sent + chain.added
    let certificates = all.map { certificate in shared.index { $0.writeFacts(of: certificate) } }
    let path = chain.path.compactMap { link in all.firstIndex { $0.sha256 == link.sha256 } }
    return shared.index { json in
      json.write(literal: "{\"certificates\":")
      json.write(array: certificates) { $0.write($1) }
      json.member("sent_count", chain.sent.count)
      json.key("path")
      json.write(array: path) { $0.write($1) }
      json.member("trust", Self.sentence(for: chain.trust))
      json.write(literal: "}")
    }
  }

  private func index(ofJudgementIn record: ConnectionRecord) -> Int {
    let findings = record.judgement.findings.map { finding in
      // The frame is all that differs from one connection to the next.
      var general = finding
      general.frame = nil
      return shared.index { $0.write(general) }
    }
    return shared.index { json in
      json.write(literal: "{\"standing\":")
      json.write(json: record.isOnlyEncrypted ? "encrypted" : record.verdict.rawValue)
      json.key("findings")
      json.write(array: findings) { $0.write($1) }
      if !record.verdicts.isEmpty { json.writeRuns(of: record.verdicts) }
      json.write(literal: "}")
    }
  }

  private static func sentence(for trust: Trust) -> String {
    switch trust {
    case .trusted(.system): "The chain leads to a public root."
    case .trusted(.apple): "The chain leads to one of Apple's roots."
    case .trusted(.user): "The chain leads to a root given with --ca-file."
    case .untrusted(let fault): "The chain is not trusted (\(fault.rawValue))."
    case .unknown(let doubt): "Whether the chain is trusted is not known (\(doubt.rawValue))."
    }
  }
}

extension TextBuffer {
  fileprivate mutating func writeTarget(of record: ConnectionRecord) {
    write(literal: "{\"name\":")
    write(json: Host.authority(record.observation.hostLabel, port: record.observation.port))
    member("process", record.observation.owner?.beneficiary?.name)
    member("system", flag: record.isSystem)
    write(literal: "}")
  }

  fileprivate mutating func writeOrigin(of record: ConnectionRecord) {
    var names: [String] = []
    for case let process? in [
      record.observation.owner?.process, record.observation.owner?.effective,
    ] {
      let name = "\(process.name) (pid \(process.pid))"
      if names.last != name { names.append(name) }
    }
    write(literal: "{\"file\":")
    write(json: record.file)
    member("process", names.isEmpty ? nil : names.joined(separator: " for "))
    write(literal: "}")
  }

  fileprivate mutating func writeHandshakeFacts(of observation: Observation) {
    write(literal: "{\"protocol\":")
    write(json: observation.kind.rawValue)
    member("port", Int(observation.server.port))
    member("tunnel", observation.tunnel?.kind.rawValue)
    member("client_stack", observation.clientStack?.rawValue)
    member("ja4", observation.ja4)
    if let negotiation = observation.negotiation.value {
      member("version", negotiation.version.name)
      member("cipher", negotiation.cipher?.description)
      member("group", negotiation.group?.description)
      member("alpn", negotiation.alpn)
      member("resumed", flag: negotiation.isResumed)
    }
    member("certificate_source", observation.chainSource?.rawValue)
    member("outcome", observation.outcome.rawValue)
    write(literal: "}")
  }

  fileprivate mutating func writeLadder(_ steps: [Step]) {
    write(literal: "{\"steps\":")
    write(array: steps) { json, step in
      let name = step.kind.rawValue + (step.alert.map { " (\($0))" } ?? "")
      json.write(array: [step.sender.rawValue, name]) { $0.write(json: $1) }
    }
    write(literal: "}")
  }

  fileprivate mutating func writeFacts(of certificate: Certificate) {
    write(literal: "{\"sha256\":")
    write(json: certificate.sha256)
    if certificate.isReadable {
      member("label", certificate.label)
      member("subject", certificate.subject)
      member("issuer", certificate.issuer)
      member("names", certificate.dnsNames + certificate.addresses.map(\.description))
      member("validity", "\(certificate.notBefore.date) to \(certificate.notAfter.date)")
      member("key", "\(certificate.key), \(certificate.bits) bits")
      member("signature", certificate.signature.rawValue)
      member("spki", certificate.spki)
    }
    write(literal: "}")
  }

  fileprivate mutating func writeRuns(of verdicts: [(profile: Profile, verdict: Verdict)]) {
    key("systems")
    write(array: VerdictRun.runs(in: verdicts)) { json, run in
      json.write(literal: "{\"name\":")
      json.write(json: run.first.name + (run.first == run.last ? "" : " to \(run.last.rawValue)"))
      json.member("verdict", run.verdict.rawValue)
      json.write(literal: "}")
    }
  }
}
