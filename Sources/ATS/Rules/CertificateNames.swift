import Evidence
import Wire

extension Rule {
  package static let certificateHostname: Rule = Rule(
    id: "cert-hostname", title: "Certificate name", since: .ios9,
    demand: """
      No subject alternative name in the leaf matches the host. A wildcard stands for exactly one \
      first label. Before iOS 13 the common name counts when there is no DNS name.
      """,
    fix: "Reissue the certificate with the host among its subject alternative names.",
    relaxedBy: onlyCode,
    check: .certificate { trial, _, leaf in
      guard leaf.hasAlternativeName || trial.profile < .ios13 else { return .notApplicable }
      let host = trial.observation.host
      guard let name = host.name else { return .hidden(unknownHost) }
      let names =
        leaf.dnsNames.isEmpty && trial.profile < .ios13
        ? leaf.commonName.map { [$0] } ?? [] : leaf.dnsNames
      if let address = host.address {
        if leaf.addresses.contains(address) || leaf.dnsNames.isEmpty && names == [name] {
          return .passed
        }
      } else if names.contains(where: { matches(name, pattern: $0) }) {
        return .passed
      }
      // A name from DNS is only likely, so it cannot convict a certificate.
      guard host.source != .dns else { return .hidden(unknownHost) }
      let all = names + leaf.addresses.map(\.description)
      let listed =
        all.prefix(3).joined(separator: ", ") + (all.count > 3 ? " and \(all.count - 3) more" : "")
      var violation = Violation.ofSystemTrust(
        "certificate is for another name",
        "The certificate is for \(all.isEmpty ? "no name" : listed), not for \(name).")
      if host.source == .address {
        violation.message +=
          " The client sent no server name, so the address was taken for its host."
      }
      return .failed(violation)
    })

  package static let certificateSAN: Rule = Rule(
    id: "cert-san", title: "Subject alternative name", since: .ios13,
    demand: "The leaf has no DNS name or IP address as a subject alternative name.",
    fix: "Reissue the certificate with the host as a subject alternative name.",
    relaxedBy: onlyCode,
    check: .certificate { _, _, leaf in
      guard !leaf.hasAlternativeName else { return .passed }
      return .failed(
        .ofSystemTrust(
          "no subject alternative name",
          "The certificate has no subject alternative name, and its common name no longer counts."))
    })

  private static let unknownHost: Finding = Finding(
    .hidden, rule: "cert-hostname", summary: "host name not captured",
    message:
      "The ClientHello is not in the capture, so the name that the certificate must match is unknown.",
    remedy: "Start recording before the app connects.")

  private static func matches(_ host: String, pattern: String) -> Bool {
    if host == pattern, !pattern.hasPrefix("*") { return true }
    let dot = UInt8(ascii: ".")
    var name = host.utf8.last == dot ? host.utf8.dropLast() : host.utf8[...]
    var wanted = pattern.utf8[...]
    if pattern.hasPrefix("*.") {
      guard let firstDot = name.firstIndex(of: dot), firstDot != name.startIndex,
        wanted.dropFirst(2).dropLast().contains(dot)
      else { return false }
      (name, wanted) = (name[firstDot...], wanted.dropFirst())
    }
    return !wanted.contains(UInt8(ascii: "*"))
      && name.elementsEqual(wanted) { $0 == $1.asciiLowercased }
  }
}

extension Certificate {
  fileprivate var hasAlternativeName: Bool { !dnsNames.isEmpty || !addresses.isEmpty }
}
