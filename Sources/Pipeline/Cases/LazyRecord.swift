import Evidence

/// A judged connection, as its case and what sets it apart. Most of a long capture's connections are
/// counted and written without ever getting a record of their own.
package struct LazyRecord {
  package let judged: JudgedCase
  /// For a connection that is a case of its own, only the id is set.
  package let occurrence: Occurrence
  package let steps: ArraySlice<Step>
  /// Of the connection that is likely to come after the next. It is only a hint of what to prefetch.
  package let upcomingSlot: Int

  package init(_ record: ConnectionRecord) {
    var occurrence = Occurrence()
    occurrence.id = record.gist.id
    self.init(of: JudgedCase(record), occurrence, steps: [])
  }

  init(
    of judged: JudgedCase, _ occurrence: Occurrence, steps: ArraySlice<Step>,
    upcomingSlot: Int = CaseTable.passingSlot
  ) {
    self.judged = judged
    self.occurrence = occurrence
    self.steps = steps
    self.upcomingSlot = upcomingSlot
  }

  /// Whether more connections of its case may be handed over.
  package var mayRecur: Bool { judged.slot != CaseTable.passingSlot }

  package var record: ConnectionRecord {
    guard occurrence.id != judged.gist.id else { return judged.model }
    return ConnectionRecord(like: judged.model, occurrence, steps: Array(steps))
  }

  /// For keeping: its steps no longer hold on to their whole batch.
  var detached: LazyRecord { LazyRecord(of: judged, occurrence, steps: steps.map { $0 }[...]) }
}
