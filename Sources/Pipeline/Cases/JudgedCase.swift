/// A case that has been judged, by way of one of its connections.
package final class JudgedCase {
  package let gist: ConnectionRecord.Gist
  /// Small, and shared only with cases that come seldom or have had their day.
  package let slot: Int
  private var kept: ConnectionRecord?
  private let judgeAgain: (() -> ConnectionRecord)?

  init(_ model: ConnectionRecord, slot: Int = CaseTable.passingSlot, judgeAgain: (() -> ConnectionRecord)? = nil) {
    gist = model.gist
    self.slot = slot
    kept = model
    self.judgeAgain = judgeAgain
  }

  /// The record of that connection.
  package var model: ConnectionRecord {
    guard let model = kept ?? judgeAgain?() else { preconditionFailure("a case with no record") }
    kept = model
    return model
  }

  /// For a reporter that has taken all it needs. The record and its certificates are most of the
  /// memory that a long capture takes.
  package func releaseModel() {
    // The search for a server's preference looks at these again.
    if judgeAgain != nil, !gist.hasATSHello, !gist.isUnconfirmed { kept = nil }
  }
}
