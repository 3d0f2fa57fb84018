import Evidence

/// How one side ended a handshake before it finished.
package struct Ending: Equatable, Reason {
  package var sender: Role
  /// Nil when the capture shows no message for it.
  package var step: Step.Kind?
  package var alert: Alert?

  init(of observation: Observation) {
    sender = observation.outcome == .serverRefused ? .server : .client
    let endings: [Step.Kind] = [.fatalAlert, .notTLS, .encryptedAlert, .reset, .close]
    let found = endings.lazy.compactMap { [sender] in observation.firstStep($0, from: sender) }
      .first
    step = found?.kind
    alert = found?.alert
  }

  /// What an app would likely see, when the server ended it.
  var osStatus: Int? {
    guard sender == .server else { return nil }
    return switch (step, alert) {
    case (.fatalAlert, let alert?): ErrorCode.osStatus(forServerAlert: alert)
    case (.notTLS, _): ErrorCode.notTLS
    case (.encryptedAlert, _): ErrorCode.fatalAlert
    case (.reset, _): ErrorCode.closedByReset
    case (_, .closeNotify): ErrorCode.closedGracefully
    default: ErrorCode.closedWithoutNotice
    }
  }

  package var words: Words {
    let manner =
      switch (step, alert) {
      case (.fatalAlert, let alert?): "with \(alert)"
      case (.notTLS, _): "by answering in another protocol"
      case (.encryptedAlert, _): "with an encrypted alert"
      case (.reset, _): "with a reset"
      default: "by closing the connection"
      }
    let isServer = sender == .server
    let code: Wording? = osStatus.map {
      "An app would likely see \($0) (\(ErrorCode.named($0)?.name ?? "unknown"))."
    }
    return Words(
      isServer ? "refused by the server" : "ended by the client",
      Wording(
        joining: "The \(isServer ? "server refused" : "client ended") the handshake \(manner).",
        code),
      remedy: step == .notTLS
        ? "Check the URL's scheme and port."
        : "Ask the server what it accepts with \(.probeCommand()).")
  }
}

extension Finding {
  mutating func show(_ ending: Ending) {
    shownBy = ending.step ?? shownBy
    sender = ending.step == nil ? .server : ending.sender
    osStatus = ending.osStatus
    errorCode = osStatus.map { _ in ErrorCode.secureConnectionFailed }
  }
}
