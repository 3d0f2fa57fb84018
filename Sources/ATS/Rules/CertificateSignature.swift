import Evidence

extension Rule {
  package static let certificateSignature: Rule = Rule(
    id: "cert-signature", title: "Certificate signature", since: .ios9,
    demand: """
      A certificate is signed with less than SHA-256, or with RSA-PSS or EdDSA. A root's own \
      signature is never checked.
      """,
    fix: "Reissue the certificate with a SHA-256 signature.",
    relaxedBy: """
      ATS's check: NSExceptionAllowsInsecureHTTPLoads = YES, which from iOS 13 helps only SHA-224 \
      or a trusted self-signed leaf. The system's check: only app code.
      """,
    check: .certificate { trial, chain, _ in
      let suspects = chain.path.indices.filter {
        let signature = chain.path[$0].signature
        return signature != .sha256 && signature != .sha384 && signature != .sha512
          && chain.path[$0].isReadable
      }
      guard !suspects.isEmpty else { return .passed }
      let issued = suspects.filter { !chain.path[$0].isSelfSigned }
      let rejectsSHA1 = trial.profile >= .ios13 || trial.profile >= .ios11 && chain.isPublic
      let refusedBySystem: [SignatureKind] =
        [.md2, .md4, .md5, .rsaPSS, .ed25519, .ed448] + (rejectsSHA1 ? [.sha1] : [])
      if let index = issued.first(where: { refusedBySystem.contains(chain.path[$0].signature) }) {
        return .failed(violation(at: index, in: chain, layer: .systemTrust))
      }
      let checkedByATS = suspects.filter {
        $0 == 0 || trial.profile >= .ios11 && issued.contains($0)
      }
      let weakHashes: [SignatureKind] = [.md2, .md4, .md5, .sha1, .sha224]
      if trial.policy.isStrict,
        let index = checkedByATS.first(where: { weakHashes.contains(chain.path[$0].signature) })
      {
        return .failed(violation(at: index, in: chain, layer: .ats))
      }
      guard issued.contains(where: { chain.path[$0].signature == .unknown }) else {
        return .passed
      }
      return .hidden(
        Finding(
          .hidden, rule: "cert-signature", summary: "unknown signature scheme",
          message: "A certificate is signed with a scheme that atscap does not know.",
          remedy: "Export the chain with atscap show --pem and inspect it."))
    })

  private static func violation(at index: Int, in chain: Chain, layer: Layer) -> Violation {
    let signature = chain.path[index].signature.rawValue
    let name = signature.hasPrefix("sha") ? "SHA-" + signature.dropFirst(3) : signature.uppercased()
    let isHash = signature.hasPrefix("sha") || signature.hasPrefix("md")
    return Violation(
      summary: "certificate signed with \(name)",
      message: "\(chain.describe(index)) is signed with \(name).",
      layer: layer, relaxation: layer == .ats ? .insecureHTTP : nil,
      confidence: isHash ? nil : .inferred,
      step: .certificate)
  }
}
