import Evidence
import Wire

/// Which traffic is judged.
package struct Selection: Sendable {
  /// Patterns in which `*` and `?` are wildcards, for a host or a `host:port`.
  package var hosts: [String] = []
  package var processes: [String] = []
  /// Whether `processes` came from an app bundle, and so applies only if the capture names any.
  package var isProcessImplied: Bool = false
  /// A BPF expression.
  package var filter: String?

  package init() {}

  var isEverything: Bool { hosts.isEmpty && processes.isEmpty }

  func includes(owner: Owner?, captureNamesProcesses: Bool) -> Bool {
    if processes.isEmpty || isProcessImplied && !captureNamesProcesses { return true }
    return processes.contains { owner?.includes(processNamed: $0) == true }
  }

  package func includes(_ observation: Observation, captureNamesProcesses: Bool) -> Bool {
    guard includes(owner: observation.owner, captureNamesProcesses: captureNamesProcesses) else {
      return false
    }
    guard !hosts.isEmpty else { return true }
    let label = observation.hostLabel
    let names =
      [label, Host.authority(label, port: observation.port)]
      + (label.hasSuffix(".") ? [String(label.dropLast())] : [])
    return hosts.contains { pattern in names.contains { Self.matches($0, glob: pattern) } }
  }

  /// Backtracks only to the last `*`, so no pattern takes exponential time.
  package static func matches(_ text: String, glob: String) -> Bool {
    let (name, pattern) = (Array(text.utf8), Array(glob.asciiLowercased.utf8))
    var (nameIndex, patternIndex) = (0, 0)
    var star: (name: Int, pattern: Int)?
    while nameIndex < name.count {
      let wanted = patternIndex < pattern.count ? pattern[patternIndex] : nil
      if wanted == UInt8(ascii: "*") {
        patternIndex += 1
        star = (nameIndex, patternIndex)
      } else if wanted == name[nameIndex] || wanted == UInt8(ascii: "?") {
        (nameIndex, patternIndex) = (nameIndex + 1, patternIndex + 1)
      } else if let last = star {
        (nameIndex, patternIndex) = (last.name + 1, last.pattern)
        star = (nameIndex, patternIndex)
      } else {
        return false
      }
    }
    return pattern[patternIndex...].allSatisfy { $0 == UInt8(ascii: "*") }
  }
}
