import Evidence
import Wire

extension Trial {
  /// What the verdict rests on that no Apple document or source states. A rule that is itself
  /// inferred says so in its own finding.
  package func inference(behind verdict: Verdict, givenAPI: Assumptions.API) -> String? {
    if policy.requiresNIAP, verdict == .fail {
      if settings === Judge.deviceManagement {
        return "That this is management traffic, which needs NIAP, is inferred from its process."
      }
      if let entry = policy.entry, entry.niap == nil {
        return "That an entry takes the app's NIAP setting is inferred."
      }
    }
    switch policy.basis {
    case .globalKey(let key) where app.api != givenAPI && key.key != settings.arbitraryLoads?.key:
      return "That \(key.key) covers this load is inferred from its process."
    case .localHost where profile >= .ios17 && isUniqueLocalAddress:
      return "That fc00::/7 is local is inferred."
    case .entry(let entry) where profile >= .ios12 && entry.certificateTransparency?.value == true:
      return "That NSRequiresCertificateTransparency stops counting after iOS 11 is inferred."
    default:
      guard profile == .ios11 || profile == .ios12,
        let suite = observation.negotiation.value?.cipher, [0xCCA8, 0xCCA9].contains(suite)
      else { return nil }
      return "That \(profile.name) accepts ChaCha20 is inferred."
    }
  }

  private var isUniqueLocalAddress: Bool {
    observation.host.address.map { $0.high >> 57 == 0xFC >> 1 } ?? false
  }
}
