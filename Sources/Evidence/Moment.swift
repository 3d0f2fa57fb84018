import Wire

/// A packet's place in its capture.
public struct Moment: Equatable, Sendable {
  /// Counted from 1, as Wireshark does.
  public var frame: Int
  public var time: Timestamp

  public init(frame: Int, time: Timestamp) {
    self.frame = frame
    self.time = time
  }
}
