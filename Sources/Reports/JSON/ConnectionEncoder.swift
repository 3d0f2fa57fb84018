import ATS
import Evidence
import Pipeline
import Text
import Wire

/// Writes connections as JSON, with all the evidence that judging them again would need.
package struct ConnectionEncoder {
  /// Each chain is encoded once. Holding it keeps its identifier from being reused.
  private var chains: RecentCache<ObjectIdentifier, (chain: Chain, members: [UInt8])> = RecentCache(
    capacity: 6 << 20)

  /// By the id of the connection that is their model.
  private var cases: RecentCache<Int, CaseMembers> = RecentCache(capacity: 8 << 20)
  private let fields: [Field]?

  /// The runs of members that lie between those of the occurrence.
  private final class CaseMembers {
    let service: [UInt8]
    let identity: [UInt8]
    let chain: [UInt8]
    let ending: [UInt8]
    let verdict: [UInt8]
    let findings: [(beforeFrame: [UInt8], afterFrame: [UInt8])]

    init(of record: ConnectionRecord, chain: [UInt8]) {
      service = JSONWriter.members(record.observation.writeService)
      identity = JSONWriter.members { json in
        record.observation.writeIdentity(to: &json)
        record.observation.writeHandshake(to: &json)
      }
      self.chain = chain
      ending = JSONWriter.members(record.observation.writeEnding)
      verdict = JSONWriter.members { $0.members(verdict: record.verdict, byOS: record.verdicts) }
      findings = record.judgement.findings.map {
        (JSONWriter.members($0.writeTopic), JSONWriter.members($0.writeWords))
      }
    }

    var byteCount: Int {
      findings.reduce(512 + identity.count) { $0 + 128 + $1.afterFrame.count } + chain.count / 4
    }
  }

  /// With `fields`, a connection has those and no others.
  package init(fields: [Field]? = nil) { self.fields = fields }

  package mutating func write(_ record: ConnectionRecord, to json: inout JSONWriter) {
    if let fields { return record.write(fields, to: &json) }
    let known = members(ofCase: record)
    json.object { json in
      json.member("id", record.observation.id)
      json.member("file", record.file)
      json.member("frame", record.observation.frame)
      json.member("time", record.observation.time)
      if let known {
        json.splice(known.service)
      } else {
        record.observation.writeService(to: &json)
      }
      if let client = record.observation.shownClient {
        json.object("client", members: client.writeMembers)
      }
      if let known {
        Self.write(known, of: record, to: &json)
      } else {
        writeCase(of: record, to: &json)
      }
    }
  }

  private mutating func writeCase(of record: ConnectionRecord, to json: inout JSONWriter) {
    record.observation.writeIdentity(to: &json)
    record.observation.writeHandshake(to: &json)
    if let chain = record.observation.chain.value { json.splice(members(of: chain)) }
    record.observation.writeEnding(to: &json)
    record.observation.writeSteps(to: &json)
    json.member("failure", record.failure)
    json.members(verdict: record.verdict, byOS: record.verdicts)
    json.member("findings", record.judgement.findings)
  }

  private static func write(
    _ known: CaseMembers, of record: ConnectionRecord, to json: inout JSONWriter
  ) {
    json.splice(known.identity)
    json.splice(known.chain)
    json.splice(known.ending)
    record.observation.writeSteps(to: &json)
    json.splice(known.verdict)
    json.objects("findings", known.findings.indices) { json, index in
      json.splice(known.findings[index].beforeFrame)
      json.member("frame", record.judgement.findings[index].frame)
      json.splice(known.findings[index].afterFrame)
    }
  }

  /// Nil for the first connection of a case, which may be the only one.
  private mutating func members(ofCase record: ConnectionRecord) -> CaseMembers? {
    guard let id = record.modelID else { return nil }
    if let known = cases.value(for: id) { return known }
    // A failure names its frame.
    guard record.failure == nil else { return nil }
    let made = CaseMembers(
      of: record, chain: record.observation.chain.value.map { members(of: $0) } ?? [])
    cases.store(made, for: id, cost: made.byteCount)
    return made
  }

  private mutating func members(of chain: Chain) -> [UInt8] {
    if let known = chains.value(for: ObjectIdentifier(chain)) { return known.members }
    let members = JSONWriter.members(chain.writeMembers)
    chains.store(
      (chain, members), for: ObjectIdentifier(chain), cost: members.count + chain.sent[0].der.count)
    return members
  }
}

extension Observation {
  fileprivate func writeService(to json: inout JSONWriter) {
    if account == nil { json.member("transport", word: transport.rawValue) }
    json.member("protocol", word: kind.rawValue)
  }

  fileprivate func writeIdentity(to json: inout JSONWriter) {
    if let shownServer { json.object("server", members: shownServer.writeMembers) }
    if let account {
      json.member("evidence", word: account.kind.rawValue)
      if account.kind != .privacyReport { json.member("port", Int(port)) }
      json.member("scheme_unknown", flag: !account.isSchemeKnown)
      json.member("logged_faults", ifAny: account.faults.map(\.rawValue))
      json.member("refused_cipher", word: account.refusedSuite?.rawValue.codePoint)
    }
    json.member("host", host.name)
    json.member("host_source", word: host.source?.rawValue)
    json.member("sni", serverName)
    if let request {
      json.member("http_host", request.host)
      json.member("http_agent", word: request.agent?.rawValue)
      json.member("http_library", word: request.library?.rawValue)
      json.member("http_connect", flag: request.isConnect)
      json.member("request", request.details)
    }
    if let tunnel {
      json.object("tunnel") { json in
        json.member("kind", word: tunnel.kind.rawValue)
        json.member("host", tunnel.host)
        json.member("port", tunnel.port.map(Int.init))
      }
    }
    json.member("process", owner?.process)
    json.member("effective_process", owner?.effective)
  }

  fileprivate func writeHandshake(to json: inout JSONWriter) {
    json.member("client_stack", word: clientStack?.rawValue)
    json.member("ja4", ja4)
    json.member("ech", flag: offersECH)
    // Only Apple's hello tells the OS and its settings.
    if clientStack != .other {
      json.member("offers_mlkem", flag: hello.offersMLKEM)
      json.member("grease", flag: hello.hasGREASE)
      json.member("ats_off", flag: hello.showsATSOff)
    }
    json.member("offered", offeredChoices)
    json.member("ats_hello", answerToATS)
    guard let chosen = negotiation.value else { return }
    chosen.writeChoices(to: &json)
    json.member("signature_scheme", word: chosen.signatureScheme?.codePoint)
    json.member("handshake_signature", word: chosen.signatureResult?.rawValue)
    json.member("alpn", chosen.alpn)
    json.member("extended_master_secret", flag: chosen.hasExtendedMasterSecret)
    if !chosen.hasExtendedMasterSecret, chosen.version == .tls12 {
      json.member("ems_not_offered", flag: lacksEMSOffer)
    }
    json.member("resumed", flag: chosen.isResumed)
    if chosen.externalSCTCount > 0 { json.member("external_scts", chosen.externalSCTCount) }
    json.member("external_scts_known", flag: chosen.externalSCTsAreKnown)
  }

  fileprivate func writeEnding(to json: inout JSONWriter) {
    json.member("certificate_source", word: chainSource?.rawValue)
    json.member("probed_at", probedAt)
    json.member("negotiation_probed", flag: isNegotiationProbed)
    if kind != .http { json.member("hidden_by", word: chain.obstacle?.rawValue) }
    json.member("outcome", word: shownOutcome?.rawValue)
    json.member("device", word: device?.rawValue)
    json.member("abandoned", flag: isAbandoned)
    json.member("certificate_request_inferred", flag: isCertificateRequestInferred)
  }

  fileprivate func writeSteps(to json: inout JSONWriter) {
    guard account == nil else { return }
    let openings = Self.stepOpenings
    json.objects("steps", steps) { json, step in
      json.splice(openings[Step.index(of: step.kind, from: step.sender)])
      json.member("frame", step.moment.frame)
      json.member("us", microseconds(until: step))
      json.member("alert", step.alert.map { Int($0.rawValue) })
    }
  }

  /// Steps are a third of a report, so their fixed members are rendered once.
  private static let stepOpenings: [[UInt8]] = Step.Kind.allCases.flatMap { kind in
    [Role.client, .server].map { sender in
      JSONWriter.members { json in
        json.member("from", word: sender.rawValue)
        json.member("type", word: kind.rawValue)
      }
    }
  }
}

extension OfferedChoices: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    json.member("version", word: highestVersion.description)
    json.member("ciphers", suites.map(\.rawValue.codePoint))
    json.member("groups", groups.map { Int($0.rawValue) })
  }
}

extension AnswerToATS: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    json.member("source", word: source.rawValue)
    guard let negotiation else { return json.member("refused", true) }
    negotiation.writeChoices(to: &json)
    json.member("signature_scheme", word: negotiation.signatureScheme?.codePoint)
    json.member("extended_master_secret", flag: negotiation.hasExtendedMasterSecret)
  }
}

extension Endpoint {
  func writeMembers(to json: inout JSONWriter) {
    json.member("ip", address)
    json.member("port", Int(port))
  }
}

extension ProcessIdentity: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    json.member("name", name)
    json.member("pid", pid)
  }
}

extension Certificate: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    json.member("sha256", sha256)
    guard isReadable else { return json.member("unreadable", true) }
    json.member("subject", subject)
    json.member("issuer", issuer)
    json.member("common_name", commonName)
    json.member("key", key.rawValue)
    json.member("bits", bits)
    json.member("other_curve", flag: isOnOtherCurve)
    json.member("signature", signature.rawValue)
    json.member("spki", spki)
    json.member("not_before", notBefore)
    json.member("not_after", notAfter)
    json.member("self_signed", flag: isSelfSigned)
    json.member("dns_names", ifAny: dnsNames)
    json.member("public_wildcards", ifAny: publicWildcards)
    json.member("ip_addresses", ifAny: addresses)
    json.member("eku", extendedKeyUsages?.map(\.rawValue))
    json.member("scts", embeddedSCTCount)
  }
}

extension Finding: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    writeTopic(to: &json)
    json.member("frame", frame)
    writeWords(to: &json)
  }

  fileprivate func writeTopic(to json: inout JSONWriter) {
    json.member("rule", topic.id)
    json.member("status", word: status.rawValue)
  }

  fileprivate func writeWords(to json: inout JSONWriter) {
    json.member("summary", summary)
    json.member("message", message)
    json.member("remedy", remedy)
    json.member("layer", word: layer?.rawValue)
    json.member("error_code", errorCode)
    json.member("os_status", osStatus)
    json.member("line", line)
    json.member("confidence", word: confidence?.rawValue)
    json.member("unconfirmed", flag: isUnconfirmed)
    if !references.isEmpty { json.member("references", references.map(\.rawValue)) }
  }

  /// Only a weakness that was seen has any.
  var references: [SecurityReference] {
    status == .fail || status == .excepted ? rule?.references ?? [] : []
  }
}

extension JSONWriter {
  mutating func members(verdict: Verdict, byOS verdicts: [(profile: Profile, verdict: Verdict)]) {
    member("verdict", word: verdict.rawValue)
    guard !verdicts.isEmpty else { return }
    object("verdicts") { json in
      for (profile, verdict) in verdicts { json.member(named: profile.id, verdict.rawValue) }
    }
  }
}
