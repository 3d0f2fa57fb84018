import CCrypto
import Evidence
import Wire

/// A set of roots, and libcrypto's answer to one question: is there a path to one of them?
///
/// Dates, names, key sizes and hashes are left to the rules, so that every fault is reported.
final class RootStore {
  struct Path {
    var certificates: [ParsedCertificate]
    var reachesRoot: Bool
    /// What is wrong with the part that was built.
    var flaw: Trust?
  }

  let roots: [ParsedCertificate]
  private let store: OpaquePointer? = X509_STORE_new()

  init(roots: [ParsedCertificate]) {
    self.roots = roots
    for root in roots where root.x509 != nil { X509_STORE_add_cert(store, root.x509) }
    ERR_clear_error()
  }

  deinit { X509_STORE_free(store) }

  /// `time` only chooses between issuers that differ in their dates.
  func path(for sent: [ParsedCertificate], at time: Timestamp) -> Path {
    let whole = path(for: sent, at: time, flags: 0)
    guard !whole.reachesRoot, roots.contains(where: { !$0.fields.isSelfSigned }) else {
      return whole
    }
    // An intermediate is an anchor only if its own root is not at hand.
    return path(for: sent, at: time, flags: UInt(X509_V_FLAG_PARTIAL_CHAIN))
  }

  private func path(for sent: [ParsedCertificate], at time: Timestamp, flags: UInt) -> Path {
    let context = X509_STORE_CTX_new_ex(ParsedCertificate.libraryContext, nil)
    let others = atscap_certificates_new()
    defer {
      X509_STORE_CTX_free(context)
      atscap_certificates_free(others)
      ERR_clear_error()
    }
    let unchecked = Path(certificates: sent, reachesRoot: false, flaw: .unknown(.uncheckable))
    for x509 in sent.dropFirst().compactMap(\.x509)
    where atscap_certificates_push(others, x509) <= 0 {
      return unchecked
    }
    guard store != nil, context != nil, let leaf = sent.first?.x509,
      X509_STORE_CTX_init(context, store, leaf, others) == 1
    else { return unchecked }
    X509_STORE_CTX_set_time(context, 0, time.seconds)
    X509_STORE_CTX_set_flags(context, flags)
    // Signatures are checked below instead, so that each intermediate's is checked only once.
    X509_STORE_CTX_set_verify(context) { _ in 1 }
    X509_STORE_CTX_set_verify_cb(context) { isSound, context in
      isSound == 1 || RootStore.tolerated.contains(X509_STORE_CTX_get_error(context)) ? 1 : 0
    }
    let status = X509_verify_cert(context)
    let chain = X509_STORE_CTX_get0_chain(context)
    let count = max(atscap_certificates_count(chain), 0)
    let certificates = (0..<count).compactMap { index in
      let x509 = atscap_certificates_get(chain, index)
      return sent.first { $0.x509 == x509 } ?? roots.first { $0.x509 == x509 }
    }
    guard status >= 0, count > 0, certificates.count == count else { return unchecked }
    return Path(
      certificates: certificates,
      reachesRoot: X509_STORE_CTX_get_num_untrusted(context) < count
        && isAnchor(certificates.last, flags: flags),
      flaw: signatureFlaw(in: certificates) ?? (status == 1 ? nil : flaw(in: context)))
  }

  private func isAnchor(_ top: ParsedCertificate?, flags: UInt) -> Bool {
    flags != 0 || top?.fields.isSelfSigned == true
  }

  /// A missing issuer is let by so that the signatures below it are still checked.
  private static let tolerated: Set<Int32> = [
    X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT, X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY,
    X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE, X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT,
    X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN,
  ]

  private func signatureFlaw(in path: [ParsedCertificate]) -> Trust? {
    guard let (forged, issuer) = zip(path, path.dropFirst()).first(where: { !$0.isSigned(by: $1) })
    else { return nil }
    // libcrypto gives the same answer for a hash or a key that it does not have.
    let isCheckable =
      ![.md2, .md4, .unknown].contains(forged.fields.signature) && issuer.fields.bits > 0
    return isCheckable ? .untrusted(.badSignature) : .unknown(.uncheckable)
  }

  private func flaw(in context: OpaquePointer?) -> Trust {
    switch X509_STORE_CTX_get_error(context) {
    case X509_V_ERR_INVALID_CA, X509_V_ERR_PATH_LENGTH_EXCEEDED, X509_V_ERR_KEYUSAGE_NO_CERTSIGN,
      X509_V_ERR_PERMITTED_VIOLATION, X509_V_ERR_EXCLUDED_VIOLATION:
      return .untrusted(.invalidPath)
    default:
      // Apple's verifier may well accept what only libcrypto objects to.
      return .unknown(.uncheckable)
    }
  }
}
