// For scripts/check-macos: the types of what Platform uses of Dispatch. It is compiled, never run.

public enum DispatchTimeInterval { case milliseconds(Int) }

public enum DispatchTimeoutResult { case success, timedOut }

public struct DispatchTime: Sendable {
  public static var distantFuture: DispatchTime { fatalError() }

  public static func now() -> DispatchTime { fatalError() }
  public static func + (time: Self, interval: DispatchTimeInterval) -> Self { fatalError() }
}

public final class DispatchQueue: Sendable {
  public init(label: String) { fatalError() }
  public func async(execute: @escaping @Sendable () -> Void) { fatalError() }
}

public final class DispatchSemaphore: Sendable {
  public init(value: Int) { fatalError() }
  public func wait() { fatalError() }
  public func wait(timeout: DispatchTime) -> DispatchTimeoutResult { fatalError() }
  @discardableResult public func signal() -> Int { fatalError() }
}
