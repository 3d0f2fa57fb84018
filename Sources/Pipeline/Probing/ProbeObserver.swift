import Probe

/// Hears where a probe that its input started is about to connect, and how far it has come.
package struct ProbeObserver: Sendable {
  package var announce: @Sendable ([Target]) -> Void = { _ in }
  package var progress: @Sendable (_ done: Int, _ total: Int) -> Void = { _, _ in }

  package init() {}
}
