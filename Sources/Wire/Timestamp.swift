/// A moment in UTC, in microseconds since 1970, clamped to the years 0 to 9999 so that
/// arithmetic on values from the wire cannot overflow.
public struct Timestamp: Hashable, Comparable, Sendable {
  @usableFromInline package let microseconds: Int

  package static let epoch: Timestamp = Timestamp(seconds: 0)
  package static let secondsPerDay: Int = 86_400

  @inlinable
  package init(seconds: Int, microseconds: Int = 0) {
    let whole = min(max(seconds, -62_167_219_200), 253_402_300_799)
    self.microseconds = whole * 1_000_000 + min(max(microseconds, 0), 999_999)
  }

  package init(year: Int, month: Int, day: Int, hour: Int = 0, minute: Int = 0, second: Int = 0) {
    // Counting from March puts the leap day at the end of the year; the extra era keeps it positive.
    let shiftedYear = year + 400 - (month <= 2 ? 1 : 0)
    let dayOfYear = (153 * ((month + 9) % 12) + 2) / 5 + day - 1
    let leapDays = shiftedYear / 4 - shiftedYear / 100 + shiftedYear / 400
    let days = shiftedYear * 365 + leapDays + dayOfYear - Self.daysBeforeEpoch
    self.init(seconds: days * Self.secondsPerDay + hour * 3600 + minute * 60 + second)
  }

  @inlinable package var seconds: Int {
    (microseconds - (microseconds < 0 ? 999_999 : 0)) / 1_000_000
  }

  /// False for the zeroed or uptime clocks that some captures carry.
  package var isPlausible: Bool { seconds >= Self.secondsPerDay * 365 * 25 }

  package func adding(microseconds delta: Int) -> Timestamp {
    let bound = 1 << 60
    let total = microseconds + min(max(delta, -bound), bound)
    let whole = (total - (total < 0 ? 999_999 : 0)) / 1_000_000
    return Timestamp(seconds: whole, microseconds: total - whole * 1_000_000)
  }

  @inlinable
  public static func < (left: Timestamp, right: Timestamp) -> Bool {
    left.microseconds < right.microseconds
  }

  private static let daysBeforeEpoch: Int = 719_468 + 146_097

  /// Unsigned, because that divides faster.
  @inline(__always)
  fileprivate var civil: (year: UInt, month: UInt, day: UInt, millisecondOfDay: UInt) {
    let shifted = UInt(microseconds + Self.daysBeforeEpoch * Self.secondsPerDay * 1_000_000) / 1000
    let (days, millisecondOfDay) = shifted.quotientAndRemainder(dividingBy: 86_400_000)
    let (era, dayOfEra) = days.quotientAndRemainder(dividingBy: 146_097)
    let yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36_524 - dayOfEra / 146_096) / 365
    let dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100)
    let monthFromMarch = (5 * dayOfYear + 2) / 153
    let month = (monthFromMarch + 2) % 12 + 1
    let year = era * 400 + yearOfEra + (month <= 2 ? 1 : 0) - 400
    return (year, month, dayOfYear - (153 * monthFromMarch + 2) / 5 + 1, millisecondOfDay)
  }
}

extension Timestamp: LosslessStringConvertible {
  /// Parses `2026-03-02`, `2026-03-02T10:15:04Z` or `2026-03-02T10:15:04.120Z`.
  public init?(_ text: String) {
    let shape = text.utf8.map { $0.isDigit ? UInt8(ascii: "0") : $0 }
    let shapes = ["0000-00-00", "0000-00-00T00:00:00Z", "0000-00-00T00:00:00.000Z"]
    guard shapes.contains(where: { shape.elementsEqual($0.utf8) }) else { return nil }
    var fields = Array(repeating: 0, count: 7)
    var index = 0
    for byte in text.utf8 {
      if byte.isDigit { fields[index] = 10 * fields[index] + Int(byte & 15) } else { index += 1 }
    }
    guard (1...12).contains(fields[1]), fields[3] < 24, fields[4] < 60, fields[5] < 60
    else { return nil }
    let whole = Timestamp(
      year: fields[0], month: fields[1], day: fields[2], hour: fields[3], minute: fields[4],
      second: fields[5])
    guard whole.civil.day == fields[2] else { return nil }
    self.init(seconds: whole.seconds, microseconds: fields[6] * 1000)
  }

  /// RFC 3339, to the millisecond.
  public var description: String {
    var text = TextBuffer()
    text.write(self)
    return text.string
  }

  /// The day alone: `2026-03-02`.
  package var date: String { String(description.prefix(10)) }
}

extension TextBuffer {
  package mutating func write(_ time: Timestamp) {
    let (year, month, day, milliseconds) = time.civil
    let second = milliseconds / 1000
    let fraction = milliseconds % 1000
    /// A number below 100, as what to add to two zeros of a pattern.
    func digits(_ number: UInt, at offset: Int) -> UInt64 {
      let tens = (number &* 103) >> 10
      return UInt64(tens | (number &- 10 &* tens) << 8) &<< (8 &* offset)
    }
    write(
      "0000-00-",
      adding: digits(year / 100, at: 0) | digits(year % 100, at: 2) | digits(month, at: 5))
    write(
      "00T00:00",
      adding: digits(day, at: 0) | digits(second / 3600, at: 3) | digits(second / 60 % 60, at: 6))
    write(
      ":00.000Z",
      adding: digits(second % 60, at: 1) | digits(fraction / 100, at: 3)
        | digits(fraction % 100, at: 5))
  }

  /// Takes eight bytes of each, the first lowest.
  @inline(__always)
  private mutating func write(_ pattern: StaticString, adding digits: UInt64) {
    let word = pattern.withUTF8Buffer { UnsafeRawBufferPointer($0).loadUnaligned(as: UInt64.self) }
    write(raw: word | digits.littleEndian)
  }
}
