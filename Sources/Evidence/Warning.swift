import Wire

/// Something wrong with an input that was read all the same.
package struct Warning: Hashable, Sendable {
  package var id: String
  package var message: String
  package var file: String?

  package init(_ id: String, _ message: String, file: String? = nil) {
    self.id = id
    self.message = message
    self.file = file
  }

  /// An input that could not be read at all.
  package init(unreadable error: InputError) {
    self.init(
      "unreadable-file", (error.line.map { "line \($0): " } ?? "") + error.cause, file: error.source
    )
  }

  package init(nothingToJudge reason: String, file: String? = nil) {
    self.init("nothing-to-judge", reason, file: file)
  }

  /// The message, after the file that it is about.
  package var sentence: String { (file.map { $0 + ": " } ?? "") + message }

  package var isUnreadable: Bool { id == "unreadable-file" }
  package var isNothingToJudge: Bool { id == "nothing-to-judge" }

  /// Whether traffic may have gone unjudged, which `--strict` does not let pass.
  package var isDamage: Bool { !Self.harmless.contains(id) }

  private static let harmless: Set<String> = [
    "key-log", "probe", "nothing-to-judge", "policy", "baseline",
  ]
}
