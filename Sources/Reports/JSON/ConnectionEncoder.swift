import ATS
import Evidence
import Pipeline
import Text
import Wire

/// Writes connections as JSON, with all the evidence that judging them again would need.
package struct ConnectionEncoder {
  /// Each chain is encoded once. Holding it keeps its identifier from being reused.
  private var chains: RecentCache<ObjectIdentifier, (chain: Chain, json: [UInt8])> = RecentCache(
    capacity: 6 << 20)

  package init() {}

  package mutating func write(_ record: ConnectionRecord, to json: inout TextBuffer) {
    json.write(literal: "{\"id\":")
    json.write(record.observation.id)
    json.member("file", record.file)
    json.writeIdentity(of: record.observation)
    json.writeHandshake(of: record.observation)
    if let chain = record.observation.chain.value { write(chain, to: &json) }
    json.writeEnding(of: record.observation)
    json.member("verdict", word: record.verdict.rawValue)
    for (index, entry) in record.verdicts.enumerated() {
      json.write(index == 0 ? ",\"verdicts\":{" : ",")
      json.write("\"\(entry.profile.id)\":\"\(entry.verdict.rawValue)\"")
    }
    if !record.verdicts.isEmpty { json.write(literal: "}") }
    json.key("findings")
    json.write(array: record.judgement.findings) { $0.write($1) }
    json.write(literal: "}")
  }

  private mutating func write(_ chain: Chain, to json: inout TextBuffer) {
    if let known = chains.value(for: ObjectIdentifier(chain)) {
      return json.write(bytes: known.json)
    }
    var part = TextBuffer(capacity: 4096)
    part.writeMembers(of: chain)
    chains.store(
      (chain, part.array), for: ObjectIdentifier(chain), cost: part.count + chain.sent[0].der.count)
    part.withReader { json.write(bytes: $0) }
  }
}

extension TextBuffer {
  package mutating func write(_ finding: Finding) {
    write(literal: "{\"rule\":")
    write(json: finding.rule)
    member("status", word: finding.status.rawValue)
    member("frame", finding.frame)
    member("summary", finding.summary)
    member("message", finding.message)
    member("remedy", finding.remedy)
    member("layer", word: finding.layer?.rawValue)
    member("error_code", finding.errorCode)
    member("os_status", finding.osStatus)
    member("line", finding.line)
    member("confidence", word: finding.confidence?.rawValue)
    write(literal: "}")
  }

  /// `path` indexes the certificates that were sent, followed by those that validation added.
  mutating func writeMembers(of chain: Chain) {
    let added = chain.added
    key("certificates")
    write(array: chain.sent) { $0.write($1) }
    if !added.isEmpty {
      key("added_certificates")
      write(array: added) { $0.write($1) }
    }
    let all = (chain.sent + added).map(\.sha256)
    key("path")
    write(array: chain.path.compactMap { all.firstIndex(of: $0.sha256) }) { $0.write($1) }
    let (state, detail) =
      switch chain.trust {
      case .trusted(let anchor): ("trusted", anchor.rawValue)
      case .untrusted(let fault): ("untrusted", fault.rawValue)
      case .unknown(let doubt): ("unknown", doubt.rawValue)
      }
    member("trust", state)
    member("trust_reason", detail)
  }

  private mutating func write(_ certificate: Certificate) {
    write(literal: "{\"sha256\":")
    write(json: certificate.sha256)
    defer { write(literal: "}") }
    guard certificate.isReadable else { return member("unreadable", flag: true) }
    member("subject", certificate.subject)
    member("issuer", certificate.issuer)
    member("common_name", certificate.commonName)
    member("key", certificate.key.rawValue)
    member("bits", certificate.bits)
    member("signature", certificate.signature.rawValue)
    member("spki", certificate.spki)
    member("not_before", certificate.notBefore)
    member("not_after", certificate.notAfter)
    member("self_signed", flag: certificate.isSelfSigned)
    if !certificate.dnsNames.isEmpty { member("dns_names", certificate.dnsNames) }
    if !certificate.addresses.isEmpty {
      member("ip_addresses", certificate.addresses.map(\.description))
    }
    member("eku", certificate.extendedKeyUsages?.map(\.rawValue))
    member("scts", certificate.embeddedSCTCount)
  }

  fileprivate mutating func writeIdentity(of observation: Observation) {
    member("frame", observation.opened.frame)
    member("time", observation.opened.time)
    member("transport", word: observation.transport.rawValue)
    member("protocol", word: observation.kind.rawValue)
    member("client", observation.client)
    member("server", observation.server)
    member("host", observation.host.name)
    member("host_source", word: observation.host.source?.rawValue)
    member("sni", observation.serverName)
    if let request = observation.request {
      member("http_host", request.host)
      member("http_agent", word: request.agent?.rawValue)
      member("http_connect", flag: request.isConnect)
    }
    if let tunnel = observation.tunnel {
      write(literal: ",\"tunnel\":{\"kind\":")
      write(json: tunnel.kind.rawValue)
      member("host", tunnel.host)
      member("port", tunnel.port.map(Int.init))
      write(literal: "}")
    }
    if let owner = observation.owner {
      member("process", owner.process)
      member("effective_process", owner.effective)
    }
  }

  fileprivate mutating func writeHandshake(of observation: Observation) {
    member("client_stack", word: observation.clientStack?.rawValue)
    member("ja4", observation.ja4)
    member("ech", flag: observation.offersECH)
    guard let negotiation = observation.negotiation.value else { return }
    member("version", word: negotiation.version.description)
    member("cipher", word: negotiation.cipher?.rawValue.codePoint)
    member("cipher_name", word: negotiation.cipher?.name)
    member("group", negotiation.group.map { Int($0.rawValue) })
    member("signature_scheme", word: negotiation.signatureScheme?.codePoint)
    member("alpn", negotiation.alpn)
    member("extended_master_secret", flag: negotiation.hasExtendedMasterSecret)
    if !negotiation.hasExtendedMasterSecret, negotiation.version == .tls12 {
      member("ems_not_offered", flag: observation.lacksEMSOffer)
    }
    member("resumed", flag: negotiation.isResumed)
    if negotiation.externalSCTCount > 0 { member("external_scts", negotiation.externalSCTCount) }
    member("external_scts_known", flag: negotiation.externalSCTsAreKnown)
  }

  /// Steps are a third of a report, so their fixed text is put together once.
  private static let stepOpenings: [[UInt8]] = Step.Kind.allCases.flatMap { kind in
    [Role.client, .server].map {
      Array(#"{"from":"\#($0.rawValue)","type":"\#(kind.rawValue)","frame":"#.utf8)
    }
  }

  fileprivate mutating func writeEnding(of observation: Observation) {
    member("certificate_source", word: observation.chainSource?.rawValue)
    member("probed_at", observation.probedAt)
    member("negotiation_probed", flag: observation.isNegotiationProbed)
    if observation.kind != .http { member("hidden_by", word: observation.chain.obstacle?.rawValue) }
    member("outcome", word: observation.outcome.rawValue)
    let start = observation.opened.time.microseconds
    let openings = Self.stepOpenings
    key("steps")
    write(array: observation.steps) { json, step in
      json.write(bytes: openings[Step.index(of: step.kind, from: step.sender)])
      json.write(step.moment.frame)
      json.member("us", step.moment.time.microseconds - start)
      json.member("alert", step.alert.map { Int($0.rawValue) })
      json.write(literal: "}")
    }
  }

  private mutating func member(_ name: StaticString, _ endpoint: Endpoint) {
    key(name)
    write(literal: "{\"ip\":\"")
    write(endpoint.address)
    write(literal: "\",\"port\":")
    write(Int(endpoint.port))
    write(literal: "}")
  }

  private mutating func member(_ name: StaticString, _ process: ProcessIdentity?) {
    guard let process else { return }
    key(name)
    write(literal: "{\"name\":")
    write(json: process.name)
    member("pid", process.pid)
    write(literal: "}")
  }
}
