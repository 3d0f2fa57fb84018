import Evidence

/// Says why a fact is missing, and how to find it out.
package enum HiddenEvidence {
  package static let emptyTunnel: Finding = Finding(
    .hidden, rule: "tls-version", summary: "empty proxy tunnel",
    message: "The client asked a proxy for a tunnel, but the capture shows no handshake in it.",
    remedy: "Record without the proxy, or add --probe.")

  package static func certificate(_ obstacle: Obstacle, in observation: Observation) -> Finding {
    switch obstacle {
    case .encrypted: return encrypted
    case .resumed where observation.negotiation.value?.version == .tls13: return resumedEncrypted
    case .refused: return refusal(in: observation, rule: "cert-trust")
    default:
      let (summary, cause, remedy) = words(for: obstacle)
      return Finding(
        .hidden, rule: "cert-trust", summary: summary,
        message: "The certificate was not seen: \(cause).", remedy: remedy)
    }
  }

  package static func serverHello(in observation: Observation) -> Finding {
    let obstacle = observation.negotiation.obstacle ?? .unanswered
    if obstacle == .refused { return refusal(in: observation, rule: "tls-version") }
    let (summary, cause, remedy) = words(for: obstacle)
    return Finding(
      .hidden, rule: "tls-version", summary: summary,
      message: "The server's hello was not seen: \(cause).", remedy: remedy)
  }

  fileprivate static let encryptedSummary: String = "certificate encrypted"

  private static let encrypted: Finding = Finding(
    .hidden, rule: "cert-trust", summary: encryptedSummary,
    message: "TLS 1.3 encrypts the certificate.", remedy: "Add --probe to check it, or --keylog.")

  private static let resumedEncrypted: Finding = Finding(
    .hidden, rule: "cert-trust", summary: encryptedSummary,
    message:
      "The session was resumed from a TLS 1.3 handshake whose certificate was encrypted or not captured.",
    remedy: "Add --probe to check it.")

  private static func words(for obstacle: Obstacle) -> (
    summary: String, cause: String, remedy: String
  ) {
    switch obstacle {
    case .encrypted, .secretsMissing:
      (
        encryptedSummary, "the key log has no secret for this connection",
        "Add --probe to check it."
      )
    case .secretsWrong:
      (
        "wrong secret in the key log",
        "the key log's secret for this connection does not decrypt it",
        "Check that the key log belongs to this recording, or add --probe."
      )
    case .resumed:
      (
        "resumed session",
        "the session was resumed, and the capture shows no certificate from an earlier one",
        "Add --probe, or record from the app's first launch."
      )
    case .unanswered, .refused:
      (
        "no answer captured",
        "the server did not answer, or only the client's packets were recorded",
        "Add --probe, or record both directions."
      )
    case .captureEnded:
      (
        "handshake not finished", "the capture ends, or the connection stalls, before it",
        "Add --probe, or record for longer."
      )
    case .packetsMissing:
      (
        "packets missing", "packets of the handshake are missing from the capture",
        "Add --probe, or record again with a larger buffer (tcpdump -B)."
      )
    case .snapshotLength:
      (
        "cut by the snapshot length", "the snapshot length cut its packets",
        "Record again with tcpdump -s 0, or add --probe."
      )
    case .malformed:
      (
        "malformed handshake", "the server's handshake is malformed",
        "Look at it with atscap show, or add --probe."
      )
    case .limitReached:
      (
        "limit reached", "the handshake exceeded one of atscap's limits",
        "Select less traffic with --filter, or add --probe."
      )
    case .noCertificate:
      (
        "no certificate sent", "the server sent none",
        "Add --probe to see what it sends to Apple's client."
      )
    }
  }

  /// Explains a handshake that one side ended, with the code that an app would have seen.
  package static func refusal(in observation: Observation, rule: String) -> Finding {
    let isServer = observation.outcome == .serverRefused
    let endings: [Step.Kind] = [.fatalAlert, .notTLS, .encryptedAlert, .reset, .close]
    let step = endings.lazy.compactMap {
      observation.firstStep($0, from: isServer ? .server : .client)
    }.first
    let (manner, status): (String, Int?) =
      switch (step?.kind, step?.alert) {
      case (.fatalAlert, let alert?): ("with \(alert)", ErrorCode.osStatus(forServerAlert: alert))
      case (.notTLS, _): ("by answering in another protocol", -9800)
      case (.encryptedAlert, _): ("with an encrypted alert", -9802)
      case (.reset, _): ("with a reset", -9806)
      case (_, .closeNotify): ("by closing the connection", -9805)
      default: ("by closing the connection", -9816)
      }
    var finding = Finding(
      .hidden, rule: rule, summary: isServer ? "refused by the server" : "ended by the client",
      message: "The \(isServer ? "server refused" : "client ended") the handshake \(manner).",
      remedy: step?.kind == .notTLS
        ? "Check the URL's scheme and port." : "Ask the server what it accepts with atscap probe.")
    finding.frame = step?.moment.frame
    if isServer, let status {
      (finding.errorCode, finding.osStatus) = (-1200, status)
      finding.message +=
        " An app would likely see \(status) (\(ErrorCode.named(status)?.name ?? "unknown"))."
    }
    return finding
  }
}

extension Finding {
  /// Whether it says only that TLS 1.3 hid the certificate, which is no cause for alarm.
  package var isEncryptedCertificate: Bool { summary == HiddenEvidence.encryptedSummary }
}
