import Evidence
import Platform
import Wire

/// Parses chains and decides whether an Apple device would trust them. An instance serves one thread.
package final class ChainInspector {
  private static let cacheByteLimit: Int = 8 << 20

  private struct Visit: Hashable {
    var chain: ObjectIdentifier
    var day: Int
  }

  private let userRoots: RootStore?
  /// Given by the user in place of the machine's, and public as they stand.
  private let givenPublicRoots: RootStore?
  private lazy var machineRoots: (listed: RootStore, others: RootStore) = Self.loadMachineRoots()
  private var issuers: RecentCache<ArraySlice<UInt8>, ParsedCertificate> = RecentCache(
    capacity: 512)
  /// Holding the sent chain keeps its identifier from being reused.
  private var chains: RecentCache<Visit, (sent: SentChain, chain: Chain)> = RecentCache(
    capacity: cacheByteLimit)

  package init(caFiles: [String] = [], trustStore: String? = nil) throws(InputError) {
    userRoots = caFiles.isEmpty ? nil : try Self.store(from: caFiles)
    givenPublicRoots = try trustStore.map { path throws(InputError) in try Self.store(from: [path])
    }
  }

  package func inspect(_ sent: SentChain, at time: Timestamp) -> Chain {
    let visit = Visit(chain: ObjectIdentifier(sent), day: time.seconds / Timestamp.secondsPerDay)
    if let known = chains.value(for: visit) { return known.chain }
    let chain = inspect(sent.certificates, at: time)
    chains.store((sent, chain), for: visit, cost: sent.byteCount + 256)
    return chain
  }

  /// `downloaded` are issuers fetched by their AIA URLs: they may complete the path, but were not sent.
  package func inspect(_ ders: [[UInt8]], downloaded: [[UInt8]] = [], at time: Timestamp) -> Chain {
    let certificates = (ders + downloaded).enumerated().map { index, der in
      index == 0 ? ParsedCertificate(der: der) : issuer(der)
    }
    let (path, trust) = evaluate(certificates, at: time)
    let isReadable = path.allSatisfy(\.fields.isReadable)
    return Chain(
      sent: certificates.prefix(ders.count).map(\.fields), path: path.map(\.fields),
      trust: isReadable ? trust : .unknown(.uncheckable))
  }

  /// A certificate ends in its signature, which is enough to look it up by.
  private func issuer(_ der: [UInt8]) -> ParsedCertificate {
    if let known = issuers.value(for: der.suffix(16)), known.fields.der == der { return known }
    let parsed = ParsedCertificate(der: der)
    issuers.store(parsed, for: der.suffix(16), cost: 1 + der.count / 4096)
    return parsed
  }

  private func evaluate(_ sent: [ParsedCertificate], at time: Timestamp) -> (
    [ParsedCertificate], Trust
  ) {
    let byUser = userRoots?.path(for: sent, at: time)
    if let byUser, byUser.reachesRoot, byUser.flaw == nil {
      return (byUser.certificates, .trusted(.user))
    }

    let found = (givenPublicRoots ?? machineRoots.listed).path(for: sent, at: time)
    var path = found.certificates
    if let flaw = found.flaw { return (path, flaw) }
    if found.reachesRoot {
      return (path, .trusted(standing(of: path.last) == .current(.apple) ? .apple : .system))
    }
    if let byUser, byUser.reachesRoot, let flaw = byUser.flaw { return (byUser.certificates, flaw) }

    if givenPublicRoots == nil {
      if let settled = settleByTable(path) { return settled }
      let other = machineRoots.others.path(for: sent, at: time)
      if other.reachesRoot {
        let doubt: Trust.Doubt =
          standing(of: other.certificates.last) == .retired ? .retiredRoot : .unlistedRoot
        return (other.certificates, other.flaw ?? .unknown(doubt))
      }
    }
    if path.isEmpty { path = sent }
    return (path, trustWithoutRoot(path, sent: sent))
  }

  /// Looks for the first certificate that is, or was issued by, a root on Apple's list. Whatever
  /// the server sent above it is dropped, as a device would stop there.
  private func settleByTable(_ path: [ParsedCertificate]) -> ([ParsedCertificate], Trust)? {
    let table = AppleRoots.shared
    for (index, certificate) in path.enumerated() {
      let below = Array(path[...index])
      switch standing(of: certificate) {
      case .current(let anchor): return (below, .trusted(anchor))
      case .retired: return (below, .unknown(.retiredRoot))
      case nil: break
      }
      guard !certificate.fields.isSelfSigned, standing(of: path.dropFirst(index + 1).first) == nil
      else { continue }
      let keyID = certificate.authorityKeyID
      switch keyID == nil
        ? certificate.issuerLabel.flatMap({ table.byName[$0] })
        : keyID.flatMap({ table.byKeyID[$0] })
      {
      case .retired:
        // A cross-signature may still lead on to a root that is current.
        let rest = settleByTable(Array(path.dropFirst(index + 1)))
        if let (above, trust) = rest, case .trusted = trust { return (below + above, trust) }
        return (below, .unknown(.retiredRoot))
      case .current
      where !machineRoots.listed.roots.contains(where: { keyID != nil && $0.subjectKeyID == keyID }):
        return (below, .unknown(.rootKeyMissing))
      default: continue
      }
    }
    return nil
  }

  private func trustWithoutRoot(_ path: [ParsedCertificate], sent: [ParsedCertificate]) -> Trust {
    guard let top = path.last?.fields, sent.allSatisfy(\.fields.isReadable) else {
      return .unknown(.uncheckable)
    }
    if top.isSelfSigned, path.count == 1 { return .untrusted(.selfSigned) }
    if givenPublicRoots == nil, machineRoots.listed.roots.isEmpty { return .unknown(.noRootStore) }
    return top.isSelfSigned || top.issuerURLs.isEmpty
      ? .untrusted(.unknownRoot) : .unknown(.issuerMissing)
  }

  private func standing(of certificate: ParsedCertificate?) -> AppleRoots.Standing? {
    certificate.flatMap { AppleRoots.shared.byFingerprint[$0.fields.sha256] }
  }

  private static func store(from paths: [String]) throws(InputError) -> RootStore {
    var roots: [ParsedCertificate] = []
    for path in paths {
      let parsed = try CertificateFile.load(path).map(ParsedCertificate.init)
      guard parsed.allSatisfy({ $0.x509 != nil }) else {
        throw InputError(
          "holds something that is not an X.509 certificate; PKCS #7 and #12 files need converting to PEM",
          in: path)
      }
      roots += parsed
    }
    return RootStore(roots: roots)
  }

  private static func loadMachineRoots() -> (listed: RootStore, others: RootStore) {
    var bundle: [[UInt8]] = []
    for path in System.rootBundlePaths where bundle.isEmpty {
      bundle = (try? CertificateFile.load(path)) ?? []
    }
    var roots = bundle.map(ParsedCertificate.init)
    let firstOther = roots.partition {
      (AppleRoots.shared.byFingerprint[$0.fields.sha256] ?? .retired) == .retired
    }
    return (
      RootStore(roots: Array(roots[..<firstOther])), RootStore(roots: Array(roots[firstOther...]))
    )
  }
}
