import Platform
import PropertyList
import Text
import Wire

/// Finds what `App.load` can read under a folder.
struct AppSearch {
  private struct FolderIdentity: Hashable {
    var device: dev_t
    var inode: ino_t
  }

  private static let dependencyFolders: Set<String> = ["node_modules", "Pods", "Carthage"]
  /// Folders with an Info.plist that is no program's.
  private static let resourceSuffixes: [String] = [
    ".framework", ".xcframework", ".bundle", ".dsym", ".xcresult", ".xctest", ".storyboardc",
    ".docc", ".docset",
  ]

  private let top: String
  private let entryLimit: Int
  private var found: [String] = []
  private var visited: Set<FolderIdentity> = []
  private var entryCount: Int = 0

  /// Passing a limit is an error, since a shortened list would pass for a whole survey.
  static func paths(in folder: String, entryLimit: Int = BundleLimits.searchEntryCount)
    throws(InputError) -> [String]
  {
    var search = AppSearch(top: folder, entryLimit: entryLimit)
    _ = search.isFirstVisit(to: folder)
    try search.visit(try Files.names(in: folder), in: folder, depth: 0)
    return search.found.sorted()
  }

  private mutating func visit(_ names: [String], in folder: String, depth: Int) throws(InputError) {
    entryCount += names.count
    try check(entryCount, against: entryLimit, "file")
    try check(depth, against: BundleLimits.searchDepth, "folder level")
    for name in names {
      let path = Files.join(folder, name)
      switch Files.kind(of: path) {
      case .file where Self.isApp(file: name, at: path): found.append(path)
      case .folder where !Self.isSkipped(folder: name):
        guard isFirstVisit(to: path) else { continue }
        if !BundleFolder.isBundle(path), let children = try? Files.names(in: path) {
          try visit(children, in: path, depth: depth + 1)
        } else {
          // An unreadable folder is listed too, so that loading it reports the cause.
          found.append(path)
        }
      default: continue
      }
      try check(found.count, against: BundleLimits.searchResultCount, "app")
    }
  }

  private func check(_ count: Int, against limit: Int, _ noun: String) throws(InputError) {
    guard count > limit else { return }
    throw InputError(
      "holds more than the limit of \(counted(limit, noun)); give a smaller folder", in: top)
  }

  private mutating func isFirstVisit(to folder: String) -> Bool {
    var status = stat()
    return stat(folder, &status) == 0
      && visited.insert(FolderIdentity(device: status.st_dev, inode: status.st_ino)).inserted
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
    guard let bytes = try? Files.contents(of: path, limit: Limits.propertyList.byteCount) else {
      return false
    }
    let keys = [InfoPlist.transportSecurityKey, "CFBundleExecutable"]
    guard let plist = try? InfoPlist(bytes: bytes) else {
      return keys.contains(where: String(decodingFile: bytes).includes)
    }
    return keys.contains { plist.root[$0] != nil }
  }

  /// Other tools have an `app.json` too. A broken one that mentions Expo counts, to be reported.
  private static func isExpo(_ path: String) -> Bool {
    guard let bytes = try? Files.contents(of: path, limit: Limits.propertyList.byteCount) else {
      return true
    }
    return (try? InfoPlist(bytes: bytes))?.isExpo
      ?? String(decodingFile: bytes).includes("\"expo\"")
  }
}
