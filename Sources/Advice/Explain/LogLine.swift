import ATS
import Evidence
import Text
import Wire

/// What one line of a console log says about a failed load.
struct LogLine {
  /// A URL that the line names as the failing one, or a host that it blames.
  private(set) var failing: ConsoleLog.Origin?
  /// The line's first URL, whatever it is for.
  private(set) var mentioned: ConsoleLog.Origin?
  private(set) var urlError: Int?
  private(set) var osStatus: Int?
  /// The rules that its wording points to.
  private(set) var rules: [Rule] = []
  /// The `UUID>.<1` of a task, which ties lines together.
  private(set) var task: String?

  /// In lower case, with each URL blanked so that nothing in a path or query is taken for a clue.
  private var text: [UInt8]

  init(_ line: some Sequence<UInt8>) {
    // JSON escapes the slashes of a URL.
    text = line.filter { $0 != UInt8(ascii: "\\") }.map(\.asciiLowercased)
    takeURLs()
    takeCodes()
    takeWording()
    if let start = end(of: "task <"), text.count > start + 39, text[start + 36] == UInt8(ascii: ">")
    {
      let number = text[(start + 39)...].prefix(12).prefix(while: \.isDigit)
      task = String(decoding: text[start..<start + 36] + number, as: UTF8.self)
    }
  }

  var hasFailure: Bool { urlError != nil || osStatus != nil || !rules.isEmpty }
  /// CFNETWORK_DIAGNOSTICS gives an event's URL and its error on separate lines of a block.
  var opensBlock: Bool { has("cfnetwork diagnostics [") }
  var closesBlock: Bool { has("} [") && !hasFailure }
  var namesRequest: Bool { has("request:") || has("loader:") }
  /// Whether it is the start of an error's description, as opposed to one nested in it.
  var opensError: Bool {
    (end(of: "domain=nsurlerrordomain") ?? .max) < (end(of: "underlyingerror=") ?? .max)
  }

  private mutating func takeURLs() {
    var position = 0
    while let start = end(of: "://", from: position) {
      let length = text[start...].prefix { $0 > 0x20 && !"\"<>".utf8.contains($0) }.count
      let before = text[position..<start - 3].suffix(48)
      let scheme = String(
        decoding: before.reversed().prefix(while: \.isLetter).reversed(), as: UTF8.self)
      if let origin = ConsoleLog.Origin(scheme: scheme, rest: text[start..<start + length]) {
        mentioned = mentioned ?? origin
        if String(decoding: before, as: UTF8.self).includes("failingurl") {
          failing = failing ?? origin
        }
      }
      position = start + length
      text.replaceSubrange(start..<position, with: repeatElement(0x20, count: length))
    }
  }

  private mutating func takeCodes() {
    let isURLDomain =
      has("urlerrordomain") || has("errordomaincfnetwork") || has("finished with error")
    guard isURLDomain || has("error") || has("fail") || has("code=") else { return }
    for index in text.indices where text[index] == UInt8(ascii: "-") {
      let digits = text[(index + 1)...].prefix(5).prefix(while: \.isDigit)
      let neighbours = text[..<index].suffix(1) + text[digits.endIndex...].prefix(1)
      guard (3...4).contains(digits.count),
        !neighbours.contains(where: { $0.isLetter || $0.isDigit || $0 == UInt8(ascii: "-") }),
        let number = Int(String(decoding: digits, as: UTF8.self))
      else { continue }
      if let known = ErrorCode.named(-number), known.isOSStatus {
        osStatus = osStatus ?? known.code
      } else if ErrorCode.named(-number) != nil || isURLDomain && (1000..<2000).contains(number) {
        urlError = urlError ?? -number
      }
    }
  }

  private mutating func takeWording() {
    if has("blocked a cleartext http") || has("requires the use of a secure connection")
      || has("does not conform to ats policy")
    {
      urlError = ErrorCode.cleartextBlocked
    }
    // Some systems print the host without the spaces around it.
    if let start = end(of: "cleartext http connection to"),
      let stop = end(of: "since it is insecure", from: start)
    {
      failing = ConsoleLog.Origin(scheme: "http", host: text[start..<stop - 20])
    }
    if has("[ats ") {
      rules = Rule.all.filter { $0.logMarkers.violations.contains(where: has) }
      if rules.isEmpty, has("violation]") { osStatus = osStatus ?? ErrorCode.atsViolation }
      if let start = end(of: "for server: ") {
        let scheme = rules == [.cleartextHTTP] ? "http" : "https"
        failing = ConsoleLog.Origin(scheme: scheme, host: text[start...].prefix { $0 > 0x20 })
      }
    } else if has("trust evaluate failure") {
      rules = Rule.all.filter { $0.logMarkers.trustChecks.contains(where: has) }
    }
    if has("ats failed system trust") { osStatus = osStatus ?? ErrorCode.fatalAlert }
    if has("read alert, level: fatal") {
      if has("handshake failure") { osStatus = ErrorCode.handshakeFailure }
      if has("protocol version") { osStatus = ErrorCode.protocolVersion }
    }
  }

  private func has(_ words: StaticString) -> Bool { end(of: words) != nil }

  /// The index just after the first occurrence.
  private func end(of words: StaticString, from start: Int = 0) -> Int? {
    text.withReader { $0.dropFirst(start).firstIndex(of: words) }
      .map { start + $0 + words.utf8CodeUnitCount }
  }
}

extension ConsoleLog.Origin {
  /// From what follows `://`. Credentials, path and query are dropped here, and go no further.
  fileprivate init?(scheme: String, rest: ArraySlice<UInt8>) {
    guard ["http", "https", "ws", "wss"].contains(scheme) else { return nil }
    let authority = rest.prefix { !"/?#".utf8.contains($0) }
    let afterUser = authority.lastIndex(of: UInt8(ascii: "@")).map { authority[($0 + 1)...] }
    // An @ further on may end a password that has a slash in it, and then this is the user's name.
    if afterUser == nil, authority.contains(UInt8(ascii: ":")), rest.contains(UInt8(ascii: "@")),
      !authority.contains(UInt8(ascii: "."))
    {
      return nil
    }
    self.init(scheme: scheme, host: afterUser ?? authority)
    port = port ?? (scheme.count == 5 || scheme == "wss" ? 443 : 80)
  }

  /// From a host and perhaps a port, up to the first character that neither can have.
  fileprivate init?(scheme: String, host bytes: ArraySlice<UInt8>) {
    let start = bytes.drop { $0 == 0x20 }
    let marks = start.first == UInt8(ascii: "[") ? "[]:." : "-._:"
    var authority = start.prefix { $0.isLetter || $0.isDigit || marks.utf8.contains($0) }
    // A letter that is not ASCII would leave half a name. Punctuation begins with 0xE2.
    if let next = start.dropFirst(authority.count).first, next >= 0x80, next != 0xE2 { return nil }
    if authority.last == UInt8(ascii: ":") { authority = authority.dropLast() }
    let text = String(decoding: authority, as: UTF8.self)
    let (name, port) = Host.split(authority: text)
    let isName =
      DomainKey(name) == .name(name) && !name.hasPrefix("-") && (text == name || port != nil)
    guard isName || IPAddress(name) != nil, name.utf8.count <= Host.nameLimit else { return nil }
    self.init(scheme: scheme, host: name, port: port)
  }
}
