/// A growing buffer of UTF-8. Reports are written through it because `Array.append` and string
/// interpolation cost several times as much per piece.
@usableFromInline
package struct TextBuffer: ~Copyable {
  @usableFromInline var storage: UnsafeMutableRawPointer
  @usableFromInline var capacity: Int
  @usableFromInline package internal(set) var count: Int = 0

  package init(capacity: Int = 64) {
    self.capacity = max(capacity, 1)
    storage = .allocate(byteCount: self.capacity, alignment: 1)
  }

  deinit { storage.deallocate() }

  package var string: String { withReader { $0.text } }
  package var array: [UInt8] { withReader { $0.array } }

  @inlinable
  package func withReader<Value, Failure: Error>(
    _ body: (ByteReader) throws(Failure) -> Value
  ) throws(Failure) -> Value {
    let written = UnsafeRawBufferPointer(start: storage, count: count)
    return try body(ByteReader(written.bytes))
  }

  @inlinable package mutating func removeAll() { count = 0 }

  package mutating func reserve(_ byteCount: Int) {
    if byteCount > capacity { grow(by: byteCount - count) }
  }

  @inlinable @inline(__always)
  package mutating func write(byte: UInt8) {
    claim(1).storeBytes(of: byte, as: UInt8.self)
  }

  @inlinable @inline(__always)
  package mutating func write(literal: StaticString) {
    guard literal.hasPointerRepresentation else { return write(literal.description) }
    write(UnsafeRawBufferPointer(start: literal.utf8Start, count: literal.utf8CodeUnitCount))
  }

  @inlinable
  package mutating func write(_ text: String) {
    var text = text
    text.withUTF8 { write(UnsafeRawBufferPointer($0)) }
  }

  @inlinable @inline(__always)
  package mutating func writeQuoted(_ content: (inout TextBuffer) -> Void) {
    write(literal: "\"")
    content(&self)
    write(literal: "\"")
  }

  /// The integer's own bytes, for building a cache's key.
  @inlinable @inline(__always)
  package mutating func write<Value: FixedWidthInteger & BitwiseCopyable>(raw value: Value) {
    claim(MemoryLayout<Value>.size).storeBytes(of: value, as: Value.self)
  }

  @inlinable
  package mutating func write(bytes: [UInt8]) { bytes.withUnsafeBytes { write($0) } }

  @inlinable
  package mutating func write(bytes: ByteReader) { bytes.withUnsafeBytes { write($0) } }

  /// Copies a short piece as one block, which spares a call and a branch on its length.
  @inlinable @inline(__always)
  package mutating func write(first byteCount: Int, of bytes: ByteReader) {
    guard (0...64).contains(byteCount), bytes.count >= 64 else {
      return write(bytes: bytes.prefix(byteCount))
    }
    bytes.withUnsafeBytes { write(UnsafeRawBufferPointer(start: $0.baseAddress, count: 64)) }
    count &-= 64 &- byteCount
  }

  @inlinable @inline(__always)
  package mutating func write(_ number: Int) {
    if number < 0 { write(byte: UInt8(ascii: "-")) }
    var rest = UInt64(number.magnitude)
    guard rest < 100_000_000 else { return write(long: rest) }
    // Each step splits every lane in two, which leaves one digit in each byte, first digit lowest.
    rest = rest / 10_000 | (rest % 10_000) << 32
    let hundreds = (rest &* 10_486) >> 20 & 0x7F_0000_007F
    rest = hundreds | (rest &- hundreds &* 100) << 16
    let tens = (rest &* 103) >> 10 & 0x000F_000F_000F_000F
    rest = tens | (rest &- tens &* 10) << 8
    let skipped = min(rest.trailingZeroBitCount / 8, 7)
    let digits = (rest | 0x3030_3030_3030_3030) &>> (8 &* skipped)
    claim(8).storeBytes(of: digits.littleEndian, as: UInt64.self)
    count &-= skipped
  }

  @usableFromInline @inline(never)
  mutating func write(long number: UInt64) { write(String(number)) }

  /// Without leading zeros.
  @inline(__always)
  package mutating func write(hex number: UInt16) {
    // One digit in each byte, first digit highest. Adding 6 carries for the letters.
    var digits = (UInt32(number) << 8 | UInt32(number)) & 0x00FF_00FF
    digits = (digits << 4 | digits) & 0x0F0F_0F0F
    let letters = (digits &+ 0x0606_0606) >> 4 & 0x0101_0101
    let skipped = (digits | 1).leadingZeroBitCount / 8
    write(raw: ((digits &+ 0x3030_3030 &+ letters &* 39) &<< (8 &* skipped)).bigEndian)
    count &-= skipped
  }

  @inline(__always)
  mutating func write(decimal number: UInt8) {
    let value = UInt32(number)
    let skipped = (value < 100 ? 1 : 0) &+ (value < 10 ? 1 : 0)
    let digits = value / 100 | (value / 10 % 10) << 8 | (value % 10) << 16 | 0x30_3030
    write(raw: (digits &>> (8 &* skipped)).littleEndian)
    count &-= 1 &+ skipped
  }

  @inlinable @inline(__always)
  mutating func write(_ source: UnsafeRawBufferPointer) {
    guard let start = source.baseAddress else { return }
    claim(source.count).copyMemory(from: start, byteCount: source.count)
  }

  /// Extends the text by `byteCount` bytes, which the caller must fill.
  @inlinable @inline(__always)
  mutating func claim(_ byteCount: Int) -> UnsafeMutableRawPointer {
    if byteCount > capacity &- count { grow(by: byteCount) }
    defer { count &+= byteCount }
    return storage + count
  }

  @usableFromInline @inline(never)
  mutating func grow(by byteCount: Int) {
    capacity = max(capacity * 2, count + byteCount)
    let larger = UnsafeMutableRawPointer.allocate(byteCount: capacity, alignment: 1)
    larger.copyMemory(from: storage, byteCount: count)
    storage.deallocate()
    storage = larger
  }
}
