/// A dictionary key that brings its own `QuickHash` value, because `Hasher` costs more than the rest
/// of a look-up. Keys are still compared in full.
public struct QuickKey<Value: Equatable>: Hashable {
  public var hash: UInt64
  public var value: Value

  public init(_ value: Value, hash: UInt64) {
    self.hash = hash
    self.value = value
  }

  public func hash(into hasher: inout Hasher) { hasher.combine(hash) }

  /// What `Dictionary` calls. The seed differs between dictionaries, and between their sizes.
  public func _rawHashValue(seed: Int) -> Int {
    let product = (hash ^ UInt64(truncatingIfNeeded: seed)).multipliedFullWidth(
      by: 0x9E37_79B9_7F4A_7C15)
    return Int(truncatingIfNeeded: product.high ^ product.low)
  }
}

extension QuickKey: Sendable where Value: Sendable {}

extension QuickKey<UInt64> {
  /// For a cache that compares its entries itself.
  public init(hash: UInt64) { self.init(0, hash: hash) }
}
