import Wire

/// A packet's place in its capture.
package struct Moment: Equatable, Sendable {
  /// Counted from 1, as Wireshark does.
  package var frame: Int
  package var time: Timestamp

  package init(frame: Int, time: Timestamp) {
    self.frame = frame
    self.time = time
  }
}
