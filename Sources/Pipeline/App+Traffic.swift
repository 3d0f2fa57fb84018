import ATS
import AppBundle
import Evidence
import PropertyList
import Wire

extension App {
  /// Those that could not be read included.
  package var plistPaths: [String] { components.map(\.path) + problems.compactMap(\.source) }

  /// The index of the program that a connection was made for, when the capture names one of them.
  package func componentIndex(of observation: Observation) -> Int? {
    guard let process = observation.owner?.beneficiary else { return nil }
    return components.firstIndex { $0.plist.executable.map(process.isNamed) == true }
  }

  /// The one that `--os` names or, for a nil one, all that the app can be installed on.
  package func profiles(choosing profile: Profile?) -> [Profile] {
    profile.map { [$0] } ?? main.plist.supportedProfiles
  }
}
