import ATS
import Evidence
import Wire

/// What a log says of one load or connection: what one line says, or several joined.
package struct LoggedLoad: Hashable, Sendable {
  /// Where it first shows.
  package var line: Int = 0
  package var process: ProcessIdentity?
  package var origin: Origin?
  package var urlError: Int?
  package var osStatus: Int?
  /// The code with which `SecTrust` refused the certificate.
  package var trustStatus: Int?
  package var faults: [LoggedFault] = []
  package var refusedSuite: CipherSuite?
  /// The OS only warned of the faults, and let the load through.
  package var isWarning: Bool = false
  package var lacksLocalNetworkPermission: Bool = false

  var time: Timestamp?
  /// The number in `C34` and `Connection 34`.
  var connection: Int?
  /// The `UUID>.<1` of a task.
  var task: String?
  var server: Endpoint?
  var usesTLS: Bool = false
  var usesQUIC: Bool = false
  /// The URL loading system made the connection, as opposed to code that opens its own.
  var isURLLoad: Bool = false
  var offersMLKEM: Bool = false
  var negotiation: Negotiation?
  var device: DeviceAnswer?
  /// More news of a connection that was given out already.
  var isRepeat: Bool = false

  package var hasTrouble: Bool {
    !codes.isEmpty || trustStatus != nil || !faults.isEmpty || lacksLocalNetworkPermission
      || device == .rejected
  }

  /// Without what tells one occurrence of it from the next.
  package var trouble: LoggedLoad {
    LoggedLoad(
      process: process.flatMap { ProcessIdentity(name: $0.name, pid: 0) }, origin: origin,
      urlError: urlError, osStatus: osStatus, trustStatus: trustStatus,
      faults: LoggedFault.allCases.filter(faults.contains), refusedSuite: refusedSuite,
      isWarning: isWarning, lacksLocalNetworkPermission: lacksLocalNetworkPermission)
  }

  /// Whether it is a load that ATS may govern, whether or not its host is named.
  var isLoad: Bool {
    !isRepeat
      && (usesTLS || isURLLoad || urlError != nil || connection != nil && hasTrouble
        || faults.contains { !$0.isOfSystemTrust })
  }

  /// Nil when the log does not name the host.
  package var observation: Observation? {
    guard var origin else { return nil }
    if usesTLS, origin.scheme.isCleartext { origin.scheme = .https }
    origin.port = origin.port ?? server?.port
    var observation = origin.observation(from: .log, time: time, at: server?.address)
    observation.owner = Owner(process: process, effective: nil)
    observation.clientStack = .apple
    guard !origin.scheme.isCleartext else { return observation }
    if usesQUIC { observation.kind = .quic }
    if let negotiation {
      observation.negotiation = .seen(negotiation)
      observation.outcome = .established
    }
    observation.hello.offersMLKEM = offersMLKEM
    observation.device = device ?? (blamesCertificate && !isWarning ? .rejected : nil)
    observation.account?.isSchemeKnown = usesTLS
    observation.account?.faults = faults
    observation.account?.refusedSuite = refusedSuite
    return observation
  }

  /// Whether both could be about one load.
  func agrees(with other: LoggedLoad) -> Bool {
    guard process == other.process, isWarning == other.isWarning,
      agree(connection, other.connection), agree(task, other.task),
      agree(urlError, other.urlError), agree(osStatus, other.osStatus),
      agree(trustStatus, other.trustStatus), agree(origin?.host, other.origin?.host),
      agree(origin?.port, other.origin?.port)
    else { return false }
    let both = joined(with: other)
    let isCleartext =
      both.urlError == ErrorCode.cleartextBlocked || both.origin?.scheme.isCleartext == true
    let isTLS =
      both.osStatus != nil || both.trustStatus != nil || !both.faults.isEmpty || both.device != nil
    // A timeout, say, has nothing to do with a TLS error that was logged just before it.
    let isForeign = both.urlError.map { ErrorCode.named($0) == nil } ?? false
    let isServersRefusal = both.osStatus.flatMap(ErrorCode.named)?.alert != nil
    let isContradiction =
      isCleartext && isTLS || isForeign && isTLS || isServersRefusal && both.blamesCertificate
    return !isContradiction || !hasTrouble || !other.hasTrouble
  }

  func joined(with other: LoggedLoad) -> LoggedLoad {
    var both = self
    both.line = min(line, other.line)
    both.origin = origin?.port != nil ? origin : other.origin ?? origin
    both.urlError = urlError ?? other.urlError
    both.osStatus = other.osStatus ?? osStatus
    both.trustStatus = trustStatus ?? other.trustStatus
    both.faults += other.faults.filter { !faults.contains($0) }
    if both.faults.contains(where: { $0.isOfSystemTrust && $0 != .untrusted }) {
      both.faults.removeAll { $0 == .untrusted || $0 == .trustRequirement }
    }
    both.refusedSuite = refusedSuite ?? other.refusedSuite
    both.isWarning = (isWarning || other.isWarning) && !isFailure && !other.isFailure
    both.lacksLocalNetworkPermission =
      lacksLocalNetworkPermission || other.lacksLocalNetworkPermission
    both.time = time ?? other.time
    both.connection = connection ?? other.connection
    both.task = task ?? other.task
    both.server = other.server ?? server
    both.usesTLS = usesTLS || other.usesTLS
    both.usesQUIC = usesQUIC || other.usesQUIC
    both.isURLLoad = isURLLoad || other.isURLLoad
    both.offersMLKEM = offersMLKEM || other.offersMLKEM
    both.negotiation = negotiation ?? other.negotiation
    both.device = other.device ?? device
    both.isRepeat = isRepeat || other.isRepeat
    return both
  }

  package func hash(into hasher: inout Hasher) {
    hasher.combine(origin)
    hasher.combine(codes)
  }

  var isFailure: Bool { hasTrouble && !isWarning }

  private var codes: [Int] { [urlError, osStatus].compactMap(\.self) }

  private var blamesCertificate: Bool {
    device == .rejected || faults.contains(where: \.concernsCertificate)
      || urlError.map((-1204...(-1201)).contains) == true
  }
}

/// Whether two facts could be the same one, as they can when either is unknown.
private func agree<Value: Equatable>(_ left: Value?, _ right: Value?) -> Bool {
  left == nil || right == nil || left == right
}
