import Evidence

extension Selection {
  /// A port is selected as a connection to it would be.
  func includes(_ port: UnreachablePort) -> Bool {
    var attempt = Observation(kind: .tls)
    attempt.server = port.server
    attempt.owner = port.owner
    if let name = port.name { attempt.host = Host(name, source: .dns) }
    return includes(attempt, captureNamesProcesses: port.owner != nil)
  }
}
