import Evidence

/// A judged connection, as its case and what sets it apart. Most of a long capture's connections are
/// counted and written without ever getting a record of their own.
package struct LazyRecord {
  package let judged: JudgedCase
  /// Nil for a connection that is a case of its own.
  package let occurrence: Occurrence?
  /// Of its steps, if it has an occurrence.
  package let moments: ArraySlice<Moment>

  package init(_ record: ConnectionRecord) {
    judged = JudgedCase(record)
    occurrence = nil
    moments = []
  }

  init(of judged: JudgedCase, _ occurrence: Occurrence?, moments: ArraySlice<Moment>) {
    self.judged = judged
    self.occurrence = occurrence
    self.moments = moments
  }

  package var record: ConnectionRecord {
    guard let occurrence, occurrence.id != judged.gist.id else { return judged.model }
    return ConnectionRecord(like: judged.model, occurrence, moments: moments)
  }

  /// For keeping: its moments no longer hold on to their whole batch.
  var detached: LazyRecord { LazyRecord(of: judged, occurrence, moments: moments.map { $0 }[...]) }
}
