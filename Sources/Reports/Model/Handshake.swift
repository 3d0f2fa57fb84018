import Evidence
import Text
import Wire

// The facts of a handshake as every format gives them.

extension Observation {
  /// `api.example.com:443`
  package var authority: String { Host.authority(hostLabel, port: port) }

  /// Negative where the capture's clock went back.
  func microseconds(until step: Step) -> Int {
    step.moment.time.microseconds - opened.time.microseconds
  }
}

extension Step {
  /// `ClientHello`, or `Alert 40, handshake_failure`.
  var label: String {
    kind.rawValue + (alert.map { $0.description.dropFirst("alert".count) } ?? "")
  }
}

extension Negotiation {
  /// What a connection's JSON and a probe's both begin with.
  func writeChoices(to json: inout JSONWriter) {
    json.member("version", word: version.description)
    json.member("cipher", word: cipher?.rawValue.codePoint)
    json.member("cipher_name", word: cipher?.name)
    json.member("group", group.map { Int($0.rawValue) })
  }
}

extension Chain {
  /// A path, as positions among the certificates that were sent, followed by those that were added.
  func indices(of path: CertificatePath) -> [Int] {
    let added = added
    return path.certificates.compactMap { link in
      sent.index(ofHash: link.sha256) ?? added.index(ofHash: link.sha256).map { sent.count + $0 }
    }
  }

  /// Those worth showing: all that were sent, followed by the rest of the chosen path.
  var shownCertificates: [Certificate] {
    sent + path.filter { link in !sent.contains { $0.sha256 == link.sha256 } }
  }
}

extension TrustStatus {
  var words: (state: String, reason: String) {
    switch self {
    case .trusted(let anchor): ("trusted", anchor.rawValue)
    case .untrusted(let fault): ("untrusted", fault.rawValue)
    case .unknown(let doubt): ("unknown", doubt.rawValue)
    }
  }
}

extension Certificate {
  var names: [String] { self.dnsNames + self.addresses.map(\.description) }
  var validity: String { "\(self.notBefore.date) to \(self.notAfter.date)" }
  var keyAndSize: String { "\(self.key), \(self.bits) bits" }
}
