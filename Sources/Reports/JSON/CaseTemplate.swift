import Evidence
import Text
import Wire

/// A connection's JSON with a gap for each value that another connection of its case would change.
final class CaseTemplate {
  enum Gap {
    case id, frame, time, clientAddress, clientPort
    case frameOfStep(UInt8)
    case microsecondsUntilStep(UInt8)
    /// The chain's members, which are the same but are kept once for all its cases.
    case chain
  }

  /// Notes where the gaps lie while a connection is written.
  struct Marks {
    fileprivate var places: [(gap: Gap, bytes: Range<Int>)] = []
    fileprivate var chain: [UInt8] = []
    private let isWanted: Bool

    init(isWanted: Bool) { self.isWanted = isWanted }

    /// A nil value is left out.
    mutating func member(
      _ name: StaticString, _ value: (some JSONValue)?, as gap: Gap?, to json: inout JSONWriter
    ) {
      guard let value else { return }
      json.key(name)
      let start = json.byteCount
      value.writeJSON(to: &json)
      if isWanted, let gap { places.append((gap, start..<json.byteCount)) }
    }

    mutating func splice(chain members: [UInt8], to json: inout JSONWriter) {
      json.splice(members)
      chain = members
      if isWanted { places.append((.chain, json.byteCount - members.count..<json.byteCount)) }
    }
  }

  private let text: [UInt8]
  /// Each with the number of bytes of `text` since the gap before it.
  private let gaps: [(distance: Int32, gap: Gap)]
  private let chain: [UInt8]

  init(_ written: [UInt8], marks: Marks) {
    var text: [UInt8] = []
    text.reserveCapacity(marks.places.reduce(written.count) { $0 - $1.bytes.count })
    var position = 0
    gaps = marks.places.map { gap, bytes in
      defer { position = bytes.upperBound }
      text += written[position..<bytes.lowerBound]
      return (Int32(bytes.lowerBound - position), gap)
    }
    text += written[position...]
    self.text = text
    chain = marks.chain
  }

  var byteCount: Int { 128 + text.count + 8 * gaps.count + chain.count }

  func write(_ occurrence: Occurrence, moments: ArraySlice<Moment>, to output: inout TextBuffer) {
    let first = moments.startIndex
    text.withReader { all in
      var rest = all
      for (distance, gap) in gaps {
        output.write(bytes: rest.read(upTo: Int(distance)))
        switch gap {
        case .id: output.write(occurrence.id)
        case .frame: output.write(occurrence.opened.frame)
        case .time: output.writeQuoted { $0.write(occurrence.opened.time) }
        case .clientAddress: output.writeQuoted { $0.write(occurrence.client.address) }
        case .clientPort: output.write(Int(occurrence.client.port))
        case .frameOfStep(let index): output.write(moments[first + Int(index)].frame)
        case .microsecondsUntilStep(let index):
          let time = moments[first + Int(index)].time
          output.write(time.microseconds - occurrence.opened.time.microseconds)
        case .chain: output.write(bytes: chain)
        }
      }
      output.write(bytes: rest)
    }
  }
}
