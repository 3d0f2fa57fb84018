/// A value that threads take turns with.
package final class Locked<Value>: @unchecked Sendable {
  private let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
  private var value: Value

  /// The caller must not use `value` directly while other threads can reach this object.
  package init(_ value: Value) {
    self.value = value
    pthread_mutex_init(mutex, nil)
  }

  deinit {
    pthread_mutex_destroy(mutex)
    mutex.deallocate()
  }

  package func use<Result>(_ body: (inout Value) -> Result) -> Result {
    pthread_mutex_lock(mutex)
    defer { pthread_mutex_unlock(mutex) }
    return body(&value)
  }
}

extension Array where Element: Sendable {
  /// Transforms the elements on at most `threadLimit` threads, keeping their order. `finished` gets
  /// each result as it arrives, on the calling thread.
  package func parallelMap<Result: Sendable>(
    threadLimit: Int, _ transform: @escaping @Sendable (Element) -> Result,
    finished: (Result) -> Void = { _ in }
  ) -> [Result] {
    let indices = Locked(indices.makeIterator())
    let arrivals = Channel<(Int, Result)>(capacity: count)
    let work: @Sendable () -> Void = {
      while let index = indices.use({ $0.next() }) {
        arrivals.send((index, transform(self[index])))
      }
    }
    let threadCount = (0..<Swift.min(threadLimit, count)).count { _ in
      (try? startThread(work)) != nil
    }
    if threadCount == 0 { work() }
    var results = [Result?](repeating: nil, count: count)
    for _ in self {
      guard let (index, result) = arrivals.receive() else { break }
      results[index] = result
      finished(result)
    }
    return results.compactMap { $0 }
  }
}
