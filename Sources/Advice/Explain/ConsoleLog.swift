import ATS
import Evidence
import Text

/// The failed loads in a pasted Xcode console or CFNETWORK_DIAGNOSTICS log. Of a URL it keeps
/// only the scheme, host and port.
package struct ConsoleLog: Sendable {
  package static let byteLimit: Int = 64 << 20
  package static let failureLimit: Int = 1000

  package struct Origin: Hashable, Sendable {
    package var scheme: String
    package var host: String
    /// Nil when the log names the host without its URL.
    package var port: UInt16?

    package var authority: String {
      port.map { Host.authority(host, port: $0) } ?? (host.contains(":") ? "[\(host)]" : host)
    }
  }

  package struct Failure: Hashable, Sendable {
    package var origin: Origin?
    package var urlError: Int?
    package var osStatus: Int?
    /// The rules that the log's own wording points to.
    fileprivate var namedRules: [Rule] = []
    /// Where it first shows.
    package fileprivate(set) var line: Int = 0
  }

  /// Each distinct failure, in order of appearance.
  package private(set) var failures: [Failure] = []
  /// Whether there were more than `failureLimit`.
  package private(set) var isCut: Bool = false

  /// The failure that the last lines were about.
  private var current: Failure?
  private var currentTask: String?
  private var seen: Set<Failure> = []

  package init(_ bytes: [UInt8]) {
    var request: Origin?
    var number = 0
    // A log that came by way of a web page or a chat may have no-break spaces.
    var rest = Array(String(decodingFile: bytes).substituting("\u{A0}", with: " ").utf8)[...]
    while !rest.isEmpty {
      let text = rest.prefix { $0 != 0x0A }
      rest = rest.dropFirst(text.count + 1)
      number += 1
      let line = LogLine(text)
      if line.opensBlock || line.closesBlock {
        request = nil
        finish()
      }
      if line.namesRequest, !line.hasFailure, line.failing == nil {
        request = line.mentioned
      } else if line.hasFailure || line.failing != nil {
        take(line, origin: line.failing ?? line.mentioned ?? request, number: number)
        request = nil
      }
    }
    finish()
    // One failure is logged several times, and only some of those say where.
    let all = failures
    failures.removeAll { failure in all.contains { $0 != failure && $0.tells(allOf: failure) } }
  }

  private mutating func take(_ line: LogLine, origin: Origin?, number: Int) {
    let news = Failure(
      origin: origin, urlError: line.urlError, osStatus: line.osStatus, namedRules: line.rules,
      line: number)
    if let current {
      // Once a failure has its URL, only the rest of the same description can follow.
      let isNext = line.opensError || line.task != nil || !line.rules.isEmpty
      if !current.agrees(with: news) || !agree(currentTask, line.task)
        || isNext && current.origin?.port != nil && (line.task == nil || line.task != currentTask)
      {
        finish()
      }
    }
    current = current?.joined(with: news) ?? news
    currentTask = currentTask ?? line.task
  }

  private mutating func finish() {
    defer {
      current = nil
      currentTask = nil
    }
    guard let failure = current,
      failure.urlError != nil || failure.osStatus != nil || !failure.namedRules.isEmpty
    else { return }
    var kind = failure
    kind.line = 0
    guard !seen.contains(kind) else { return }
    guard failures.count < Self.failureLimit else {
      isCut = true
      return
    }
    seen.insert(kind)
    failures.append(failure)
  }
}

extension ConsoleLog.Failure {
  /// The most telling of its codes.
  package var code: ErrorCode? { (osStatus ?? urlError).flatMap(ErrorCode.named) }

  /// The rules that it likely breaks; none when it is not ATS's doing.
  package var rules: [Rule] { namedRules.isEmpty ? code?.rules ?? [] : namedRules }

  package var cause: String {
    guard namedRules.isEmpty else {
      return namedRules.map(\.demand).joined(separator: " ")
    }
    return code?.cause ?? "Neither ATS nor TLS gives this error."
  }

  /// The command that would tell more.
  package var nextCommand: String? {
    if rules == [Rule.cleartextHTTP] { return "atscap audit Info.plist" }
    guard !rules.isEmpty || osStatus != nil else { return code.map { "atscap explain \($0.code)" } }
    let target = origin?.authority ?? "HOST"
    return "atscap probe " + (target.contains("[") ? "'\(target)'" : target)
  }

  fileprivate func agrees(with other: Self) -> Bool {
    let codes = [urlError ?? other.urlError, osStatus ?? other.osStatus].compactMap(\.self)
    let named = namedRules + other.namedRules
    let isCleartext =
      codes.contains(ErrorCode.cleartextBlocked) || named.contains(Rule.cleartextHTTP)
    let isTLS =
      codes.contains { $0 != ErrorCode.cleartextBlocked }
      || named.contains { $0 != Rule.cleartextHTTP }
    // A timeout, say, has nothing to do with a TLS error that was logged just before it.
    let isForeign = codes.contains { ErrorCode.named($0) == nil }
    let hasOneSource = urlError == other.urlError || osStatus == other.osStatus && named.isEmpty
    return agree(urlError, other.urlError) && agree(osStatus, other.osStatus)
      && agree(origin?.host, other.origin?.host) && agree(origin?.port, other.origin?.port)
      && !(isCleartext && isTLS) && (!isForeign || hasOneSource)
  }

  fileprivate func joined(with other: Self) -> Self {
    Self(
      origin: origin?.port != nil ? origin : other.origin ?? origin,
      urlError: urlError ?? other.urlError, osStatus: osStatus ?? other.osStatus,
      namedRules: (namedRules + other.namedRules).reduce(into: []) { rules, rule in
        if !rules.contains(rule) { rules.append(rule) }
      }, line: line)
  }

  fileprivate func tells(allOf other: Self) -> Bool {
    (other.urlError ?? urlError) == urlError && (other.osStatus ?? osStatus) == osStatus
      && (other.origin?.host ?? origin?.host) == origin?.host
      && (other.origin?.port == nil || other.origin == origin)
      && other.namedRules.allSatisfy(namedRules.contains)
      && (origin != other.origin || urlError != other.urlError || osStatus != other.osStatus
        || namedRules.count > other.namedRules.count)
  }
}

/// Whether two facts could be the same one, as they can when either is unknown.
private func agree<Value: Equatable>(_ left: Value?, _ right: Value?) -> Bool {
  left == nil || right == nil || left == right
}
