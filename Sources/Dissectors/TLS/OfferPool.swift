import Evidence
import Wire

/// Gives hellos of equal shape one `ClientOffer`, so that each is fingerprinted once.
struct OfferPool {
  private let hasher: QuickHash = QuickHash()
  private var offers: RecentCache<UInt64, ClientOffer> = RecentCache(capacity: 256 << 10)

  mutating func offer(for shape: HelloShape, isQUIC: Bool, crypto: any CryptoProvider)
    -> ClientOffer
  {
    let hash = shape.hash(with: hasher) << 1 | (isQUIC ? 1 : 0)
    if let known = offers.value(for: hash), known.shape == shape { return known }
    let offer = ClientOffer(
      shape: shape, ja4: JA4.fingerprint(of: shape, isQUIC: isQUIC, crypto: crypto))
    let cost =
      128 + shape.suites.count + shape.extensions.count + shape.groups.count
      + shape.signatureSchemes.count
    offers.store(offer, for: hash, cost: cost)
    return offer
  }
}
