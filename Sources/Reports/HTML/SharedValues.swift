import Text
import Wire

/// Writes each distinct JSON value once into the page's list of entries, and numbers it.
///
/// A value that has been forgotten is written again under a new number, so memory stays bounded.
final class SharedValues {
  private static let byteLimit: Int = 4 << 20
  /// About what an entry costs besides its bytes.
  private static let entryOverhead: Int = 128

  private let output: Output
  private var indices: RecentCache<[UInt8], Int> = RecentCache(capacity: byteLimit)
  private var valueCount: Int = 0
  private var hasEntries: Bool = false
  private var scratch: TextBuffer = TextBuffer(capacity: 4096)

  init(output: Output) { self.output = output }

  /// The number of the string or object that `encode` writes. `encode` must not call back.
  func index(_ encode: (inout TextBuffer) -> Void) -> Int {
    scratch.removeAll()
    encode(&scratch)
    let json = scratch.array
    return indices.value(for: json, cost: json.count + Self.entryOverhead) {
      beginEntry()
      for byte in json {
        // Only `<` can end a script element or open a comment in it, and only strings hold one.
        if byte == UInt8(ascii: "<") {
          output.text.write(literal: "\\u003c")
        } else {
          output.text.write(byte: byte)
        }
      }
      valueCount += 1
      return valueCount - 1
    }
  }

  func beginEntry() {
    output.text.write(literal: hasEntries ? ",\n" : "\n")
    hasEntries = true
  }
}
