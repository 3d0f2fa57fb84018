import ATS
import AppBundle
import Cryptography
import Dissectors
import PropertyList
import Wire

extension PolicySummary {
  init(_ judge: Judge, of app: App?, coversAllProfiles: Bool) {
    self.init(profile: judge.profile, plist: app?.path, assumptions: judge.app.names)
    self.coversAllProfiles = coversAllProfiles
    guard let app else { return }
    // Paths, line numbers and the other keys differ between machines without changing a verdict.
    let settings =
      app.components.map { $0.plist.transportSecurity?.prettyJSON ?? "" }
      + (judge.app.predatesATS ? ["predates ATS"] : [])
    settingsHash = SystemCrypto().digest(.sha256, Array(settings.joined(separator: "\n").utf8)).hex
    guard app.isBundle || app.main.use != nil else { return }
    programs = app.components.map { Program(plist: $0.path, executable: $0.plist.executable) }
  }
}
