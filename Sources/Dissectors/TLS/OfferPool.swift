import Evidence
import Wire

/// Gives hellos of equal shape one `ClientOffer`, so that each shape is read and fingerprinted once.
struct OfferPool: ~Copyable {
  private let hasher: QuickHash = QuickHash()
  private var offers: RecentCache<QuickKey<UInt64>, Entry> = RecentCache(capacity: 512 << 10)
  /// Of the hello in hand.
  private var lists: TextBuffer = TextBuffer()

  private final class Entry {
    let offer: ClientOffer
    let lists: [UInt8]
    let sortedExtensions: [UInt16]

    init(_ offer: ClientOffer, lists: [UInt8]) {
      self.offer = offer
      self.lists = lists
      sortedExtensions = offer.shape.extensions.sorted()
    }
  }

  mutating func offer(for hello: ClientHello, isQUIC: Bool, crypto: any CryptoProvider)
    -> ClientOffer
  {
    gatherLists(of: hello, isQUIC: isQUIC)
    // A sum does not depend on the order, which Chrome shuffles.
    var hash = lists.withReader(hasher.hash)
    var count = 0
    hello.forEachExtensionType {
      hash &+= hasher.mix(UInt64($0), 0)
      count += 1
    }
    if let known = offers.value(for: QuickKey(hash: hash)), known.sortedExtensions.count == count,
      lists.withReader({ $0.equals(known.lists) }), let offer = Self.offer(for: hello, like: known)
    {
      return offer
    }
    let offer = ClientOffer(hello.shape, isQUIC: isQUIC, crypto: crypto)
    let cost = 512 + 2 * lists.count + 4 * count
    offers.store(Entry(offer, lists: lists.array), for: QuickKey(hash: hash), cost: cost)
    return offer
  }

  /// Copies all that makes up a shape, but for the extensions' types.
  private mutating func gatherLists(of hello: ClientHello, isQUIC: Bool) {
    lists.removeAll()
    lists.write(byte: isQUIC ? 1 : 0)
    lists.write(raw: hello.legacyVersion.rawValue)
    lists.write(raw: hello.certificateCompression.map(Int32.init) ?? -1)
    lists.write(raw: hello.firstALPN.count)
    lists.write(bytes: hello.firstALPN)
    gather(hello.suites)
    gather(hello.versions)
    gather(hello.groups)
    gather(hello.signatureSchemes)
  }

  /// A list's GREASE value comes first, and differs from one hello to the next.
  private mutating func gather(_ list: ByteReader) {
    let kept = list.prefix(2 * ClientHello.listLimit)
    let isGreased = kept.peek(UInt16.self)?.isGREASE == true
    lists.write(raw: UInt16(kept.count))
    lists.write(byte: isGreased ? 1 : 0)
    lists.write(bytes: kept.dropFirst(isGreased ? 2 : 0))
  }

  /// Nil unless the hello has the entry's extensions, of which it has as many.
  private static func offer(for hello: ClientHello, like known: Entry) -> ClientOffer? {
    let usual = known.offer.shape.extensions
    var index = 0
    var isInOrder = true
    hello.forEachExtensionType {
      if usual[index] != $0 { isInOrder = false }
      index += 1
    }
    if isInOrder { return known.offer }
    var order: [UInt16] = []
    order.reserveCapacity(usual.count)
    hello.forEachExtensionType { order.append($0) }
    return order.sorted() == known.sortedExtensions ? known.offer.reordered(as: order) : nil
  }
}

extension ClientOffer {
  convenience init(_ shape: HelloShape, isQUIC: Bool, crypto: any CryptoProvider) {
    self.init(shape: shape, ja4: JA4.fingerprint(of: shape, isQUIC: isQUIC, crypto: crypto))
  }
}
