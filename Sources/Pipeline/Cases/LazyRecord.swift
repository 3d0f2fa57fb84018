import Evidence

/// A judged connection, as a record of its case and what sets it apart. Most of a long capture's
/// connections are counted and written without ever getting a record of their own.
package struct LazyRecord {
  /// Of this connection, or of an earlier one that differs from it only in its occurrence.
  package let model: ConnectionRecord
  /// Nil for a connection that belongs to no case.
  package let occurrence: Occurrence?
  /// Of its steps, if it has an occurrence.
  package let moments: ArraySlice<Moment>

  package init(_ record: ConnectionRecord) {
    model = record
    occurrence = nil
    moments = []
  }

  init(like model: ConnectionRecord, _ occurrence: Occurrence, moments: ArraySlice<Moment>) {
    self.model = model
    self.occurrence = occurrence
    self.moments = moments
  }

  package var record: ConnectionRecord {
    guard let occurrence, occurrence.id != model.gist.id else { return model }
    return ConnectionRecord(like: model, occurrence, moments: moments)
  }

  /// For keeping: its moments no longer hold on to their whole batch.
  var detached: LazyRecord {
    occurrence.map { LazyRecord(like: model, $0, moments: moments.map { $0 }[...]) } ?? self
  }
}
