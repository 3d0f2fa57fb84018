import Evidence

/// The roots in Apple's trust store 2025072000, and those retired from earlier ones. The table
/// comes from apple-oss-distributions/security_certificates and holds no keys.
struct AppleRoots {
  enum Standing: Equatable {
    case current(Trust.Anchor)
    case retired
  }

  static let shared: AppleRoots = AppleRoots()

  private(set) var byFingerprint: [String: Standing] = [:]
  private(set) var byKeyID: [String: Standing] = [:]
  private(set) var byName: [String: Standing] = [:]

  private init() {
    for row in PackageResources.apple_roots_tsv.split(separator: 0x0A).dropFirst() {
      let fields = row.split(separator: 0x09, omittingEmptySubsequences: false).map {
        String(decoding: $0, as: UTF8.self)
      }
      guard fields.count == 4 else { continue }
      let standing = Trust.Anchor(rawValue: fields[1]).map(Standing.current) ?? .retired
      byFingerprint[fields[3]] = standing
      // A root that was reissued is listed twice, and its current form counts.
      if standing != .retired || byKeyID[fields[2]] == nil { byKeyID[fields[2]] = standing }
      if standing != .retired || byName[fields[0]] == nil { byName[fields[0]] = standing }
    }
    byKeyID[""] = nil
  }
}
