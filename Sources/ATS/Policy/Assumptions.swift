import PropertyList

/// What only the app's code or its build knows.
package struct Assumptions: Equatable, Sendable {
  package enum API: String, Sendable {
    case urlSession = "urlsession"
    case web, media
  }

  /// The app lowers `tlsMinimumSupportedProtocolVersion`, or was linked against an SDK before 26.
  package var allowsLegacyTLS: Bool = false
  /// The app accepts the certificate in a trust handler.
  package var overridesTrust: Bool = false
  package var api: API = .urlSession
  /// Linked against an SDK from before ATS, which therefore never applies.
  package var predatesATS: Bool = false

  package static let names: [String] = ["legacy-tls", "trust-override", "web", "media"]

  package init() {}

  /// The `--assume` words that are in force.
  package var names: [String] {
    zip(Self.names, [allowsLegacyTLS, overridesTrust, api == .web, api == .media]).filter(\.1).map(
      \.0)
  }

  /// Returns false for a word that is not in `Assumptions.names`.
  package mutating func assume(_ name: String) -> Bool {
    switch name {
    case "legacy-tls": allowsLegacyTLS = true
    case "trust-override": overridesTrust = true
    case "web": api = .web
    case "media": api = .media
    default: return false
    }
    return true
  }

  package mutating func learn(from plist: InfoPlist) {
    guard let sdk = plist.sdkGeneration else { return }
    if sdk < Profile.ios26.rawValue { allowsLegacyTLS = true }
    predatesATS = sdk < Profile.ios9.rawValue
  }
}

extension InfoPlist {
  private var sdkPlatform: String? { sdkName.map { String($0.prefix(while: \.isLetter)) } }

  /// The iOS number of the SDK that the app was linked against.
  package var sdkGeneration: Int? {
    guard let sdkName, let sdkPlatform else { return nil }
    return Profile.generation(platform: sdkPlatform, version: sdkName.dropFirst(sdkPlatform.count))
  }

  /// The profiles that the app can be installed on.
  package var supportedProfiles: [Profile] {
    let platform = root["MinimumOSVersion"] == nil ? "macos" : sdkPlatform ?? "ios"
    let oldest = minimumOS.flatMap { Profile.generation(platform: platform, version: $0[...]) } ?? 0
    return Profile.allCases.filter { $0.rawValue >= oldest || $0 == .newest }
  }
}
