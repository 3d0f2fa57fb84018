import Cryptography
import Dissectors
import Evidence
import Trust

extension Answer {
  /// Whether the server showed that it holds the key of `leaf`, in a way that `hello` allows.
  /// Nil for a key exchange that is not signed.
  func checkSignature(by leaf: [UInt8], answering hello: HelloTemplate) -> SignatureResult? {
    guard let choice, let certificate = X509Certificate.parse(der: leaf) else { return nil }
    let isEphemeral = [.ephemeralCurve, .ephemeralField].contains(choice.cipher?.keyExchange)
    guard choice.version == .tls13 || isEphemeral else { return nil }
    guard let signed else { return .wrong }
    var algorithm = SignatureAlgorithm(beforeTLS12With: certificate.keyKind)
    if let scheme = signed.scheme {
      guard hello.signatureSchemes.contains(scheme) else { return .wrong }
      algorithm = SignatureAlgorithm(scheme)
    }
    // RFC 8446 §4.4.3 leaves RSA only its PSS form.
    if choice.version == .tls13, case .rsa = algorithm { return .wrong }
    return certificate.check(
      signed.signature, of: signed.message, algorithm: algorithm, services: SystemTrustServices())
  }
}

extension SignatureAlgorithm {
  /// RFC 4346 §7.4.3 and RFC 8422 §5.4.
  fileprivate init?(beforeTLS12With key: KeyKind) {
    switch key {
    case .rsa: self = .rsa(.md5AndSHA1)
    case .ec: self = .ecdsa(.sha1)
    case .dsa: self = .dsa(.sha1)
    default: return nil
    }
  }
}
