import CCertificateContext
import CCrypto
import Dissectors
import Evidence
import Text
import Wire

/// A certificate as libcrypto holds it, with the fields that the rules read.
final class ParsedCertificate {
  /// Made once and never freed; libcrypto locks it for use from any thread.
  nonisolated(unsafe) static let libraryContext: OpaquePointer? = atscap_new_certificate_context()

  /// Nil when libcrypto cannot parse the bytes.
  let x509: OpaquePointer?
  private(set) var fields: Certificate = Certificate()
  /// The fingerprint of the issuer whose signature on this has been checked.
  private var provenIssuer: String?

  init(der: [UInt8]) {
    x509 = der.withUnsafeBufferPointer { buffer in
      var cursor = buffer.baseAddress
      // On failure libcrypto frees the empty certificate itself.
      var empty = X509_new_ex(Self.libraryContext, nil)
      return empty == nil ? nil : d2i_X509(&empty, &cursor, buffer.count)
    }
    fields.der = der
    fields.sha256 = HashFunction.sha256.digest(der).hex
    if let x509, let notBefore = Self.time(X509_get0_notBefore(x509)),
      let notAfter = Self.time(X509_get0_notAfter(x509))
    {
      (fields.notBefore, fields.notAfter) = (notBefore, notAfter)
      readNames(x509)
      readKey(x509)
      readExtensions(x509)
    } else {
      fields.isReadable = false
    }
    ERR_clear_error()
  }

  deinit { X509_free(x509) }

  var subjectKeyID: String? { x509.flatMap(X509_get0_subject_key_id).map { Self.bytes($0).hex } }
  var authorityKeyID: String? {
    x509.flatMap(X509_get0_authority_key_id).map { Self.bytes($0).hex }
  }

  /// The attribute by which lists of roots would name the issuer.
  var issuerLabel: String? {
    guard let name = x509.flatMap(X509_get_issuer_name) else { return nil }
    let attributes = Self.attributes(of: name)
    return (attributes.last { $0.key == "CN" } ?? attributes.last { $0.key == "OU" })?.value
  }

  func isSigned(by issuer: ParsedCertificate) -> Bool {
    if provenIssuer == issuer.fields.sha256 { return true }
    guard let key = issuer.x509.flatMap(X509_get0_pubkey), X509_verify(x509, key) == 1 else {
      return false
    }
    provenIssuer = issuer.fields.sha256
    return true
  }

  private func readNames(_ x509: OpaquePointer) {
    func text(_ attributes: [(key: String, value: String)]) -> String {
      attributes.map { "\($0.key)=\($0.value)" }.joined(separator: ", ")
    }
    let subject = Self.attributes(of: X509_get_subject_name(x509))
    fields.subject = text(subject)
    fields.issuer = text(Self.attributes(of: X509_get_issuer_name(x509)))
    fields.commonName = subject.last { $0.key == "CN" }?.value
    fields.isSelfSigned = X509_get_extension_flags(x509) & UInt32(EXFLAG_SS) != 0
  }

  private func readKey(_ x509: OpaquePointer) {
    let info = X509_get_X509_PUBKEY(x509)
    var algorithm: OpaquePointer?
    X509_PUBKEY_get0_param(&algorithm, nil, nil, nil, info)
    fields.key = Self.keyNames[OBJ_obj2nid(algorithm)] ?? .unknown
    fields.bits = X509_get0_pubkey(x509).map { Int(EVP_PKEY_get_bits($0)) } ?? 0
    // A size that cannot be read must not pass for a small one.
    if fields.bits <= 0, fields.key == .rsa || fields.key == .ec { fields.isReadable = false }

    var encoded: UnsafeMutablePointer<UInt8>?
    let length = Int(i2d_X509_PUBKEY(info, &encoded))
    defer { atscap_openssl_free(encoded) }
    fields.spki =
      HashFunction.sha256.digest(Array(UnsafeBufferPointer(start: encoded, count: max(length, 0))))
      .base64

    let scheme = X509_get_signature_nid(x509)
    var hash = NID_undef
    OBJ_find_sigid_algs(scheme, &hash, nil)
    fields.signature = Self.signatureNames[scheme] ?? Self.signatureNames[hash] ?? .unknown
  }

  private func readExtensions(_ x509: OpaquePointer) {
    if let names = X509_get_ext_d2i(x509, NID_subject_alt_name, nil, nil).map(OpaquePointer.init) {
      defer { GENERAL_NAMES_free(names) }
      for name in Self.elements(of: names) {
        let name = name.assumingMemoryBound(to: GENERAL_NAME.self).pointee
        if name.type == GEN_DNS {
          fields.dnsNames.append(
            String(decoding: Self.bytes(name.d.dNSName), as: UTF8.self).streamSafe)
        } else if name.type == GEN_IPADD,
          let address = Self.bytes(name.d.iPAddress).withReader(IPAddress.init)
        {
          fields.addresses.append(address)
        }
      }
    }
    if let usages = X509_get_ext_d2i(x509, NID_ext_key_usage, nil, nil).map(OpaquePointer.init) {
      defer { EXTENDED_KEY_USAGE_free(usages) }
      fields.extendedKeyUsages = Self.elements(of: usages).map {
        Self.usageNames[OBJ_obj2nid(OpaquePointer($0))] ?? .other
      }
    }
    if let access = X509_get_ext_d2i(x509, NID_info_access, nil, nil).map(OpaquePointer.init) {
      defer { AUTHORITY_INFO_ACCESS_free(access) }
      for entry in Self.elements(of: access) {
        let entry = entry.assumingMemoryBound(to: ACCESS_DESCRIPTION.self).pointee
        guard OBJ_obj2nid(entry.method) == NID_ad_ca_issuers,
          let location = entry.location?.pointee,
          location.type == GEN_URI
        else { continue }
        fields.issuerURLs.append(
          String(decoding: Self.bytes(location.d.uniformResourceIdentifier), as: UTF8.self)
            .streamSafe)
      }
    }
    if let list = X509_get_ext(x509, X509_get_ext_by_NID(x509, NID_ct_precert_scts, -1)) {
      fields.embeddedSCTCount = Self.bytes(X509_EXTENSION_get_data(list)).withReader(
        SCTList.count(inExtensionValue:))
    }
  }

  private static let keyNames: [Int32: KeyKind] = [
    NID_rsaEncryption: .rsa, NID_rsa: .rsa, NID_X9_62_id_ecPublicKey: .ec, NID_dsa: .dsa,
    NID_rsassaPss: .rsaPSS, NID_ED25519: .ed25519, NID_ED448: .ed448,
  ]

  private static let signatureNames: [Int32: SignatureKind] = [
    NID_md2: .md2, NID_md4: .md4, NID_md5: .md5, NID_sha1: .sha1, NID_sha224: .sha224,
    NID_sha256: .sha256, NID_sha384: .sha384, NID_sha512: .sha512, NID_rsassaPss: .rsaPSS,
    NID_ED25519: .ed25519, NID_ED448: .ed448,
  ]

  private static let usageNames: [Int32: KeyPurpose] = [
    NID_server_auth: .serverAuth, NID_client_auth: .clientAuth, NID_anyExtendedKeyUsage: .any,
  ]

  private static func attributes(of name: OpaquePointer?) -> [(key: String, value: String)] {
    (0..<max(X509_NAME_entry_count(name), 0)).map { index in
      let entry = X509_NAME_get_entry(name, index)
      let key = OBJ_nid2sn(OBJ_obj2nid(X509_NAME_ENTRY_get_object(entry))).map {
        String(cString: $0)
      }
      var utf8: UnsafeMutablePointer<UInt8>?
      let length = Int(ASN1_STRING_to_UTF8(&utf8, X509_NAME_ENTRY_get_data(entry)))
      defer { atscap_openssl_free(utf8) }
      return (
        key ?? "UNDEF",
        String(decoding: UnsafeBufferPointer(start: utf8, count: max(length, 0)), as: UTF8.self)
          .streamSafe
      )
    }
  }

  private static func elements(of stack: OpaquePointer) -> [UnsafeMutableRawPointer] {
    (0..<max(OPENSSL_sk_num(stack), 0)).compactMap { OPENSSL_sk_value(stack, $0) }
  }

  private static func bytes(_ string: UnsafePointer<ASN1_STRING>?) -> [UInt8] {
    guard let string, let start = ASN1_STRING_get0_data(string) else { return [] }
    return Array(UnsafeBufferPointer(start: start, count: Int(ASN1_STRING_length(string))))
  }

  private static func time(_ time: UnsafePointer<ASN1_TIME>?) -> Timestamp? {
    var parts = tm()
    guard let time, ASN1_TIME_to_tm(time, &parts) == 1 else { return nil }
    return Timestamp(
      year: Int(parts.tm_year) + 1900, month: Int(parts.tm_mon) + 1, day: Int(parts.tm_mday),
      hour: Int(parts.tm_hour), minute: Int(parts.tm_min), second: Int(parts.tm_sec))
  }
}
