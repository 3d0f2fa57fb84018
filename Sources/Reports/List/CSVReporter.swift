import Evidence
import Pipeline
import Text

/// One row of CSV for each connection, as it is judged.
package final class CSVReporter: ConnectionReporter {
  private let csv: CSVWriter
  private let fields: [Field]
  private var hasBegun: Bool = false

  package init(output: Output, fields: [Field] = Field.report) {
    csv = CSVWriter(output: output)
    self.fields = fields
  }

  package func add(_ record: ConnectionRecord) {
    begin()
    csv.write(row: fields.map { $0.cell(of: record) })
  }

  package func finish(_ runSummary: RunSummary) { begin() }

  private func begin() {
    if !hasBegun { csv.write(header: fields.map(\.rawValue).joined(separator: ",")) }
    hasBegun = true
  }
}
