import Text

extension Inventory {
  private static let rowLimit: Int = 8

  /// The charts of `atscap stats`. They need no script.
  var section: Markup {
    let figures = charts(rowLimit: Self.rowLimit).map(\.figure)
    guard !figures.isEmpty else { return "" }
    return
      "<section class=\"card\"><h2>Inventory</h2><div id=\"charts\">\n\(figures)</div></section>\n"
  }
}

extension Chart {
  fileprivate var figure: Markup {
    let rows = bars.map { bar -> Markup in
      // A lone connection must stay visible beside thousands.
      let shape: Markup? = bar.share.map {
        "<svg aria-hidden=\"true\"><rect width=\"\(max(Int($0 * 100), 1))%\" height=\"100%\"/></svg>"
      }
      return "<li><span>\(bar.label)</span><span class=\"quiet\">\(bar.figure)</span>\(shape)</li>"
    }
    let rest: Markup? =
      omittedCount > 0
      ? "<p class=\"quiet\"><code>atscap stats -v</code> lists \(omittedCount) more.</p>" : nil
    return
      "<div><h3>\(title)</h3>\(sentence.map { "<p>\($0)</p>" as Markup })<ul>\(rows)</ul>\(rest)</div>\n"
  }
}
