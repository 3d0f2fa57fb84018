import ATS
import Advice
import Pipeline
import Text
import Wire

extension CheckReport {
  package func writeJSON(to output: Output) {
    output.write("{\"schema\":\(ReportReader.schemaVersion)")
    output.text.member("baseline", baselinePath)
    output.text.member("policy", policy)
    output.text.member("result", result.rawValue)
    let counts = Change.Effect.allCases.map { "\"\($0.rawValue)\":\(comparison.count(of: $0))" }
    output.write(",\"counts\":{\(counts.joined(separator: ","))},\"changes\":[")
    var separator = "\n"
    forEachChange { change, key in
      output.write(separator)
      separator = ",\n"
      write(change, for: key, to: &output.text)
    }
    output.write("\n]")
    output.text.writeMembers(of: closing)
    output.write("}\n")
  }

  /// One change a line.
  package func writeNDJSON(to output: Output) {
    forEachChange { change, key in
      write(change, for: key, to: &output.text)
      output.write("\n")
    }
  }

  private func forEachChange(_ body: (Change, Baseline.Key) -> Void) {
    for effect in Change.Effect.allCases {
      for host in comparison.hosts {
        for change in host.changes where change.effect == effect { body(change, host.key) }
      }
    }
  }

  private func write(_ change: Change, for key: Baseline.Key, to json: inout TextBuffer) {
    json.write("{\"effect\":\"\(change.effect.rawValue)\"")
    json.member("kind", change.kind.rawValue)
    json.member("host", key.host)
    json.member("port", Int(key.port))
    json.member("rule", change.rule)
    json.member("message", message(of: change, for: key))
    json.member("remedy", change.finding?.remedy)
    json.member("file", change.place?.capture)
    json.member("frame", change.finding?.frame ?? change.place?.frame)
    json.member("line", change.finding?.line)
    json.member("reason", change.note.reason)
    json.member("expires", change.note.expiry?.date)
    json.write(literal: "}")
  }
}
