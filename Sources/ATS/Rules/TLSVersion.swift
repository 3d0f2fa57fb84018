import Evidence

extension Rule {
  package static let tlsVersion: Rule = Rule(
    id: "tls-version", title: "TLS version", since: .ios9,
    demand: "The negotiated version is below the minimum, which is TLS 1.2 by default.",
    fix: "Enable TLS 1.2 or later on the server.",
    relaxedBy: """
      NSExceptionMinimumTLSVersion in the host's entry. From iOS 26 the app must reportedly also \
      lower tlsMinimumSupportedProtocolVersion in code. Nothing admits SSL 2 or SSL 3.
      """,
    check: .handshake { trial, negotiation in
      let version = negotiation.version
      let minimum = trial.policy.effectiveMinimumVersion(on: trial.profile, assuming: trial.app)
      guard version < minimum else { return .passed }
      var violation = Violation(
        summary: "\(version.name) is too old",
        message: "The server chose \(version.name), below the minimum of \(minimum.name).",
        layer: .ats,
        osStatus: trial.profile <= .ios10 ? -9801 : -9836, relaxation: .minimumVersion(version))
      if version < .tls10 {
        (violation.layer, violation.relaxation) = (.tlsStack, nil)
      } else if version >= trial.policy.minimumVersion {
        (violation.layer, violation.relaxation, violation.confidence) = (.tlsStack, nil, .reported)
        violation.message += " From iOS 26 the plist alone does not lower that minimum."
        violation.fix =
          "Enable TLS 1.2 or later on the server, or lower tlsMinimumSupportedProtocolVersion in the app's code (--assume legacy-tls)."
      } else if minimum == .tls13 {
        violation.fix = "Enable TLS 1.3 on the server."
        violation.line = trial.policy.entry?.minimumVersion?.line
      }
      return .failed(violation)
    })
}
