import Pipeline

/// What a reporter keeps of each case, so that its later connections need no record.
struct CaseMemo<Value> {
  private var bySlot: [(id: Int, value: Value)?] = []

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
