import ATS
import Evidence
import Pipeline
import Text

/// One JSON object, streamed: connections stand in the order in which they were judged.
package final class JSONReporter: ConnectionReporter {
  private let output: Output
  private var encoder: ConnectionEncoder
  private var json: JSONWriter = JSONWriter()

  /// Nothing reaches `output` yet, so that an input that cannot be read leaves it empty.
  package init(output: Output, policy: PolicySummary, fields: [Field]? = nil) {
    self.output = output
    encoder = ConnectionEncoder(fields: fields)
    json.open("{")
    json.member("schema", ReportReader.schemaVersion)
    json.member("policy", policy)
    json.key("connections")
    json.open("[")
  }

  package func add(_ record: ConnectionRecord) { add(LazyRecord(record)) }

  package func add(_ record: LazyRecord) {
    json.beginElement(onNewLine: true)
    output.write(draining: &json)
    encoder.write(record, to: output)
  }

  package func finish(_ runSummary: RunSummary) {
    json.close("]", onNewLine: true)
    runSummary.writeMembers(to: &json)
    json.close("}")
    output.write(draining: &json)
    output.write("\n")
  }
}

/// One connection a line, as each is judged.
package final class NDJSONReporter: ConnectionReporter {
  private let output: Output
  private var encoder: ConnectionEncoder

  package init(output: Output, fields: [Field]? = nil) {
    self.output = output
    encoder = ConnectionEncoder(fields: fields)
  }

  package func add(_ record: ConnectionRecord) { add(LazyRecord(record)) }

  package func add(_ record: LazyRecord) {
    encoder.write(record, to: output)
    output.write("\n")
  }

  package func finish(_ runSummary: RunSummary) {}
}

extension Output {
  /// A command's whole result: one object that begins with the schema's version.
  package func writeJSONReport(members: (inout JSONWriter) -> Void) {
    writeJSON { json in
      json.member("schema", ReportReader.schemaVersion)
      members(&json)
    }
  }
}

extension PolicySummary: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    json.member("os", profile.id)
    json.member("plist", plist)
    json.member("assume", ifAny: assumptions)
    json.member("settings_sha256", settingsHash)
    if !programs.isEmpty {
      json.objects("programs", programs) { json, program in
        json.member("plist", program.plist)
        json.member("executable", program.executable)
      }
    }
    json.member("all_os", flag: coversAllProfiles)
    json.member("processes", ifAny: processes)
    json.member("processes_implied", flag: areProcessesImplied)
  }
}

extension Warning: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    json.member("id", id)
    json.member("file", file)
    json.member("message", message)
  }
}

extension RunSummary {
  func writeMembers(to json: inout JSONWriter) {
    json.objects("files", inputs) { json, input in
      json.member("file", input.file)
      json.member("evidence", word: input.evidence?.rawValue)
      json.member("packets", input.packetCount)
      json.member("flows", input.flowCount)
      json.member("start", input.start)
      json.member("end", input.end)
      json.member("not_judged", input.unjudgedCount)
      json.member("http_not_judged", input.unjudgedHTTPCount)
      json.member("not_selected", input.unselectedCount)
      json.member("names_processes", flag: input.namesProcesses)
      json.member("unreachable", ifAny: input.unreachablePorts)
      if input.unlistedUnreachableCount > 0 {
        json.member("unreachable_unlisted", input.unlistedUnreachableCount)
      }
    }
    json.member("warnings", warnings)
    json.object("summary") { json in
      json.member("packets", total(\.packetCount))
      json.member("connections", connectionCount)
      for verdict in [Verdict.pass, .excepted, .exempt, .undetermined, .fail] {
        json.member(named: verdict.rawValue, count(of: verdict))
      }
      json.member("not_judged", total(\.unjudgedCount))
      json.member("accepted_by_device", acceptedCount)
      json.member("failed_handshakes", failedHandshakeCount)
    }
  }
}
