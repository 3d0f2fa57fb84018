import ATS

/// The lines of a web server's configuration that satisfy a rule.
package struct ServerFix: Equatable, Sendable {
  package let nginx: String
  package let apache: String

  /// Nil where the fix is a new certificate or a newer TLS library.
  package init?(rule id: String) {
    switch id {
    case Rule.cleartextHTTP.id: (nginx, apache) = ("listen 443 ssl;", "SSLEngine on")
    case Rule.tlsVersion.id, Rule.extendedMasterSecret.id, Rule.handshakeSignature.id:
      (nginx, apache) = ("ssl_protocols TLSv1.2 TLSv1.3;", "SSLProtocol -all +TLSv1.2 +TLSv1.3")
    case Rule.forwardSecrecy.id, Rule.cipherSuite.id:
      (nginx, apache) = (
        "ssl_ciphers ECDHE+AESGCM:ECDHE+CHACHA20;", "SSLCipherSuite ECDHE+AESGCM:ECDHE+CHACHA20"
      )
    default: return nil
    }
  }
}
