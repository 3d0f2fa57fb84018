import ATS
import Evidence
import Pipeline
import Text
import Wire

/// Writes connections as JSON, with all the evidence that judging them again would need.
package struct ConnectionEncoder: ~Copyable {
  private var templates: CaseTemplates = CaseTemplates()
  /// These two serve one case after another.
  private var json: JSONWriter = JSONWriter()
  private var marks: CaseTemplates.Marks = CaseTemplates.Marks()
  private let fields: [Field]?

  /// With `fields`, a connection has those and no others.
  package init(fields: [Field]? = nil) { self.fields = fields }

  package func write(_ record: ConnectionRecord, to json: inout JSONWriter) {
    if let fields { return record.write(fields, to: &json) }
    var marks = CaseTemplates.Marks()
    record.write(to: &json, marks: &marks)
  }

  /// Writes the same, but encodes each case only once.
  package mutating func write(_ lazy: LazyRecord, to output: Output) {
    guard fields == nil, lazy.mayRecur else {
      var json = JSONWriter()
      write(lazy.record, to: &json)
      return output.write(draining: &json)
    }
    templates.prefetchCase(after: lazy)
    while !templates.write(lazy, to: &output.text) { addTemplate(of: lazy) }
    output.flushIfFull()
  }

  private mutating func addTemplate(of lazy: LazyRecord) {
    if templates.isFull { templates = CaseTemplates() }
    marks.removeAll()
    lazy.judged.model.write(to: &json, marks: &marks)
    json.takeBytes { templates.add($0, marks: marks, for: lazy) }
    lazy.judged.releaseModel()
  }
}

extension ConnectionRecord {
  private typealias Gap = CaseTemplates.Gap

  /// Every value that comes from the occurrence or from a step's moment goes through `marks`.
  fileprivate func write(to json: inout JSONWriter, marks: inout CaseTemplates.Marks) {
    json.object { json in
      marks.member("id", observation.id, as: Gap(.id), to: &json)
      json.member("file", file)
      marks.member("frame", observation.frame, as: Gap(.frame), to: &json)
      marks.member("time", observation.time, as: Gap(.time), to: &json)
      if observation.account == nil {
        json.member("transport", word: observation.transport.rawValue)
      }
      json.member("protocol", word: observation.kind.rawValue)
      if let client = observation.shownClient {
        json.object("client") { json in
          marks.member("ip", client.address, as: Gap(.clientAddress), to: &json)
          marks.member("port", Int(client.port), as: Gap(.clientPort), to: &json)
        }
      }
      observation.writeIdentity(to: &json)
      // Many hosts share what stands between these two.
      marks.endPiece(in: json)
      observation.writeHandshake(to: &json)
      if observation.chain.value != nil { marks.endPiece(in: json) }
      observation.chain.value?.writeMembers(to: &json) { marks.endPiece(in: $0) }
      observation.writeEnding(to: &json)
      observation.writeSteps(to: &json, marks: &marks)
      if let failure {
        json.object("failure") { json in
          failure.writeMembers(to: &json) { json, frame in
            marks.member("frame", frame, as: gap(for: observation.steps.ending), to: &json)
          }
        }
      }
      json.members(verdict: verdict, byOS: verdicts)
      json.objects("findings", judgement.findings) { json, finding in
        finding.writeMembers(to: &json) { json, frame in
          marks.member("frame", frame, as: gap(for: observation.step(showing: finding)), to: &json)
        }
      }
    }
  }

  /// For the frame of a step that was found as the first of its kind.
  private func gap(for step: Step?) -> Gap? {
    step.flatMap(observation.steps.firstIndex).flatMap(UInt8.init(exactly:)).map {
      Gap(.frameOfStep, step: $0)
    }
  }
}

extension Observation {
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

  fileprivate func writeSteps(to json: inout JSONWriter, marks: inout CaseTemplates.Marks) {
    guard account == nil else { return }
    json.objects("steps", steps.indices) { json, position in
      let step = steps[position]
      let index = UInt8(clamping: position)
      json.member("from", word: step.sender.rawValue)
      json.member("type", word: step.kind.rawValue)
      marks.members(
        frame: step.moment.frame, microseconds: microseconds(until: step), ofStep: index, to: &json)
      json.member("alert", step.alert.map { Int($0.rawValue) })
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
  @usableFromInline
  package func writeMembers(to json: inout JSONWriter) {
    json.member("sha256", self.sha256)
    guard self.isReadable else { return json.member("unreadable", true) }
    json.member("subject", self.subject)
    json.member("issuer", self.issuer)
    json.member("common_name", self.commonName)
    json.member("key", self.key.rawValue)
    json.member("bits", self.bits)
    json.member("other_curve", flag: self.isOnOtherCurve)
    json.member("signature", self.signature.rawValue)
    json.member("spki", self.spki)
    json.member("not_before", self.notBefore)
    json.member("not_after", self.notAfter)
    json.member("self_signed", flag: self.isSelfSigned)
    json.member("dns_names", ifAny: self.dnsNames)
    json.member("public_wildcards", ifAny: self.publicWildcards)
    json.member("ip_addresses", ifAny: self.addresses)
    json.member("eku", self.extendedKeyUsages?.map(\.rawValue))
    json.member("scts", self.embeddedSCTCount)
  }
}

extension Finding: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    writeMembers(to: &json) { json, frame in json.member("frame", frame) }
  }

  fileprivate func writeMembers(
    to json: inout JSONWriter, writeFrame: (inout JSONWriter, Int?) -> Void
  ) {
    json.member("rule", topic.id)
    json.member("status", word: status.rawValue)
    writeFrame(&json, frame)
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
