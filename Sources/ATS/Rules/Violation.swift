import Evidence

/// How a connection breaks a rule.
package struct Violation: Sendable {
  package var summary: String
  package var message: String
  package var layer: Layer
  package var osStatus: Int?
  /// The change to the host's entry that would lift it.
  package var relaxation: Relaxation?
  /// Replaces the rule's general fix.
  package var fix: String?
  package var confidence: Confidence?
  /// The server's message that shows it.
  package var step: Step.Kind = .serverHello
  /// The plist line that makes the demand, if one does.
  package var line: Int?

  package static func ofSystemTrust(_ summary: String, _ message: String) -> Violation {
    Violation(summary: summary, message: message, layer: .systemTrust, step: .certificate)
  }
}

package enum Relaxation: Hashable, Sendable {
  case insecureHTTP
  case minimumVersion(ProtocolVersion)
  case noForwardSecrecy
  /// Insecure loads and no forward secrecy together; before iOS 18, only turning ATS off.
  case legacySuites
  case noNIAP

  package var key: Key {
    switch self {
    case .insecureHTTP, .legacySuites: .allowsInsecureHTTPLoads
    case .minimumVersion: .minimumTLSVersion
    case .noForwardSecrecy: .requiresForwardSecrecy
    case .noNIAP: .exceptionRequiresNIAP
    }
  }
}
