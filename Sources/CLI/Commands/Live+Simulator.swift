import Pipeline
import Platform
import Text
import Wire

extension Option {
  static let simulator: Option = Option(
    name: "simulator",
    help:
      "Follow the log of the booted Simulator, or of the one whose UDID follows. It needs no root.")
}

extension Arguments {
  /// What `live --simulator` reads, once its usage is checked.
  func simulatorLog() throws(InputError) -> Source {
    let needingPackets = ["interface", "device", "write", "filter", "keylog", "requests"]
    if let stray = command.options.first(where: { has($0) && needingPackets.contains($0.name) }) {
      throw usageError("--\(stray.name) needs packets, and --simulator reads a log")
    }
    guard operands.count <= 1 else { throw usageError("--simulator takes one UDID at most") }
    let udid = operands.first ?? "booted"
    try check(udid: udid)
    let duration = try seconds(.duration).map { Int($0 * 1000) }
    Signals.catchStopRequests()
    // Each user has Simulators of their own.
    try Privileges.drop()
    return try .simulator(udid, durationMilliseconds: duration)
  }

  /// It becomes an argument of another program.
  func check(udid: String) throws(InputError) {
    let isPlain = udid.utf8.allSatisfy { $0.isLetter || $0.isDigit || $0 == UInt8(ascii: "-") }
    guard !isPlain || udid.hasPrefix("-") else { return }
    throw usageError("\"\(udid)\" is no UDID; xcrun xctrace list devices shows them")
  }
}
