import Evidence

extension Rule {
  package static let extendedMasterSecret: Rule = Rule(
    id: "extended-master-secret", title: "Extended master secret", since: .ios26,
    demand:
      "The NIAP package is required, and TLS 1.2 was negotiated without the extended master secret.",
    fix: "Enable TLS 1.3 or the extended master secret (RFC 7627) on the server.",
    relaxedBy: withoutNIAP,
    check: .handshake { trial, negotiation in
      guard trial.policy.requiresNIAP, negotiation.version == .tls12 else { return .notApplicable }
      guard !negotiation.hasExtendedMasterSecret else { return .passed }
      guard !trial.observation.lacksEMSOffer else {
        return .hidden(
          Finding(
            .hidden, rule: "extended-master-secret", summary: "extended master secret not offered",
            message: "The client did not offer the extended master secret, as Apple's would have.",
            remedy: "Ask the server with atscap probe."))
      }
      return .failed(
        Violation(
          summary: "no extended master secret",
          message:
            "TLS 1.2 was negotiated without the extended master secret, which NIAP requires.",
          layer: .ats, relaxation: .noNIAP, line: trial.niapLine))
    })

  package static let handshakeSignature: Rule = Rule(
    id: "handshake-signature", title: "Handshake signature", since: .ios26,
    demand: "The NIAP package is required, and the key exchange of TLS 1.2 is signed with SHA-1.",
    fix: "Have the server sign its key exchange with SHA-256 or better.", relaxedBy: withoutNIAP,
    check: .handshake { trial, negotiation in
      guard trial.policy.requiresNIAP else { return .notApplicable }
      if negotiation.version == .tls12,
        negotiation.signatureScheme == 0x0201 || negotiation.signatureScheme == 0x0203
      {
        return .failed(
          Violation(
            summary: "key exchange signed with SHA-1",
            message: "The server signed its key exchange with SHA-1, which NIAP forbids.",
            layer: .ats,
            osStatus: -9824, relaxation: .noNIAP, step: .serverKeyExchange, line: trial.niapLine))
      }
      let leaf = trial.observation.chain.value?.path.first
      guard negotiation.signatureScheme == 0x0603 || leaf?.key == .ec && leaf?.bits == 521 else {
        return .passed
      }
      return .noted(
        "Apple's current hellos reportedly do not offer ECDSA with SHA-512, which this server's key or signature needs."
      )
    })

  private static let withoutNIAP: String =
    "NSExceptionRequiresNIAPTLSPackageVersion = none in the host's entry."
}

extension Trial {
  package var niapLine: Int? { (policy.entry?.niap ?? settings.niap)?.line }
}
