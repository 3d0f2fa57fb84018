/// A row of a built-in table of tab-separated values. It is decoded only as far as it is used.
struct Row {
  private var bytes: ArraySlice<UInt8>

  /// All rows but the heading.
  static func all(in table: [UInt8]) -> [Row] {
    table.split(separator: UInt8(ascii: "\n")).dropFirst().map(Row.init)
  }

  subscript(column: Int) -> String {
    var rest = bytes
    for _ in 0..<column { rest = rest.drop { $0 != Self.tab }.dropFirst() }
    return String(decoding: rest.prefix { $0 != Self.tab }, as: UTF8.self)
  }

  private static var tab: UInt8 { UInt8(ascii: "\t") }
}
