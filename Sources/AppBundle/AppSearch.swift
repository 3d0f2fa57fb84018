import Platform
import PropertyList
import Text
import Wire

/// Finds what `App.load` can read under a folder.
enum AppSearch {
  private static let dependencyFolders: Set<String> = ["node_modules", "Pods", "Carthage"]
  /// Folders with an Info.plist that is no program's.
  private static let resourceSuffixes: [String] = [
    ".framework", ".xcframework", ".bundle", ".dsym", ".xcresult", ".xctest", ".storyboardc",
    ".docc", ".docset",
  ]

  static func paths(in folder: String) throws(InputError) -> [String] {
    let found = try FolderSearch.paths(in: folder) { path, kind in
      let name = Files.lastComponent(path)
      switch kind {
      case .file where isApp(file: name, at: path): return .take
      case .folder where !isSkipped(folder: name):
        return BundleFolder.isBundle(path) ? .take : .enter
      default: return .skip
      }
    }
    try FolderSearch.check(found.count, against: BundleLimits.searchResultCount, "app", in: folder)
    return found.sorted()
  }

  private static func isSkipped(folder name: String) -> Bool {
    name == "__MACOSX" || dependencyFolders.contains(name)
      || resourceSuffixes.contains(where: name.hasExtension)
  }

  private static func isApp(file name: String, at path: String) -> Bool {
    if name == "app.json" || name == "app.config.json" { return isExpo(path) }
    // Firebase's configuration only borrows the name.
    if name.hasPrefix("GoogleService-") { return false }
    return name.hasExtension(".ipa") || name.hasSuffix("Info.plist")
      || name.hasExtension(".plist") && (name.hasPrefix("Info-") || isInfoPlist(path))
  }

  /// An Info.plist under another name, as in a collection. A broken one counts, to be reported.
  private static func isInfoPlist(_ path: String) -> Bool {
    guard let file = try? SmallFile(propertyList: path) else { return false }
    // Without its zeros, text in a refused encoding still shows the keys.
    let withoutZeros = file.bytes.filter { $0 != 0 }
    let bytes = (try? file.propertyList()) ?? withoutZeros
    let keys = [InfoPlist.transportSecurityKey, "CFBundleExecutable"]
    guard let plist = try? InfoPlist(bytes: bytes) else {
      return keys.contains(where: String(decodingFile: bytes).includes)
    }
    return keys.contains { plist.root[$0] != nil }
  }

  /// Other tools have an `app.json` too. A broken one that mentions Expo counts, to be reported.
  private static func isExpo(_ path: String) -> Bool {
    guard let bytes = try? SmallFile(propertyList: path).propertyList() else {
      return true
    }
    return (try? InfoPlist(bytes: bytes))?.isExpo
      ?? String(decodingFile: bytes).includes("\"expo\"")
  }
}
