import Pipeline
import Wire

/// What a reporter keeps of each case, so that its later connections need no record.
struct CaseMemo<Value> {
  private var bySlot: [(id: Int, value: Value)?] = []
  private var nextSlot: Int = 0

  /// Called for each record in turn, it gives the value that the next is likely to have.
  mutating func lookAhead(from record: LazyRecord) -> Value? {
    bySlot.prefetch(at: record.upcomingSlot)
    let slot = exchange(&nextSlot, with: record.upcomingSlot)
    return slot < bySlot.count ? bySlot[slot]?.value : nil
  }

  /// A case that cannot recur has none, and can be given none.
  subscript(record: LazyRecord) -> Value? {
    get {
      guard record.mayRecur, record.judged.slot < bySlot.count,
        let (id, value) = bySlot[record.judged.slot], id == record.judged.gist.id
      else { return nil }
      return value
    }
    set {
      guard record.mayRecur else { return }
      while bySlot.count <= record.judged.slot { bySlot.append(nil) }
      bySlot[record.judged.slot] = newValue.map { (record.judged.gist.id, $0) }
    }
  }
}
