import Evidence
import Wire

/// The latest full handshake with each host, address and port, on which a resumed session stands.
struct FullHandshakes {
  static let byteLimit: Int = 8 << 20

  private final class Entry {
    let host: HostName
    let server: Endpoint
    let port: UInt16
    let chain: SentChain
    let negotiation: Negotiation

    init(host: HostName, server: Endpoint, port: UInt16, chain: SentChain, negotiation: Negotiation) {
      self.host = host
      self.server = server
      self.port = port
      self.chain = chain
      self.negotiation = negotiation
    }
  }

  private let hasher: QuickHash = QuickHash()
  private var entries: RecentCache<QuickKey<UInt64>, Entry> = RecentCache(capacity: byteLimit)

  /// Remembers a full handshake, or lends a resumed one what its full handshake showed.
  mutating func complete(_ outline: inout FlatObservation.Outline) {
    guard outline.chain != nil || outline.obstacle == .resumed,
      let host = outline.hostName
    else { return }
    let server = outline.server
    let port = outline.tunnel?.port ?? server.port
    let key = QuickKey(hash: hasher.mix(host.hash(with: hasher) ^ UInt64(port), hasher.hash(server)))
    let earlier = entries.value(for: key).flatMap {
      $0.server == server && $0.port == port && $0.host == host ? $0 : nil
    }
    if let chain = outline.chain {
      if let earlier, earlier.chain === chain, earlier.negotiation == outline.negotiation { return }
      let entry = Entry(
        host: host, server: server, port: port, chain: chain, negotiation: outline.negotiation)
      return entries.store(entry, for: key, cost: chain.byteCount + 256)
    }
    guard let earlier else { return }
    outline.negotiation.group = outline.negotiation.group ?? earlier.negotiation.group
    outline.negotiation.signatureScheme = earlier.negotiation.signatureScheme
    outline.negotiation.externalSCTCount = earlier.negotiation.externalSCTCount
    outline.negotiation.externalSCTsAreKnown = earlier.negotiation.externalSCTsAreKnown
    outline.chain = earlier.chain
    outline.chainSource = .resumed
  }
}
