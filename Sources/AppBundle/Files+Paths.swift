import Platform
import Wire

extension Files {
  /// `path` as seen from `folder`. As in Xcode, `..` is resolved in the text and not on disk.
  package static func path(_ path: String, from folder: String) -> String {
    let whole = path.hasPrefix("/") ? path : folder + "/" + path
    var parts: [Substring] = []
    for part in whole.split(separator: "/") where part != "." {
      if part == "..", let last = parts.last, last != ".." {
        parts.removeLast()
      } else {
        parts.append(part)
      }
    }
    let joined = parts.joined(separator: "/")
    if whole.hasPrefix("/") { return "/" + joined }
    return joined.isEmpty ? "." : joined
  }

  /// The path as it is spelt on disk. A Mac ignores case, so projects do not always keep it.
  static func ignoringCase(_ path: String) -> String {
    guard kind(of: path) == nil else { return path }
    var found = path.hasPrefix("/") ? "/" : "."
    for part in path.split(separator: "/").map(String.init) {
      let isThere = kind(of: join(found, part)) != nil
      let name =
        isThere ? part : try? names(in: found).first { $0.lowercased() == part.lowercased() }
      guard let name else { return path }
      found = Self.path(name, from: found)
    }
    return found
  }
}
