import Evidence
import Text
import Wire

extension Chain {
  /// `path` and `trust` are the judge's choice. The rest is what another OS would choose from.
  func writeMembers(
    to json: inout JSONWriter, afterCertificate: (borrowing JSONWriter) -> Void = { _ in }
  ) {
    json.objects("certificates", sent) { json, certificate in
      certificate.writeMembers(to: &json)
      afterCertificate(json)
    }
    json.member("added_certificates", ifAny: added)
    writeCourse(of: chosen, to: &json)
    if paths.count > 1 || paths[0].root != nil || paths[0].flaw != nil {
      json.objects("paths", paths) { json, path in
        writeCourse(of: path, to: &json)
        json.member("flaw", word: path.flaw?.kind.rawValue)
        json.member("flaw_at", path.flaw?.index)
        json.member("root", path.root)
      }
    }
    // Left out, they would be counted from `scts` and `external_scts`, which a staple may swell.
    if timestamps?.isEmpty == false || staple != nil { json.member("timestamps", timestamps) }
    json.member("staple", word: staple?.status.rawValue)
    json.member("revoked_at", staple?.revokedAt)
  }

  private func writeCourse(of path: CertificatePath, to json: inout JSONWriter) {
    json.member("path", indices(of: path))
    json.member("trust", word: path.trust.words.state)
    json.member("trust_reason", word: path.trust.words.reason)
  }
}

extension ListedRoot: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    json.member("name", name)
    json.member("ios", generations)
    json.member("apple", flag: isApples)
    json.member("issued_until", issuedUntil)
  }
}

extension SignedTimestamp: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    json.member("source", word: source.rawValue)
    guard !logID.isEmpty else { return }
    json.member("log", logID)
    json.member("time", time)
    json.member("signature", word: signature.rawValue)
    json.member("log_state", word: log?.state.rawValue)
    json.member("log_state_since", log?.since)
    json.member("outside_shard", flag: isOutsideShard)
    json.member("newer_than_list", flag: isNewerThanList)
  }
}
