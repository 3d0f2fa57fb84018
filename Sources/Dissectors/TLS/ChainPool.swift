import Evidence
import Wire

/// Gives equal certificate chains one `SentChain`, so that each is copied and checked once.
struct ChainPool {
  static let byteLimit: Int = 8 << 20

  private let hasher: QuickHash = QuickHash()
  private var chains: RecentCache<QuickKey<UInt64>, SentChain> = RecentCache(capacity: byteLimit)

  /// A few issuers sign most leaves, so chains share their bytes.
  private var issuers: RecentCache<QuickKey<UInt64>, [UInt8]> = RecentCache(capacity: 1 << 20)

  /// A certificate ends in its signature, so the tail is enough to spread them.
  private func hash(ofCertificate der: ByteReader, after earlier: UInt64) -> UInt64 {
    let tail = hasher.mix(der.peek(at: der.count - 16) ?? 0, der.peek(at: der.count - 8) ?? 0)
    return hasher.mix(tail, earlier &+ UInt64(der.count))
  }

  private mutating func knownIssuer(_ der: ByteReader) -> [UInt8]? {
    let known = issuers.value(for: QuickKey(hash: hash(ofCertificate: der, after: 0)))
    return known.map { der.equals($0) } == true ? known : nil
  }

  private mutating func keep(issuer der: ByteReader) -> [UInt8] {
    let copy = der.array
    issuers.store(copy, for: QuickKey(hash: hash(ofCertificate: der, after: 0)), cost: copy.count + 64)
    return copy
  }

  /// Takes a Certificate message's list. Nil when it holds too many certificates.
  mutating func chain(in list: ByteReader, hasExtensions: Bool) throws(ParseError) -> SentChain? {
    func forEachCertificate(_ visit: (ByteReader) -> Void) throws(ParseError) {
      var input = list
      while !input.isEmpty {
        visit(try input.readVector(lengthBytes: 3))
        if hasExtensions { _ = try input.readVector(lengthBytes: 2) }
      }
    }
    var hash: UInt64 = 0
    var count = 0
    try forEachCertificate {
      hash = self.hash(ofCertificate: $0, after: hash)
      count += 1
    }
    guard count <= SentChain.certificateLimit else { return nil }
    if let known = chains.value(for: QuickKey(hash: hash)), known.certificates.count == count {
      var matchCount = 0
      try forEachCertificate { if $0.equals(known.certificates[matchCount]) { matchCount += 1 } }
      if matchCount == count { return known }
    }
    var certificates: [[UInt8]] = []
    certificates.reserveCapacity(count)
    var cost = 256
    try forEachCertificate {
      let shared = certificates.isEmpty ? nil : knownIssuer($0)
      if shared == nil { cost += $0.count }
      certificates.append(shared ?? (certificates.isEmpty ? $0.array : keep(issuer: $0)))
    }
    let chain = SentChain(certificates: certificates)
    chains.store(chain, for: QuickKey(hash: hash), cost: cost)
    return chain
  }

  /// The same certificates with what came beside them.
  mutating func chain(_ bare: SentChain, with attachments: LeafAttachments) -> SentChain {
    var hash = UInt64(UInt(bitPattern: ObjectIdentifier(bare)))
    for case let part? in [attachments.ocspResponse, attachments.timestampList] {
      hash = hasher.mix(hash, part.withReader(hasher.hash))
    }
    if let known = chains.value(for: QuickKey(hash: hash)), known.certificates == bare.certificates,
      known.ocspResponse == attachments.ocspResponse,
      known.timestampList == attachments.timestampList
    {
      return known
    }
    let chain = SentChain(
      certificates: bare.certificates, ocspResponse: attachments.ocspResponse,
      timestampList: attachments.timestampList)
    chains.store(chain, for: QuickKey(hash: hash), cost: chain.byteCount + 256)
    return chain
  }
}

/// What a server sends beside its certificates to vouch for the leaf.
struct LeafAttachments {
  var ocspResponse: [UInt8]?
  var timestampList: [UInt8]?

  var isEmpty: Bool { ocspResponse == nil && timestampList == nil }

  /// Takes an extension of the leaf's entry, or a CertificateStatus message (RFC 6066 §8).
  mutating func take(_ type: ExtensionType, _ data: ByteReader) {
    guard type == .statusRequest else {
      timestampList = data.array
      return
    }
    // RFC 6961's ocsp_multi is a list of responses, the leaf's first.
    let isList = data.peek(UInt8.self) == 2
    var input = data.dropFirst(isList ? 4 : 1)
    ocspResponse = try? input.readVector(lengthBytes: 3).array
  }
}
