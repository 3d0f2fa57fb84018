import Evidence
import Platform
import Text
import Wire

/// Which traffic is judged.
package struct Selection: Sendable {
  /// Patterns in which `*` and `?` are wildcards, for a host or a `host:port`.
  package var hosts: [String] = [] {
    didSet {
      // Brackets enclose an IPv6 address here, and no set of characters.
      globs = hosts.map {
        $0.asciiLowercased.substituting("\\", with: "\\\\").substituting("[", with: "\\[")
      }
    }
  }
  package var processes: [String] = []
  /// Whether `processes` came from an app bundle, and so applies only if the capture names any.
  package var isProcessImplied: Bool = false
  /// A BPF expression.
  package var filter: String?

  /// `hosts`, as `fnmatch` takes them.
  private var globs: [String] = []

  package init() {}

  /// Narrows the traffic to the programs of an app bundle, unless processes are chosen already.
  package mutating func implyProcesses(of jury: Jury) {
    guard processes.isEmpty else { return }
    processes = jury.processNames
    isProcessImplied = !processes.isEmpty
  }

  func includes(owner: Owner?, captureNamesProcesses: Bool) -> Bool {
    if processes.isEmpty || isProcessImplied && !captureNamesProcesses { return true }
    return processes.contains { owner?.includes(processNamed: $0) == true }
  }

  package func includes(_ observation: Observation, captureNamesProcesses: Bool) -> Bool {
    guard includes(owner: observation.owner, captureNamesProcesses: captureNamesProcesses) else {
      return false
    }
    guard !globs.isEmpty else { return true }
    let label = observation.hostLabel
    let names =
      [label, Host.authority(label, port: observation.port)]
      + (label.hasSuffix(".") ? [String(label.dropLast())] : [])
    return globs.contains { glob in names.contains { fnmatch(glob, $0, 0) == 0 } }
  }
}
