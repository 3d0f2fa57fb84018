import Evidence

/// A handshake that failed in the recording, whatever its verdict: who ended it, and the likely
/// cause. It says what happened, so it is no finding of a rule.
package struct FailedHandshake: Reason {
  /// The raw values are those of the JSON report.
  package enum Cause: String, CaseIterable, Sendable {
    case clientCertificate = "client-certificate"
    case unknownName = "unknown-name"
    case noSharedVersion = "no-shared-version"
    case noSharedSuite = "no-shared-suite"
    case noSharedProtocol = "no-shared-protocol"
    case notTLS = "not-tls"
    case hungUp = "hung-up"
    case certificateRejected = "certificate-rejected"
    /// The device rejected a certificate that passes every rule.
    case pinning
    case choiceRejected = "choice-rejected"
    case unknown
  }

  package let failure: HandshakeFailure
  package let cause: Cause
  private let isDevice: Bool
  private let wasATSOff: Bool
  private let certificate: CertificateStanding

  private enum CertificateStanding {
    case hidden, inDoubt, faulty, sound
  }

  package init?(_ observation: Observation, judged judgement: Judgement) {
    guard let failure = observation.failure else { return nil }
    self.failure = failure
    isDevice =
      observation.device != nil || observation.clientStack == .apple
      || observation.clientStack == .appleATS
    wasATSOff = observation.hello.showsATSOff
    certificate =
      if judgement.rules(.fail).contains(where: \.concernsCertificate) {
        .faulty
      } else if observation.chain.value == nil {
        .hidden
      } else {
        judgement.rules(.hidden).contains(where: \.concernsCertificate) ? .inDoubt : .sound
      }
    let hasServerHello = observation.negotiation.value != nil
    if failure.sender == .server {
      cause = Self.cause(ofRefusal: failure, hasServerHello: hasServerHello)
    } else if observation.device == .rejected {
      cause = certificate == .sound ? .pinning : .certificateRejected
    } else if let alert = failure.alert, !alert.blamesCertificate {
      let isChoice = alert.meansNothingShared || alert == .illegalParameter
      cause = hasServerHello && isChoice ? .choiceRejected : .unknown
    } else {
      cause = .certificateRejected
    }
  }

  private static func cause(ofRefusal failure: HandshakeFailure, hasServerHello: Bool) -> Cause {
    switch failure.means {
    case .notTLS: .notTLS
    case .alert(.unrecognizedName): .unknownName
    case .alert(.protocolVersion): .noSharedVersion
    case .alert(.noApplicationProtocol): .noSharedProtocol
    case .alert(let alert) where alert == .certificateRequired || alert.blamesCertificate:
      .clientCertificate
    case _ where failure.wasCertificateRequested: .clientCertificate
    case .alert(let alert): alert.meansNothingShared && !hasServerHello ? .noSharedSuite : .unknown
    case .close, .reset: .hungUp
    case .encryptedAlert, .logged: .unknown
    }
  }

  /// The `NSURLError` code that an app likely saw. Nil when another stack ended it by its own rules.
  package var errorCode: Int? {
    switch cause {
    case _ where failure.sender == .client && !isDevice || failure.means == .logged: nil
    case .clientCertificate:
      failure.alert?.blamesCertificate == true
        ? ErrorCode.clientCertificateRejected : ErrorCode.clientCertificateRequired
    case .pinning: ErrorCode.cancelled
    case .certificateRejected where wasATSOff: ErrorCode.certificateUntrusted
    default: ErrorCode.secureConnectionFailed
    }
  }

  /// The `OSStatus` beneath it.
  package var osStatus: Int? {
    guard failure.sender == .client else {
      let isUnknown = cause == .clientCertificate && failure.alert == nil
      return isUnknown ? nil : failure.means.osStatusFromServer
    }
    return switch cause {
    case _ where !isDevice || failure.means == .logged, .pinning: nil
    case .choiceRejected:
      failure.alert == .protocolVersion ? ErrorCode.protocolVersion : ErrorCode.negotiation
    default: wasATSOff ? ErrorCode.chainInvalid : ErrorCode.fatalAlert
    }
  }

  package var words: Words {
    let client = isDevice ? "device" : "client"
    let ender = failure.sender == .server ? "server" : client
    func words(_ summary: String, _ cause: Wording?, _ next: Wording) -> Words {
      Words(
        summary,
        Wording(joining: "The \(ender) ended the handshake \(failure.means.manner).", cause),
        remedy: next)
    }
    let askServer: Wording = "Ask the server what it accepts with \(.probeCommand())."
    return switch cause {
    case .clientCertificate:
      words(
        "the server wants a client certificate",
        "It had asked for a client certificate, and got none that it accepts.",
        "Answer the NSURLAuthenticationMethodClientCertificate challenge with an identity that the server trusts. No ATS key helps."
      )
    case .unknownName:
      words(
        "the server knows no such name", "It does not serve the name that was asked for.",
        "Check the host's name and its DNS record, or add the name to the server.")
    case .noSharedVersion:
      words(
        "the server shares no TLS version", "It speaks none of the versions that were offered.",
        askServer)
    case .noSharedSuite:
      words(
        "the server shares no cipher suite",
        "It gives no reason; the likeliest is that it has none of the offered suites.", askServer)
    case .noSharedProtocol:
      words(
        "the server shares no application protocol", "It speaks none that ALPN offered.",
        "Enable HTTP/1.1 or HTTP/2 on that port.")
    case .notTLS:
      words("the port does not speak TLS", nil, "Check the URL's scheme and port.")
    case .hungUp:
      words(
        "the server hung up",
        "It may share no suite with the client, or a firewall may have cut in.", askServer)
    case .pinning:
      words(
        "the device rejected its certificate",
        "That certificate passes every rule here, which points to pinning in the app.",
        "Compare the pins in the app's trust handler with those that \(.showCommand) prints, and check that the device has any private root."
      )
    case .certificateRejected:
      words("the \(client) rejected its certificate", rejection.cause, rejection.next)
    case .choiceRejected:
      words(
        "the \(client) refused the server's choice",
        "It does not accept the version, suite or curve that the server chose.", askServer)
    case .unknown: words("the \(ender) ended the handshake", nil, askServer)
    }
  }

  private var rejection: (cause: Wording, next: Wording) {
    switch certificate {
    case .hidden:
      (
        "The certificate is hidden, and so is the reason.",
        failure.means == .logged ? "Add \(.probe)." : "Add \(.probe), or read the device's log."
      )
    case .faulty: ("The certificate breaks a rule.", "Mend what would block this host.")
    case .inDoubt:
      ("The capture leaves the certificate in doubt.", "Look at it with \(.showCommand).")
    case .sound:
      (
        "The certificate passes every rule here, so that client lacks its root, or pins another key.",
        "Check that client's own roots and pins."
      )
    }
  }
}

extension HandshakeFailure.Means {
  var manner: String {
    switch self {
    case .alert(let alert): "with \(alert)"
    case .encryptedAlert: "with an encrypted alert"
    case .logged: "by its log's account"
    case .notTLS: "by answering in another protocol"
    case .reset: "with a reset"
    case .close: "by closing the connection"
    }
  }

  /// What an app would likely see when the server ends a handshake so.
  var osStatusFromServer: Int {
    switch self {
    case .alert(.closeNotify): ErrorCode.closedGracefully
    case .alert(let alert): ErrorCode.osStatus(forServerAlert: alert)
    case .encryptedAlert, .logged: ErrorCode.fatalAlert
    case .notTLS: ErrorCode.notTLS
    case .reset: ErrorCode.closedByReset
    case .close: ErrorCode.closedWithoutNotice
    }
  }
}

extension UnreachablePort: Reason {
  /// The `NSURLError` code that an app likely saw.
  package var errorCode: Int { cause == .refused ? ErrorCode.cannotConnect : ErrorCode.timedOut }

  package var words: Words {
    switch cause {
    case .refused:
      Words(
        "the connection was refused", "The server answered the TCP connection with a reset.",
        remedy: "Nothing listens on that port: check the URL and the server. It is not ATS's doing."
      )
    case .silent:
      Words(
        "no answer on that port", "The TCP connection went unanswered three times.",
        remedy: "Check the address, the route and any firewall. It is not ATS's doing.")
    }
  }
}
