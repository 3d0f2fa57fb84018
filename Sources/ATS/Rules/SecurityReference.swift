/// A test of OWASP's Mobile Application Security Testing Guide, or a CWE weakness.
package enum SecurityReference: String, Sendable {
  case cleartextSettings = "MASTG-TEST-0322"
  case weakTLSSettings = "MASTG-TEST-0342"
  case insecureTLSTraffic = "MASTG-TEST-0348"
  case missingPins = "MASTG-TEST-0385"

  case certificateValidation = "CWE-295"
  case cleartextTransmission = "CWE-319"
  case weakEncryption = "CWE-326"
}

extension Rule {
  /// What a security review files a failure under.
  package var references: [SecurityReference] {
    switch check {
    case .request: [.cleartextTransmission]
    case .handshake: [.insecureTLSTraffic, .weakEncryption]
    case .certificate: [.certificateValidation]
    }
  }
}
