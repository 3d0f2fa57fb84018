import ATS
import Evidence
import Pipeline
import Probe
import PropertyList
import Text
import Wire

extension ProbeReport {
  package func writeJSON(to output: Output) {
    output.text.write("{\"schema\":\(ReportReader.schemaVersion)")
    output.text.member("policy", policy)
    output.text.key("targets")
    output.text.write(array: results) { json, result in
      json.write(literal: "\n")
      json.write(result)
    }
    output.text.key("warnings")
    output.text.write(array: warnings) { $0.write($1) }
    output.text.write(",\"summary\":{\"targets\":\(results.count)")
    for verdict in Verdict.allCases {
      output.text.write(",\"\(verdict.rawValue)\":\(count(of: verdict))")
    }
    output.text.write(literal: "}}\n")
  }
}

extension TextBuffer {
  package mutating func write(_ result: ProbeResult) {
    write(literal: "{\"host\":")
    write(json: result.host)
    member("port", Int(result.port))
    member("protocol", result.https == nil ? "tls" : "http")
    member("address", result.server?.description)
    member("verdict", result.verdict.rawValue)
    if !result.verdicts.isEmpty {
      let members = result.verdicts.map { "\"\($0.profile.id)\":\"\($0.verdict.rawValue)\"" }
      write(",\"verdicts\":{\(members.joined(separator: ","))}")
    }
    member("error", result.failure)
    writeMember(findings: result.judgement.findings)
    writeMembers(of: result.exception)
    if let https = result.https {
      write(",\"https\":{\"verdict\":\"\(https.verdict.rawValue)\"")
      writeMember(findings: https.findings)
      write(literal: "}")
    }
    member("version", result.negotiation?.version.description)
    member("cipher", result.negotiation?.cipher?.rawValue.codePoint)
    member("cipher_name", result.negotiation?.cipher?.name)
    member("group", result.negotiation?.group.map { Int($0.rawValue) })
    member("alpn", result.negotiation?.alpn)
    if let chain = result.chain { writeMembers(of: chain) } else { member("certificates", []) }
    writeMembers(of: result.scan, orElse: result.negotiation)
    if !result.trials.isEmpty {
      key("trials")
      write(array: result.trials) { json, trial in
        json.write(literal: "{\"settings\":")
        json.write(json: trial.settings)
        json.member("verdict", trial.verdict.rawValue)
        json.member("detail", trial.detail)
        json.write(literal: "}")
      }
    }
    write(literal: "}")
  }

  private mutating func writeMember(findings: [Finding]) {
    key("findings")
    write(array: findings) { $0.write($1) }
  }

  private mutating func writeMembers(of exception: ProbeResult.Exception?) {
    key("exception")
    guard let exception else { return write(literal: "null") }
    write(exception.entry.prettyJSON.lines.map(\.trimmed).joined())
    member("exception_verdict", exception.verdict.rawValue)
    if exception.needsLegacyTLS { member("exception_assumes", ["legacy-tls"]) }
  }

  /// Without a scan, the lists hold only what was negotiated.
  private mutating func writeMembers(of scan: SuiteScan?, orElse negotiation: Negotiation?) {
    let versions = scan?.versions.map(\.version) ?? [negotiation?.version].compactMap { $0 }
    let suites = scan?.versions.flatMap(\.suites) ?? [negotiation?.cipher].compactMap { $0 }
    var seen: Set<CipherSuite> = []
    member("versions", versions.sorted().map(\.description))
    member("ciphers", suites.filter { seen.insert($0).inserted }.map(\.rawValue.codePoint))
    guard let scan else { return }
    member("scan_error", scan.interruption)
    key("scan")
    write(array: scan.versions) { json, list in
      json.write("{\"version\":\"\(list.version)\"")
      json.member("preference", list.order?.rawValue)
      json.key("ciphers")
      json.write(array: list.suites) { json, suite in
        json.write("{\"cipher\":\"\(suite.rawValue.codePoint)\"")
        json.member("name", suite.name)
        json.member("ats", scan.standing(of: suite, under: list.version).rawValue)
        json.write(literal: "}")
      }
      json.write(literal: "}")
    }
  }
}
