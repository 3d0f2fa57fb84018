import ATS
import Evidence
import PropertyList
import Wire

/// The inverse of `ConnectionEncoder`. Members that it does not know are passed over.
enum ConnectionDecoder {
  private static let findingLimit: Int = 256

  static func record(from node: Node) throws(InputError) -> ConnectionRecord {
    let json = try JSONObject(node, as: "a connection")
    var observation = Observation(kind: try json.require("protocol", json.choice))
    observation.id = try json.require("id", json.count)
    try observation.readIdentity(json)
    try observation.readHandshake(json)
    try observation.readEnding(json)
    let isEncrypted = Facts(observation).isCertificateEncrypted
    let judgement = Judgement(
      verdict: try json.require("verdict", json.choice),
      findings: try json.objects("findings", as: "a finding", limit: findingLimit) {
        json throws(InputError) in
        try finding(json, hidesOnlyByEncryption: isEncrypted)
      })
    guard (judgement.verdict == .fail) == judgement.findings.contains(where: { $0.status == .fail })
    else { throw InputError("a connection's verdict contradicts its findings", line: json.line) }
    var verdicts: [(profile: Profile, verdict: Verdict)] = []
    if let all = try json.object("verdicts") {
      for profile in Profile.allCases {
        if let verdict: Verdict = try all.choice(profile.id) { verdicts.append((profile, verdict)) }
      }
    }
    return ConnectionRecord(
      file: try json.require("file", json.string), observation: observation, judgement: judgement,
      verdicts: verdicts)
  }

  private static func finding(_ json: JSONObject, hidesOnlyByEncryption: Bool) throws(InputError)
    -> Finding
  {
    let words = Words(
      try json.require("summary", json.string), "\(try json.require("message", json.string))",
      remedy: try json.string("remedy").map { "\($0)" })
    var finding = Finding(
      try json.require("status", json.choice),
      Finding.Topic(id: try json.require("rule", json.string)), words)
    finding.isEncryptedCertificate =
      hidesOnlyByEncryption && finding.status == .hidden && finding.rule == .certificateTrust
    if finding.status == .fail || finding.status == .excepted {
      _ = try json.text("rule", expecting: "a rule that this version knows", Rule.named)
    }
    finding.frame = try json.count("frame")
    finding.line = try json.count("line")
    finding.layer = try json.choice("layer")
    finding.confidence = try json.choice("confidence")
    finding.isUnconfirmed = try json.flag("unconfirmed")
    finding.errorCode = try json.integer("error_code")
    finding.osStatus = try json.integer("os_status")
    return finding
  }
}

extension Observation {
  fileprivate mutating func readIdentity(_ json: JSONObject) throws(InputError) {
    if let kind: Account.Kind = try json.choice("evidence") {
      try readAccount(json, of: kind)
    } else {
      opened = Moment(
        frame: try json.require("frame", json.count), time: try json.require("time", json.time))
      client = try json.require("client", json.endpoint)
      server = try json.require("server", json.endpoint)
    }
    if let name = try json.string("host") {
      // The brackets keep a colon in the name from being taken for the start of a port.
      host = Host(
        name.utf8.contains(UInt8(ascii: ":")) ? "[\(name)]" : name,
        source: try json.require("host_source", json.choice))
    }
    serverName = try json.string("sni")
    if kind == .http {
      request = CleartextRequest()
      request?.host = try json.string("http_host")
      request?.agent = try json.choice("http_agent")
      request?.library = try json.choice("http_library")
      request?.isConnect = try json.flag("http_connect")
      request?.details = try json.object("request").map(CleartextRequest.Details.init)
    }
    if let preamble = try json.object("tunnel") {
      tunnel = Tunnel(
        kind: try preamble.require("kind", preamble.choice), host: try preamble.string("host"),
        port: try preamble.integer("port"))
    }
    owner = Owner(
      process: try json.process("process"), effective: try json.process("effective_process"))
  }

  private mutating func readAccount(_ json: JSONObject, of kind: Account.Kind) throws(InputError) {
    var read = Account(kind)
    read.isSchemeKnown = try !json.flag("scheme_unknown")
    read.faults =
      try json.list("logged_faults", expecting: "a list of faults that this version knows") {
        $0.string.flatMap(LoggedFault.init)
      } ?? []
    read.refusedSuite = try json.codePoint("refused_cipher").map(CipherSuite.init(rawValue:))
    guard read.faults.count <= LoggedFault.allCases.count else {
      throw InputError("\"logged_faults\" repeats a fault", line: json.line)
    }
    account = read
    opened.time = try json.time("time") ?? .epoch
    server = try json.endpoint("server") ?? server
    server.port = try json.integer("port") ?? 443
  }

  fileprivate mutating func readHandshake(_ json: JSONObject) throws(InputError) {
    clientStack = try json.choice("client_stack")
    ja4 = try json.string("ja4")
    offersECH = try json.flag("ech")
    hello = HelloFacts(
      offersMLKEM: try json.flag("offers_mlkem"), hasGREASE: try json.flag("grease"),
      showsATSOff: try json.flag("ats_off"))
    reportedOffer = try json.object("offered").map(OfferedChoices.init)
    if let answer = try json.object("ats_hello") {
      answerToATS = AnswerToATS(
        source: try answer.require("source", answer.choice), negotiation: try Negotiation(answer))
    }
    isReportedWithoutEMSOffer = try json.flag("ems_not_offered")
    let obstacle: Obstacle = try json.choice("hidden_by") ?? .unanswered
    chain = try json.has("certificates") ? .seen(Chain(json)) : .hidden(obstacle)
    negotiation = try Negotiation(json).map(Evidence.seen) ?? .hidden(obstacle)
  }

  fileprivate mutating func readEnding(_ json: JSONObject) throws(InputError) {
    chainSource = try json.choice("certificate_source")
    probedAt = try json.time("probed_at")
    isNegotiationProbed = try json.flag("negotiation_probed")
    outcome =
      account == nil
      ? try json.require("outcome", json.choice) : try json.choice("outcome") ?? .incomplete
    device = try json.choice("device")
    isAbandoned = try json.flag("abandoned")
    isCertificateRequestInferred = try json.flag("certificate_request_inferred")
    let start = opened.time
    steps = try json.objects("steps", as: "a step", limit: 4 * Step.limit) {
      step throws(InputError) in
      let moment = Moment(
        frame: try step.require("frame", step.count),
        time: start.adding(microseconds: try step.require("us", step.integer)))
      return Step(
        try step.require("type", step.choice), from: try step.require("from", step.choice),
        at: moment, alert: try step.integer("alert").map(Alert.init(rawValue:)))
    }
  }
}

extension JSONObject {
  func endpoint(_ key: String) throws(InputError) -> Endpoint? {
    guard let json = try object(key) else { return nil }
    let address = try json.require("ip") { key throws(InputError) in
      try json.text(key, expecting: "an IP address") { IPAddress($0) }
    }
    return Endpoint(address: address, port: try json.require("port", json.integer))
  }

  func process(_ key: String) throws(InputError) -> ProcessIdentity? {
    guard let json = try object(key) else { return nil }
    return ProcessIdentity(
      name: try json.require("name", json.string), pid: try json.require("pid", json.integer))
  }

  func codePoint(_ key: String) throws(InputError) -> UInt16? {
    try text(key, expecting: "a code point such as 0xC02F", UInt16.init(codePoint:))
  }
}

extension UInt16 {
  init?(codePoint text: String) {
    guard text.hasPrefix("0x") else { return nil }
    self.init(text.dropFirst(2), radix: 16)
  }
}

extension CleartextRequest.Details {
  fileprivate init(_ json: JSONObject) throws(InputError) {
    self.init()
    method = try json.string("method")
    path = try json.string("path")
    userAgent = try json.string("user_agent")
    hasCredentials = try json.flag("credentials")
    redirectsToHTTPS = try json.boolean("redirects_to_https")
  }
}
