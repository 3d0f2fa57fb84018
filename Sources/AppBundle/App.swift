import Platform
import PropertyList
import Text
import Wire

/// The Info.plist files of one app: its own and those of the programs that it embeds.
package struct App: Sendable {
  /// As the user gave it, or `standard input`.
  package let path: String
  /// False for a lone property list.
  package let isBundle: Bool
  /// Never empty. The main app comes first, then the others by kind and path.
  package let components: [Component]
  /// Embedded programs whose Info.plist is missing or unreadable.
  package let problems: [InputError]

  package var main: Component { components[0] }

  /// Reads a property list in any form, a bundle, an `.xcarchive` or a zip archive such as an
  /// `.ipa`. Files are recognised by content, and `-` is standard input.
  package static func load(_ path: String) throws(InputError) -> App {
    let name = Files.displayName(path)
    do {
      if path != "-", Files.kind(of: path) == .folder { return try BundleFolder.load(path) }
      if let archive = try ZipArchive.open(path) { return try ZippedBundle.load(archive, as: name) }
      let main = Component(
        kind: .app, path: name, plist: try InfoPlist(bytes: plistBytes(at: path)))
      return App(path: name, isBundle: false, components: [main], problems: [])
    } catch {
      throw error.naming(name)
    }
  }

  private static func plistBytes(at path: String) throws(InputError) -> [UInt8] {
    do {
      return try SmallFile(propertyList: path).propertyList()
    } catch {
      guard error.cause.includes("limit"), path == "-" || Files.kind(of: path) == .other else {
        throw error
      }
      // A zip archive's directory is at its end, which a pipe cannot seek to.
      throw InputError(error.cause + " for a property list; give an .ipa by its path")
    }
  }

  /// Whether `path` is a folder for `find(in:)` rather than a bundle for `load`.
  package static func isPlainFolder(_ path: String) -> Bool {
    path != "-" && Files.kind(of: path) == .folder && !BundleFolder.isBundle(path)
  }

  /// The apps, archives, Info.plist files and Expo configurations under `folder`, sorted.
  package static func find(in folder: String) throws(InputError) -> [String] {
    try AppSearch.paths(in: folder)
  }
}
