import ATS
import Evidence
import Wire

/// An app's traffic, kept so that it can be judged again under other settings. Memory follows
/// the hosts and the kinds of handshake, not the connections.
package struct Recording: Sendable {
  package static let hostLimit: Int = 100_000
  package static let evidenceLimit: Int = 64

  /// All the connections to one host, on any port, since a key names no port.
  package struct Destination: Sendable {
    /// No two of these are judged alike under every plist. Never empty.
    package fileprivate(set) var evidence: [Observation]
    /// Whether there were more kinds than `evidenceLimit`.
    package fileprivate(set) var isIncomplete: Bool = false

    package var host: Host { evidence[0].host }
    package var label: String { evidence[0].hostLabel }
  }

  private struct Name: Hashable {
    var label: String
    var isHidden: Bool
  }

  /// Connections that the OS made for itself, which no app's plist governs.
  package private(set) var systemConnectionCount: Int = 0
  /// Connections to hosts beyond `hostLimit`.
  package private(set) var overflowCount: Int = 0

  private var indices: [Name: Int] = [:]
  private var unsorted: [Destination] = []

  package init() {}

  package var destinations: [Destination] {
    unsorted.sorted { ($0.label, $0.host.name ?? "") < ($1.label, $1.host.name ?? "") }
  }

  package mutating func add(_ observation: Observation) {
    guard observation.owner.map(SystemProcess.isSystem) != true,
      Notes.ownRequest(of: observation) == nil
    else {
      systemConnectionCount += 1
      return
    }
    let name = Name(label: observation.hostLabel, isHidden: observation.host.name == nil)
    guard let index = indices[name] else {
      guard unsorted.count < Self.hostLimit else {
        overflowCount += 1
        return
      }
      indices[name] = unsorted.count
      return unsorted.append(Destination(evidence: [observation]))
    }
    guard !unsorted[index].evidence.contains(where: observation.isJudgedLike) else { return }
    if unsorted[index].evidence.count < Self.evidenceLimit {
      unsorted[index].evidence.append(observation)
    } else {
      unsorted[index].isIncomplete = true
    }
  }
}

extension Observation {
  /// Compares all that a rule reads, for two connections to one host.
  fileprivate func isJudgedLike(_ other: Observation) -> Bool {
    func api(_ observation: Observation) -> Assumptions.API {
      observation.owner.map(SystemProcess.api) ?? .urlSession
    }
    guard request?.isConnect == other.request?.isConnect, clientStack == other.clientStack,
      host.source == other.host.source, api(self) == api(other)
    else { return false }
    return request != nil
      || negotiation.value == other.negotiation.value && offersECH == other.offersECH
        && negotiation.obstacle == other.negotiation.obstacle
        && alert(from: .server) == other.alert(from: .server)
        && lacksEMSOffer == other.lacksEMSOffer
        && hasChain(like: other)
  }

  private func hasChain(like other: Observation) -> Bool {
    guard let own = chain.value, let theirs = other.chain.value else {
      return chain.obstacle == other.chain.obstacle
    }
    let (time, otherTime) = (certificateTime, other.certificateTime)
    return (own === theirs || own.trust == theirs.trust && own.path == theirs.path)
      && time.isPlausible == otherTime.isPlausible
      && own.path.allSatisfy {
        (time < $0.notBefore) == (otherTime < $0.notBefore)
          && (time.seconds > $0.notAfter.seconds) == (otherTime.seconds > $0.notAfter.seconds)
      }
  }
}
