import Dissectors
import Evidence
import Support
import Synthetic
import Testing

typealias Connection = Listener.Connection

func client(_ text: String) -> Turn { .client(utf8(text)) }
func server(_ text: String) -> Turn { .server(utf8(text)) }

/// The one connection that the segments hold.
func only(_ segments: [Segment], keyLog: Bytes = [], at place: SourceLocation = #_sourceLocation)
  throws -> Connection
{
  let connections = observe(segments, keyLog: keyLog)
  try #require(connections.count == 1, sourceLocation: place)
  return connections[0]
}

func only(_ turns: [Turn], keyLog: Bytes = [], at place: SourceLocation = #_sourceLocation) throws
  -> Connection
{
  try only(exchange(turns), keyLog: keyLog, at: place)
}

/// What is counted of segments that show no connection.
func tally(_ segments: [Segment], at place: SourceLocation = #_sourceLocation) -> Observer.Tally {
  let listener = Listener()
  listener.feed(segments)
  #expect(listener.finish().isEmpty, sourceLocation: place)
  return listener.observer.tally
}

func recorded(_ name: String, keyLog: String? = nil) throws -> [Connection] {
  let listener = Listener(keyLog: try keyLog.map { try contents(capture($0)) } ?? [])
  listener.feed(try PacketList(path: capture(name)).packets)
  return listener.finish()
}

extension Connection {
  func steps(from role: Role) -> [Step.Kind] {
    observation.steps.filter { $0.sender == role }.map(\.kind)
  }
}

extension [UInt8] {
  /// The bytes without their last `count`.
  func cut(by count: Int) -> Bytes { Array(dropLast(count)) }
}
