import ATS
import Pipeline
import Text

/// A line for each connection as it happens, and then the report.
package final class LiveReporter: ConnectionReporter {
  private let page: Page
  private let lines: TableReporter
  private let showsOnlyFailures: Bool
  private let report: any ConnectionReporter

  package init(
    page: Page, terminalWidth: Int?, showsOnlyFailures: Bool, then report: any ConnectionReporter
  ) {
    self.page = page
    lines = TableReporter(
      page: page, fields: Field.live, areChosen: false, terminalWidth: terminalWidth)
    self.showsOnlyFailures = showsOnlyFailures
    self.report = report
  }

  package func add(_ record: ConnectionRecord) {
    report.add(record)
    guard record.verdict == .fail || !showsOnlyFailures else { return }
    lines.add(record)
    lines.pause()
  }

  package func finish(_ runSummary: RunSummary) {
    // A quiet report begins with a heading, which sets itself apart.
    if !showsOnlyFailures { page.blank() }
    report.finish(runSummary)
  }
}
