/// A multiply-and-fold hash for the packet path, where `Hasher` costs more than the decoding.
///
/// Its key is random, so a capture cannot be built to collide. No output may depend on its values.
@usableFromInline
package struct QuickHash: Sendable {
  @usableFromInline let first: UInt64 = .random(in: .min ... .max)
  @usableFromInline let second: UInt64 = .random(in: .min ... .max)

  package init() {}

  @inlinable @inline(__always)
  package func mix(_ left: UInt64, _ right: UInt64) -> UInt64 {
    let product = (left ^ first).multipliedFullWidth(by: right ^ second)
    return product.high ^ product.low
  }

  @inlinable @inline(__always)
  package func hash(_ endpoint: Endpoint) -> UInt64 {
    mix(endpoint.address.high ^ UInt64(endpoint.port), endpoint.address.low)
  }

  package func hash(_ text: String?) -> UInt64 {
    var text = text ?? ""
    return text.withUTF8 { hash(ByteReader(UnsafeRawBufferPointer($0).bytes)) }
  }

  package func hash(_ bytes: ByteReader) -> UInt64 {
    var input = bytes
    var state = UInt64(bytes.count)
    while let left: UInt64 = input.peek(order: .little),
      let right: UInt64 = input.peek(at: 8, order: .little)
    {
      state = mix(left, right ^ state)
      input = input.dropFirst(16)
    }
    let word: UInt64? = input.peek(order: .little)
    var tail: UInt64 = 0
    for offset in (word == nil ? 0 : 8)..<input.count {
      tail = tail << 8 | UInt64(input.peek(UInt8.self, at: offset) ?? 0)
    }
    return mix(word ?? 0, mix(tail, state))
  }
}
