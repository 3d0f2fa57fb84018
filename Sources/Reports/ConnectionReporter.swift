import Pipeline

/// Formats connections as they are judged. It never judges.
package protocol ConnectionReporter: AnyObject {
  func add(_ record: ConnectionRecord)
  /// For a reporter that can do without a record of each connection.
  func add(_ record: LazyRecord)
  /// A stream is about to wait, so what can be written should be.
  func pause()
  func finish(_ runSummary: RunSummary)
}

extension ConnectionReporter {
  package func add(_ record: LazyRecord) { add(record.record) }
  package func pause() {}
}
