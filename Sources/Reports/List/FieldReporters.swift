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

  package func finish(_ closing: Closing) { begin() }

  private func begin() {
    if !hasBegun { csv.write(header: fields.map(\.rawValue).joined(separator: ",")) }
    hasBegun = true
  }
}

/// Holds every connection back, and passes them on in the order of one field.
package final class SortingReporter: ConnectionReporter {
  private let field: Field
  private let isReversed: Bool
  private let next: any ConnectionReporter
  private var rows: [(key: SortKey?, id: Int, record: ConnectionRecord)] = []

  package init(by field: Field, isReversed: Bool, then next: any ConnectionReporter) {
    self.field = field
    self.isReversed = isReversed
    self.next = next
  }

  package func add(_ record: ConnectionRecord) {
    // A table has an address for a missing host, and names the app before its helper.
    let isReworded = next is TableReporter && [.host, .process, .version].contains(field)
    let shown = isReworded ? field.text(of: record, isBrief: false) : nil
    rows.append((SortKey(field, of: record, shown: shown), record.observation.id, record))
  }

  /// Connections without a value come last either way.
  package func finish(_ closing: Closing) {
    rows.sort { left, right in
      guard left.key != right.key else { return left.id < right.id }
      guard let first = left.key, let second = right.key else { return right.key == nil }
      return isReversed ? second < first : first < second
    }
    for row in rows { next.add(row.record) }
    next.finish(closing)
  }
}

extension ConnectionRecord {
  /// An object of the fields that have a value.
  func write(_ fields: [Field], to json: inout JSONWriter) {
    json.object { json in
      for field in fields {
        switch field.cell(of: self) {
        case .text(let text?): json.member(named: field.rawValue, text)
        case .number(let number?): json.member(named: field.rawValue, number)
        case .duration(let duration?): json.member(named: field.rawValue, duration)
        case .flag(let flag?): json.member(named: field.rawValue, flag)
        default: continue
        }
      }
    }
  }
}
