import Evidence
import PropertyList
import Wire

extension Negotiation {
  /// Nil when `json` names no version.
  init?(_ json: JSONObject) throws(InputError) {
    guard let version = try json.version("version") else { return nil }
    self.init(
      version: version, cipher: try json.codePoint("cipher").map(CipherSuite.init(rawValue:)))
    group = try json.integer("group").map(NamedGroup.init(rawValue:))
    signatureScheme = try json.codePoint("signature_scheme").map(SignatureScheme.init(rawValue:))
    signatureResult = try json.choice("handshake_signature")
    alpn = try json.string("alpn")
    hasExtendedMasterSecret = try json.flag("extended_master_secret")
    isResumed = try json.flag("resumed")
    externalSCTCount = try json.count("external_scts") ?? 0
    externalSCTsAreKnown = try json.flag("external_scts_known")
  }
}

extension OfferedChoices {
  init(_ json: JSONObject) throws(InputError) {
    let suites = try json.list("ciphers", expecting: "a list of code points") {
      $0.string.flatMap(UInt16.init(codePoint:)).map(CipherSuite.init(rawValue:))
    }
    let groups = try json.list("groups", expecting: "a list of group numbers") {
      $0.integer.flatMap(UInt16.init(exactly:)).map(NamedGroup.init(rawValue:))
    }
    self.init(
      highestVersion: try json.require("version", json.version), suites: suites ?? [],
      groups: groups ?? [])
  }
}

extension UnreachablePort {
  init(_ json: JSONObject) throws(InputError) {
    self.init(
      server: try json.require("server", json.endpoint), name: try json.string("host"),
      cause: try json.require("cause", json.choice),
      opened: Moment(
        frame: try json.require("frame", json.count), time: try json.require("time", json.time)),
      owner: Owner(
        process: try json.process("process"), effective: try json.process("effective_process")))
    attemptCount = try json.require("attempts", json.count)
  }
}

extension JSONObject {
  fileprivate func version(_ key: String) throws(InputError) -> ProtocolVersion? {
    try text(key, expecting: "a version such as TLS1.2") {
      ProtocolVersion($0) ?? UInt16(codePoint: $0).map(ProtocolVersion.init(rawValue:))
    }
  }
}
