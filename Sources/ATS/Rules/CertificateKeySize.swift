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
    check: .certificate { trial, chain, leaf in
      guard
        chain.path.indices.contains(where: { chain.path[$0].hasKey(rsaUnder: 2048, ecUnder: 256) })
      else {
        return .passed
      }
      func violation(_ layer: Layer, by isWeak: (Int, Certificate) -> Bool) -> Violation? {
        guard let index = chain.path.indices.first(where: { isWeak($0, chain.path[$0]) }) else {
          return nil
        }
        let key = chain.path[index].keyDescription
        return Violation(
          summary: "unacceptable key: \(key)",
          message:
            "\(chain.describe(index)) has a \(key) key; it needs RSA of 2048 bits or EC of 256.",
          layer: layer, relaxation: layer == .ats ? .noForwardSecrecy : nil,
          confidence: layer == .tlsStack ? .reported : nil, step: .certificate)
      }
      let profile = trial.profile
      let isStrict = trial.policy.isStrict && trial.policy.requiresForwardSecrecy
      let found =
        violation(.tlsStack) { index, leaf in index == 0 && leaf.hasKey(rsaUnder: 0, ecUnder: 0) }
        ?? violation(.systemTrust) { _, certificate in
          if profile >= .ios13, !chain.isLoneLeaf {
            return certificate.hasKey(rsaUnder: 2048, ecUnder: 256)
          }
          return (.ios11 ... .ios12).contains(profile) && chain.isPublic
            && !certificate.isSelfSigned
            ? certificate.hasKey(rsaUnder: 2048, ecUnder: 224)
            : certificate.hasKey(rsaUnder: 1024, ecUnder: 160)
        }
        ?? violation(.ats) { index, certificate in
          isStrict && (profile >= .ios11 || index < 2)
            && certificate.hasKey(rsaUnder: 2048, ecUnder: 256)
        }
      return found.map(Outcome.failed) ?? .passed
    })
}

extension Certificate {
  /// Any other type of key counts too. Apple rounds sizes up to whole bytes, so RSA-2047 passes.
  fileprivate func hasKey(rsaUnder rsaBits: Int, ecUnder ecBits: Int) -> Bool {
    guard isReadable else { return false }
    let rounded = (bits + 7) / 8 * 8
    return key == .rsa ? rounded < rsaBits : key != .ec || rounded < ecBits
  }

  fileprivate var keyDescription: String {
    [.rsa, .ec, .dsa].contains(key) ? "\(bits)-bit \(key.rawValue.uppercased())" : key.rawValue
  }
}
