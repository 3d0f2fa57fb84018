import Evidence

extension Rule {
  package static let certificateKeySize: Rule = Rule(
    id: "cert-key-size", title: "Certificate key", since: .ios9,
    demand: """
      A key in the chain is RSA under 2048 bits, EC under 256, or of another type. ATS checks the \
      leaf and its issuer, and from iOS 11 the whole chain; from iOS 13 system trust does too.
      """,
    fix: "Reissue the certificate with an RSA-2048 or P-256 key, or better.",
    relaxedBy: """
      ATS's check: NSExceptionRequiresForwardSecrecy = NO, which from iOS 13 helps only a trusted \
      self-signed leaf. The system's check: only app code.
      """,
    keys: [.allowsInsecureHTTPLoads, .requiresForwardSecrecy],
    errorCodes: ErrorCode.ofAnyCertificate + [-9883],
    check: .certificate { context, chain, _ in
      guard chain.path.contains(where: \.hasWeakKey) else { return .passed }
      func violation(_ layer: Layer, by isWeak: (Int, Certificate) -> Bool) -> Violation? {
        guard let index = chain.path.indices.first(where: { isWeak($0, chain.path[$0]) }) else {
          return nil
        }
        let certificate = chain.path[index]
        return Violation(
          reason: WeakKey(
            owner: chain.position(index), kind: certificate.key, bits: certificate.bits),
          layer: layer, relaxation: layer == .ats ? .noForwardSecrecy : nil,
          confidence: layer == .tlsStack ? .reported : nil, step: .certificate)
      }
      let profile = context.profile
      let isStrict = context.policy.isStrict && context.policy.requiresForwardSecrecy
      let found =
        violation(.tlsStack) { index, leaf in index == 0 && leaf.hasKey(rsaUnder: 0, ecUnder: 0) }
        ?? violation(.systemTrust) { _, certificate in
          if profile >= .ios13, !chain.isLoneLeaf { return certificate.hasWeakKey }
          if (.ios11 ... .ios12).contains(profile), chain.isPublic, !certificate.isSelfSigned {
            return certificate.hasKey(rsaUnder: 2048, ecUnder: 224)
          }
          return certificate.hasKey(rsaUnder: 1024, ecUnder: 160)
        }
        ?? violation(.ats) { index, certificate in
          isStrict && (profile >= .ios11 || index < 2) && certificate.hasWeakKey
        }
      return found.map(Outcome.failed) ?? .passed
    })
}

private struct WeakKey: Reason {
  let owner: PathPosition
  let kind: KeyKind
  let bits: Int

  var words: Words {
    let hasSize = [.rsa, .ec, .dsa].contains(kind)
    let key = hasSize ? "\(bits)-bit \(kind.rawValue.uppercased())" : kind.rawValue
    return Words(
      "unacceptable key: \(key)",
      "\(owner) has a \(key) key; it needs RSA of 2048 bits or EC of 256.")
  }
}

extension Certificate {
  fileprivate var hasWeakKey: Bool { hasKey(rsaUnder: 2048, ecUnder: 256) }

  /// Any other type of key counts too. Apple rounds sizes up to whole bytes, so RSA-2047 passes.
  fileprivate func hasKey(rsaUnder rsaBits: Int, ecUnder ecBits: Int) -> Bool {
    guard isReadable else { return false }
    let rounded = (bits + 7) / 8 * 8
    return switch key {
    case .rsa: rounded < rsaBits
    case .ec: rounded < ecBits
    default: true
    }
  }
}
