import Evidence
import Wire

/// Gives equal certificate chains one `SentChain`, so that each is copied and checked once.
struct ChainPool {
  static let byteLimit: Int = 8 << 20

  private let hasher: QuickHash = QuickHash()
  private var chains: RecentCache<UInt64, SentChain> = RecentCache(capacity: byteLimit)

  /// Takes a Certificate message's list. Nil when it holds too many certificates.
  mutating func chain(in list: ByteReader, hasExtensions: Bool) throws(ParseError) -> SentChain? {
    func forEachCertificate(_ visit: (ByteReader) -> Void) throws(ParseError) {
      var input = list
      while !input.isEmpty {
        visit(try input.readVector(lengthBytes: 3))
        if hasExtensions { _ = try input.readVector(lengthBytes: 2) }
      }
    }
    // A certificate ends in its signature, so the tail is enough to spread them.
    var hash: UInt64 = 0
    var count = 0
    try forEachCertificate {
      hash = hasher.mix(hash, hasher.hash($0.dropFirst($0.count - 48)))
      count += 1
    }
    guard count <= SentChain.certificateLimit else { return nil }
    if let known = chains.value(for: hash), known.certificates.count == count {
      var matchCount = 0
      try forEachCertificate { if $0.equals(known.certificates[matchCount]) { matchCount += 1 } }
      if matchCount == count { return known }
    }
    var certificates: [[UInt8]] = []
    try forEachCertificate { certificates.append($0.array) }
    let chain = SentChain(certificates: certificates)
    chains.store(chain, for: hash, cost: list.count + 256)
    return chain
  }
}
