import ATS
import Evidence
import Readers
import Text
import Wire

/// The distinct failures in a pasted log, each with its cause.
package struct ConsoleLog: Sendable {
  package static let byteLimit: Int = 64 << 20
  package static let failureLimit: Int = 1000

  package struct Failure: Sendable {
    package let load: LoggedLoad
    /// For a table of nscurl's: the least exception with which the load passed.
    package fileprivate(set) var diagnostics: NSCurlTable?
    /// What the settings that were given make of it.
    package fileprivate(set) var judgement: Judgement?
  }

  /// In order of appearance.
  package private(set) var failures: [Failure] = []
  /// Whether there were more than `failureLimit`.
  package private(set) var isCut: Bool = false

  package init(_ bytes: [UInt8], judge: ((Observation) -> Judgement)? = nil) {
    let tables = NSCurlTable.all(in: bytes, limit: Self.failureLimit)
    var firsts: [LoggedLoad: LoggedLoad] = [:]
    LogReader.read(bytes) { load in
      // nscurl provokes errors on purpose, and its table says what they come to.
      guard load.hasTrouble, !tables.contains(where: { $0.lines.contains(load.line) }) else {
        return
      }
      let trouble = load.trouble
      if firsts[trouble] == nil, firsts.count >= Self.failureLimit {
        isCut = true
      } else if load.line < firsts[trouble]?.line ?? .max {
        firsts[trouble] = load
      }
    }
    // One failure is logged several times, and only some of those say where.
    let troubles = Array(firsts.keys)
    failures = firsts.filter { own, _ in !troubles.contains { $0.saysMore(than: own) } }.map {
      Failure(load: $1, judgement: $1.observation.flatMap { judge?($0) })
    }
    failures += tables.filter(\.isBlockedByDefault).map { Failure(load: $0.load, diagnostics: $0) }
    failures.sort { $0.load.line < $1.load.line }
  }
}

extension ConsoleLog.Failure {
  /// The most telling of its codes.
  package var code: ErrorCode? {
    (load.trustStatus ?? load.osStatus ?? load.urlError).flatMap(ErrorCode.named)
  }

  /// Whether the log gives the cause, as opposed to a code that may have several.
  package var isCauseStated: Bool {
    !load.faults.isEmpty || load.lacksLocalNetworkPermission || diagnostics != nil
  }

  /// The rules that it breaks, or may; none when it is not ATS's doing.
  package var rules: [Rule] {
    if let diagnostics { return diagnostics.rules }
    if load.lacksLocalNetworkPermission { return [] }
    let stated = load.faults.map { $0.rule(for: load.refusedSuite) }
    guard stated.isEmpty else { return Rule.all.filter(stated.contains) }
    return code?.rules ?? (load.urlError == nil ? [.certificateTrust] : [])
  }

  package var cause: String {
    if let diagnostics { return diagnostics.cause }
    if load.lacksLocalNetworkPermission {
      return "The app lacks the Local Network permission, which is no part of ATS."
    }
    guard load.faults.isEmpty else {
      return load.faults.map { $0.statement(for: load.refusedSuite).capitalizingFirst + "." }
        .joined(separator: " ")
    }
    return code?.cause
      ?? (load.urlError == nil
        ? "The device rejected the certificate." : "Neither ATS nor TLS gives this error.")
  }

  /// Whether one of the OS's own processes made the load, which no app's plist governs.
  package var isSystem: Bool {
    Owner(process: load.process, effective: nil).map(SystemProcess.isSystem) ?? false
  }

  /// What the app can do, when the cause is narrowed down far enough to say.
  package var appFix: String? {
    if isSystem { return "Nothing: the process is the system's, and has no Info.plist to edit." }
    if load.lacksLocalNetworkPermission {
      return
        "Add NSLocalNetworkUsageDescription to the Info.plist, and allow the app in Settings, under Local Network."
    }
    if let diagnostics { return diagnostics.appFix }
    return rules.count == 1 ? rules[0].relaxedBy : nil
  }

  /// The command that would tell more.
  package var nextCommand: String? {
    guard !load.lacksLocalNetworkPermission else { return nil }
    if rules == [.cleartextHTTP] { return isSystem ? nil : "atscap audit Info.plist" }
    guard !rules.isEmpty || load.osStatus != nil || diagnostics != nil else {
      return code.map { "atscap explain \($0.code)" }
    }
    let target = load.origin?.authority ?? "HOST"
    return "atscap probe " + (target.contains("[") ? "'\(target)'" : target)
  }
}

extension LoggedLoad {
  /// For two values of `trouble`.
  fileprivate func saysMore(than other: LoggedLoad) -> Bool {
    self != other && isWarning == other.isWarning
      && (other.origin == nil
        || other.origin?.host == origin?.host && other.origin?.scheme == origin?.scheme)
      && (other.origin?.port == nil || other.origin == origin)
      && (other.process == nil || other.process == process)
      && (other.urlError ?? urlError) == urlError && (other.osStatus ?? osStatus) == osStatus
      && (other.trustStatus ?? trustStatus) == trustStatus
      && (other.refusedSuite ?? refusedSuite) == refusedSuite
      && (lacksLocalNetworkPermission || !other.lacksLocalNetworkPermission)
      && Set(other.faults).isSubset(of: faults)
  }
}

extension NSCurlTable {
  fileprivate var rules: [Rule] {
    guard let least else { return [] }
    var rules: [Rule] = []
    if least.minimumVersion < .tls12 { rules.append(.tlsVersion) }
    if least.dropsForwardSecrecy { rules.append(.forwardSecrecy) }
    if least.allowsInsecureHTTP {
      rules =
        load.origin?.scheme.isCleartext == true ? [.cleartextHTTP] : rules + [.certificateTrust]
    }
    return rules
  }

  fileprivate var cause: String {
    if least != nil { return "nscurl fails under ATS's defaults, and passes with an exception." }
    return passesWithoutATS
      ? "nscurl passes only with ATS off."
      : "nscurl fails under every setting, so the cause is system trust, the network or the server."
  }

  fileprivate var appFix: String? {
    least.map { "In the host's entry: \($0.members.map(\.assignment).joined(separator: ", "))." }
  }
}
