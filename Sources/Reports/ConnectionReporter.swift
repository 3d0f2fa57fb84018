import Pipeline

/// Formats connections as they are judged. It never judges.
package protocol ConnectionReporter: AnyObject {
  func add(_ record: ConnectionRecord)
  func finish(_ closing: Closing)
}
