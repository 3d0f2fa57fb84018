import Text

/// A length of time, written in milliseconds to the microsecond.
package struct Milliseconds: Hashable, Comparable, CustomStringConvertible, JSONValue {
  var microseconds: Int

  package var description: String {
    let fraction = String(1000 + microseconds.magnitude % 1000).dropFirst()
    return "\(microseconds < 0 ? "-" : "")\(microseconds.magnitude / 1000).\(fraction)"
  }

  /// To a tenth, for people.
  var short: String { String(Self(microseconds: microseconds + 50).description.dropLast(2)) }

  package func writeJSON(to json: inout JSONWriter) { json.write(token: description) }

  package static func < (left: Self, right: Self) -> Bool { left.microseconds < right.microseconds }
}
