import Evidence
import Wire

/// Gives hellos of equal shape one `ClientOffer`, so that each shape is read and fingerprinted once.
struct OfferPool: ~Copyable {
  private let hasher: QuickHash = QuickHash()
  private var offers: RecentCache<QuickKey<UInt64>, Entry> = RecentCache(capacity: 512 << 10)
  /// The shape of the hello in hand: its lists, then its extensions' types.
  private var key: TextBuffer = TextBuffer()

  private final class Entry {
    let offer: ClientOffer
    let key: [UInt8]
    let sortedExtensions: [UInt16]

    init(_ offer: ClientOffer, key: [UInt8]) {
      self.offer = offer
      self.key = key
      sortedExtensions = offer.shape.extensions.sorted()
    }

    /// Nil unless the hello has the same extensions.
    func offer(inOrderOf hello: ClientHello) -> ClientOffer? {
      var order: [UInt16] = []
      order.reserveCapacity(sortedExtensions.count)
      hello.forEachExtensionType { order.append($0) }
      return order.sorted() == sortedExtensions ? offer.reordered(as: order) : nil
    }
  }

  mutating func offer(for hello: ClientHello, isQUIC: Bool, crypto: any CryptoProvider)
    -> ClientOffer
  {
    writeLists(of: hello, isQUIC: isQUIC)
    let listsLength = key.count
    // A sum does not depend on the order, which Chrome shuffles.
    var hash = key.withReader(hasher.hash)
    hello.forEachExtensionType {
      key.write(raw: $0)
      hash &+= hasher.mix(UInt64($0), 0)
    }
    if let known = offers.value(for: QuickKey(hash: hash)) {
      if key.withReader({ $0.equals(known.key) }) { return known.offer }
      let hasSameLists = key.withReader { own in
        known.key.withReader { $0.prefix(listsLength).equals(own.prefix(listsLength)) }
      }
      if hasSameLists, let offer = known.offer(inOrderOf: hello) { return offer }
    }
    let offer = ClientOffer(hello.shape, isQUIC: isQUIC, crypto: crypto)
    offers.store(Entry(offer, key: key.array), for: QuickKey(hash: hash), cost: 512 + 3 * key.count)
    return offer
  }

  @inline(__always)
  private mutating func writeLists(of hello: ClientHello, isQUIC: Bool) {
    key.removeAll()
    key.write(byte: isQUIC ? 1 : 0)
    key.write(raw: hello.legacyVersion.rawValue)
    key.write(raw: hello.certificateCompression.map(Int32.init) ?? -1)
    key.write(byte: UInt8(hello.firstALPN.count))
    key.write(bytes: hello.firstALPN)
    write(hello.suites)
    write(hello.versions)
    write(hello.groups)
    write(hello.signatureSchemes)
  }

  /// A list's GREASE value comes first, and differs from one hello to the next.
  @inline(__always)
  private mutating func write(_ list: ByteReader) {
    let kept = list.prefix(2 * ClientHello.listLimit)
    let isGreased = kept.peek(UInt16.self)?.isGREASE == true
    key.write(raw: UInt16(truncatingIfNeeded: kept.count << 1 | (isGreased ? 1 : 0)))
    key.write(bytes: kept.dropFirst(isGreased ? 2 : 0))
  }
}

extension ClientOffer {
  convenience init(_ shape: HelloShape, isQUIC: Bool, crypto: any CryptoProvider) {
    self.init(shape: shape, ja4: JA4.fingerprint(of: shape, isQUIC: isQUIC, crypto: crypto))
  }
}
