import ATS
import Advice
import Pipeline
import Text

/// One self-contained page. Connections are streamed into its head, and the answer follows them.
package final class HTMLReporter: ConnectionReporter {
  private let output: Output
  private let policy: PolicySummary
  private var template: Template
  private var overview: Overview
  /// Nil until the page is begun, so that an input that cannot be read leaves no output.
  private var data: PageData?
  private var inventory: Inventory = Inventory()
  private let suggestion: () -> Suggestion?

  /// `suggestion` is asked for last. Without one the page offers no plist, and says how to get one.
  package init(
    output: Output, policy: PolicySummary, suggestion: @escaping () -> Suggestion? = { nil }
  ) {
    self.output = output
    self.policy = policy
    self.suggestion = suggestion
    template = Template(PackageResources.report_html, output: output)
    overview = Overview(policy: policy)
  }

  package func add(_ record: ConnectionRecord) {
    beginIfNeeded()
    data?.add(record)
    overview.add(record)
    inventory.add(record.observation)
  }

  package func finish(_ runSummary: RunSummary) {
    beginIfNeeded()
    data?.finish()
    let advice = advice(runSummary)
    template.fill("overview", with: overview.header(runSummary, linksToPlist: advice != nil))
    template.fill("closing", with: "\(advice)\(inventory.section)\(overview.footer(runSummary))")
    template.fill("script", asset: Template.script)
    template.finish()
  }

  /// Nil when the settings can stay as they are.
  private func advice(_ runSummary: RunSummary) -> Markup? {
    guard !policy.isManagement else { return nil }
    guard let suggestion = suggestion() else {
      return runSummary.count(of: .fail) > 0 ? Suggestion.absentSection : nil
    }
    return suggestion.isWorthShowing
      ? suggestion.section(under: policy, warnings: runSummary.warnings) : nil
  }

  private func beginIfNeeded() {
    guard data == nil else { return }
    template.fill("style", asset: Template.style)
    template.advance(to: "data")
    data = PageData(output: output)
  }
}
