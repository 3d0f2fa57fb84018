import ATS
import Advice
import Pipeline
import Text

extension AuditReport {
  package func writeJSON(to output: Output) {
    output.writeJSONReport { json in
      json.member("os", profile.id)
      json.member("connections", connectionCount)
      json.objects("plists", placedPlists, lineBreaks: .between) { json, placed in
        placed.plist.writeMembers(app: placed.app, to: &json)
      }
      json.objects("apps", apps) { json, app in
        json.member("path", app.path)
        json.member("grade", app.grade.id)
      }
      json.member("warnings", warnings)
    }
  }

  /// One plist a line.
  package func writeNDJSON(to output: Output) {
    for (app, plist) in placedPlists { output.writeJSON { plist.writeMembers(app: app, to: &$0) } }
  }

  private var placedPlists: [(app: String, plist: Plist)] {
    apps.flatMap { app in app.plists.map { (app.path, $0) } }
  }
}

extension AuditReport.Plist {
  fileprivate func writeMembers(app: String, to json: inout JSONWriter) {
    json.member("path", path)
    json.member("app", app)
    json.member("kind", kind)
    json.member("bundle_id", bundleID)
    json.member("grade", audit.grade.id)
    json.member("domains", audit.domains)
    json.objects("app_review", audit.justifications) { json, setting in
      json.member("key", setting.key)
      json.member("domain", setting.domain)
      json.member("line", setting.line)
    }
    json.objects("findings", audit.findings) { json, finding in
      json.member("id", finding.rule.id)
      json.member("severity", finding.severity.rawValue)
      json.member("message", finding.message)
      json.member("line", finding.line)
      json.member("domain", finding.domain)
      json.member("remedy", finding.remedy)
      json.member("correction", correction(of: finding))
    }
  }
}
