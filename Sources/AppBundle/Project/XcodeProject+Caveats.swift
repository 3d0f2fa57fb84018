import PropertyList
import Text

/// What in a project bears on the ATS settings, or seems to, beside the Info.plist.
extension XcodeProject {
  func caveats(of target: XcodeProject.Target, settings: BuildSettings, restingOn rank: Int)
    -> [Caveat]
  {
    let prefix = "INFOPLIST_KEY_"
    let ignored = settings.assignments.keys.filter { $0.hasPrefix(prefix) }.sorted()
      .filter { name in
        let key = String(name.dropFirst(prefix.count))
        return key.hasPrefix(InfoPlist.transportSecurityKey)
          || InfoPlist.isTransportSecurityKey(key)
      }
      .compactMap { settings.assignment(of: $0) }
      .map { Caveat(.ignoredSetting($0.name), in: $0.file, line: $0.line) }
    let missing = settings.gaps.map {
      Caveat(
        .missingConfiguration(path: $0.path, decides: $0.rank > rank), in: $0.file, line: $0.line)
    }
    let scripts = objects("buildPhases", of: target.node).compactMap { phase -> Caveat? in
      guard let script = phase["shellScript"] else { return nil }
      let lines = script.elements?.compactMap(\.string) ?? [script.string ?? ""]
      guard lines.contains(where: { $0.includes(InfoPlist.transportSecurityKey) }) else {
        return nil
      }
      return Caveat(
        .script(name: phase["name"]?.string ?? "Run Script"), in: file, line: script.line)
    }
    return ignored + missing + scripts
  }

  static func macros(in plist: InfoPlist, at path: String) -> [Caveat] {
    (plist.transportSecurity?["NSExceptionDomains"]?.members ?? [])
      .filter { $0.key.contains(where: \.isUppercase) && !$0.key.contains(where: ".$".contains) }
      .map { Caveat(.macro($0.key), in: path, line: $0.line) }
  }
}
