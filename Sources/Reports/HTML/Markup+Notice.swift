import Evidence
import Text

extension Markup {
  /// A titled list that stands out, or nothing when there is nothing to say.
  static func notice(_ title: String, _ warnings: [Warning]) -> Markup {
    guard !warnings.isEmpty else { return "" }
    let items = warnings.map { warning -> Markup in "<li>\(warning.sentence)</li>" }
    return
      "<section class=\"notice\"><h2>\(title)</h2><ul class=\"bullets\">\(items)</ul></section>\n"
  }
}
