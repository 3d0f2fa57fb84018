import Evidence

extension Rule {
  package static let handshakeSignature: Rule = Rule(
    id: "handshake-signature", title: "Handshake signature", since: .ios26,
    demand: "The NIAP package is required, and the key exchange of TLS 1.2 is signed with SHA-1.",
    fix: "Have the server sign its key exchange with SHA-256 or better.",
    configuration: .modernVersions, relaxedBy: withoutNIAP,
    keys: [.requiresNIAP, .exceptionRequiresNIAP],
    check: .handshake { context, negotiation in
      guard context.policy.requiresNIAP else { return .notApplicable }
      let scheme = negotiation.signatureScheme
      if negotiation.version == .tls12, scheme == .rsaPKCS1SHA1 || scheme == .ecdsaSHA1 {
        return .failed(
          Violation(
            reason: Fault.sha1, layer: .ats, osStatus: ErrorCode.handshakeFailure,
            relaxation: .noNIAP, step: .serverKeyExchange, line: context.niapLine))
      }
      let hasP521Key = context.facts.chain.value?.path.first?.hasP521Key == true
      return scheme == .ecdsaSHA512 || hasP521Key ? .noted(Fault.needsSHA512) : .passed
    })
}

private enum Fault: Reason {
  case sha1, needsSHA512

  var words: Words {
    switch self {
    case .sha1:
      Words(
        "key exchange signed with SHA-1",
        "The server signed its key exchange with SHA-1, which NIAP forbids.")
    case .needsSHA512:
      Words(
        Rule.handshakeSignature.title,
        "Apple's current hellos reportedly do not offer ECDSA with SHA-512, which this server's key or signature needs."
      )
    }
  }
}
