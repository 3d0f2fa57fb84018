import ATS
import Advice
import Pipeline
import Text
import Wire

extension AuditReport {
  package func writeJSON(to output: Output) {
    output.write("{\"schema\":\(ReportReader.schemaVersion)")
    output.text.member("os", profile.id)
    output.text.member("connections", connectionCount)
    output.write(",\"plists\":[")
    writePlists(to: output, separator: ",\n")
    output.write("]")
    output.text.key("apps")
    output.text.write(array: apps) { json, app in
      json.write(literal: "{\"path\":")
      json.write(json: app.path)
      json.member("grade", app.grade.id)
      json.write(literal: "}")
    }
    output.text.key("warnings")
    output.text.write(array: warnings) { $0.write($1) }
    output.write("}\n")
  }

  /// One plist a line.
  package func writeNDJSON(to output: Output) {
    writePlists(to: output, separator: "\n")
    if !apps.isEmpty { output.write("\n") }
  }

  private func writePlists(to output: Output, separator: String) {
    let all = apps.flatMap { app in app.plists.map { (app.path, $0) } }
    for (index, (app, plist)) in all.enumerated() {
      output.write((index == 0 ? "" : separator) + "{\"path\":")
      output.text.write(json: plist.path)
      output.text.member("app", app)
      output.text.member("kind", plist.kind)
      output.text.member("bundle_id", plist.bundleID)
      output.text.member("grade", plist.audit.grade.id)
      output.text.member("domains", plist.audit.domains)
      output.text.key("app_review")
      output.text.write(array: plist.audit.justifications) { json, setting in
        json.write(literal: "{\"key\":")
        json.write(json: setting.key)
        json.member("domain", setting.domain)
        json.member("line", setting.line)
        json.write(literal: "}")
      }
      output.text.key("findings")
      output.text.write(array: plist.audit.findings) { json, finding in
        json.write(literal: "{\"id\":")
        json.write(json: finding.rule.id)
        json.member("severity", finding.severity.rawValue)
        json.member("message", finding.message)
        json.member("line", finding.line)
        json.member("domain", finding.domain)
        json.member("remedy", finding.remedy)
        json.member("correction", plist.correction(of: finding))
        json.write(literal: "}")
      }
      output.write("}")
    }
  }
}
