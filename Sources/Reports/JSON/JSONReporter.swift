import ATS
import Evidence
import Pipeline
import Text
import Wire

/// One JSON object, streamed: connections stand in the order in which they were judged.
package final class JSONReporter: ConnectionReporter {

  private let output: Output
  private let policy: PolicySummary
  private var encoder: ConnectionEncoder = ConnectionEncoder()
  private var hasBegun: Bool = false

  package init(output: Output, policy: PolicySummary) {
    self.output = output
    self.policy = policy
  }

  package func add(_ record: ConnectionRecord) {
    if hasBegun { output.text.write(literal: ",") } else { begin() }
    output.text.write(literal: "\n")
    encoder.write(record, to: &output.text)
    output.flushIfFull()
  }

  package func finish(_ closing: Closing) {
    if !hasBegun { begin() }
    output.text.write(literal: "\n]")
    output.text.writeMembers(of: closing)
    output.text.write(literal: "}\n")
  }

  private func begin() {
    hasBegun = true
    output.text.write("{\"schema\":\(ReportReader.schemaVersion)")
    output.text.member("policy", policy)
    output.text.write(literal: ",\"connections\":[")
  }
}

/// One connection a line, as each is judged.
package final class NDJSONReporter: ConnectionReporter {
  private let output: Output
  private var encoder: ConnectionEncoder = ConnectionEncoder()

  package init(output: Output) { self.output = output }

  package func add(_ record: ConnectionRecord) {
    encoder.write(record, to: &output.text)
    output.text.write(literal: "\n")
    output.flushIfFull()
  }

  package func finish(_ closing: Closing) {}
}

extension TextBuffer {
  package mutating func member(_ name: StaticString, _ policy: PolicySummary) {
    key(name)
    write(literal: "{\"os\":")
    write(json: policy.profile.id)
    member("plist", policy.plist)
    if !policy.assumptions.isEmpty { member("assume", policy.assumptions) }
    member("settings_sha256", policy.settingsHash)
    if !policy.programs.isEmpty {
      key("programs")
      write(array: policy.programs) { json, program in
        json.write(literal: "{\"plist\":")
        json.write(json: program.plist)
        json.member("executable", program.executable)
        json.write(literal: "}")
      }
    }
    member("all_os", flag: policy.coversAllProfiles)
    if !policy.processes.isEmpty { member("processes", policy.processes) }
    member("processes_implied", flag: policy.areProcessesImplied)
    write(literal: "}")
  }

  package mutating func write(_ warning: Warning) {
    write(literal: "{\"id\":")
    write(json: warning.id)
    member("file", warning.file)
    member("message", warning.message)
    write(literal: "}")
  }

  mutating func writeMembers(of closing: Closing) {
    key("files")
    write(array: closing.inputs) { json, input in
      json.write(literal: "{\"file\":")
      json.write(json: input.file)
      json.member("packets", input.packetCount)
      json.member("flows", input.flowCount)
      json.member("start", input.start)
      json.member("end", input.end)
      json.member("not_judged", input.unjudgedCount)
      json.member("http_not_judged", input.unjudgedHTTPCount)
      json.member("not_selected", input.unselectedCount)
      json.member("names_processes", flag: input.namesProcesses)
      json.write(literal: "}")
    }
    key("warnings")
    write(array: closing.warnings) { $0.write($1) }
    write(",\"summary\":{\"packets\":\(closing.total(\.packetCount))")
    member("connections", closing.connectionCount)
    for verdict in [Verdict.pass, .excepted, .exempt, .undetermined, .fail] {
      write(",\"\(verdict.rawValue)\":\(closing.count(of: verdict))")
    }
    member("not_judged", closing.total(\.unjudgedCount))
    write(literal: "}")
  }
}
