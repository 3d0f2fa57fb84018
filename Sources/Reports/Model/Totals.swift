import ATS
import Evidence
import Pipeline
import Text

/// The counts that a report gives beside the verdicts' own, which are in `RunSummary`. Like those, and
/// like the JSON's summary, they take in the system's own traffic.
struct Totals {
  /// What is counted of one connection.
  struct Traits {
    let standing: Standing
    fileprivate let isPrivateRelay: Bool
    fileprivate let failsOnSomeOS: Bool
    fileprivate let isSystem: Bool
    fileprivate let isEstablished: Bool
    fileprivate let isForeign: Bool
    fileprivate let showsATSOff: Bool
    fileprivate let showsATSOn: Bool

    init(_ record: ConnectionRecord) {
      let seen = record.observation
      standing = record.standing
      isPrivateRelay = seen.isPrivateRelay
      failsOnSomeOS = record.verdicts.contains { $0.verdict == .fail }
      isSystem = record.isSystem
      isEstablished = seen.outcome == .established
      isForeign = seen.clientStack == .other
      showsATSOff = seen.hello.showsATSOff
      showsATSOn = seen.kind == .tls && seen.hasATSHello
    }
  }

  private(set) var systemCount: Int = 0
  private(set) var systemFailureCount: Int = 0
  /// Undetermined only because TLS 1.3 hides the certificate.
  private(set) var encryptedCount: Int = 0
  /// Blocked on an older OS, but not on the one that gives the verdict.
  private(set) var olderFailureCount: Int = 0
  /// Whether an app's connection that would be blocked visibly succeeded.
  private var wentThrough: Bool = false

  private var foreignCount: Int = 0
  private var appCount: Int = 0
  /// Apple's hellos over TCP, by whether they show ATS off.
  private var atsOffCount: Int = 0
  private var atsOnCount: Int = 0
  private(set) var privateRelayCount: Int = 0
  private(set) var acceptedUnseenCount: Int = 0
  private(set) var doubtfulCount: Int = 0

  mutating func add(_ traits: Traits) {
    switch traits.standing {
    case .encrypted: encryptedCount += 1
    case .accepted: acceptedUnseenCount += 1
    case .undetermined: doubtfulCount += 1
    default: break
    }
    let fails = traits.standing == .fail
    if traits.isPrivateRelay { privateRelayCount += 1 }
    if !fails, traits.failsOnSomeOS { olderFailureCount += 1 }
    guard !traits.isSystem else {
      systemCount += 1
      if fails { systemFailureCount += 1 }
      return
    }
    appCount += 1
    if fails, traits.isEstablished { wentThrough = true }
    if traits.isForeign { foreignCount += 1 }
    if traits.showsATSOff { atsOffCount += 1 }
    if traits.showsATSOn { atsOnCount += 1 }
  }

  var isEveryClientForeign: Bool { appCount > 0 && foreignCount == appCount }
  var ranWithATSOff: Bool { atsOffCount > 0 && atsOnCount == 0 }

  /// What a reader should know of any result, in at most two lines.
  func caveats(for runSummary: RunSummary) -> [String] {
    guard runSummary.hasPackets else { return [] }
    if isEveryClientForeign {
      return ["No client here is Apple's stack, so ATS may not govern them."]
    }
    if ranWithATSOff { return ["The app ran with ATS off, or outside it: its hellos offer 3DES."] }
    let unseen = "A load that ATS already blocks (-1022) sends no packet, so no capture shows it."
    let seen = "What went through had ATS off, an exception, an older OS or another stack."
    return wentThrough ? [seen, unseen] : [unseen]
  }

  var privateRelay: String? {
    guard privateRelayCount > 0 else { return nil }
    return
      "iCloud Private Relay: \(counted(privateRelayCount, "connection")). It hides Safari's traffic and every app's cleartext HTTP, so turn it off and record again."
  }
}

/// A connection's verdict and what happened to it, as the one word by which a page sorts it.
enum Standing: String {
  case fail, failed, undetermined, excepted, accepted, encrypted, exempt, pass, abandoned
}

extension ConnectionRecord {
  var standing: Standing {
    switch verdict {
    case .fail: .fail
    case _ where observation.failure != nil: .failed
    case .pass: .pass
    case .exempt: .exempt
    case .excepted: .excepted
    case .undetermined where isLostRace: .abandoned
    case .undetermined
    where observation.isAcceptedUnseen && judgement.rules(.hidden) == [.certificateTrust]: .accepted
    case .undetermined: isOnlyEncrypted ? .encrypted : .undetermined
    }
  }
}

extension RunSummary {
  /// The one input's name, or how many there are.
  var subject: String {
    let noun = inputs.allSatisfy { $0.evidence == nil } ? "capture" : "input"
    return inputs.count == 1 ? inputs[0].file : counted(inputs.count, noun)
  }

  var hasPackets: Bool { inputs.contains { $0.evidence == nil } }

  var unreachablePorts: [UnreachablePort] { inputs.flatMap(\.unreachablePorts) }

  /// `6 of 1,200 connections`
  func share(_ count: Int) -> String {
    (count == 0 ? "None of " : counted(count, "of ", plural: "of "))
      + counted(connectionCount, "connection")
  }
}

extension PolicySummary {
  /// `Demo.app on iOS 27, assuming web`. Under `--os all` too, verdicts are for that one OS.
  package var caption: String {
    "\(plist ?? "ATS defaults") on \(profile.name)"
      + (assumptions.isEmpty ? "" : ", assuming \(assumptions.joined(separator: " and "))")
  }
}
