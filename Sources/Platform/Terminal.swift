import Text
import Wire

/// Standard error, where warnings and progress go.
package enum Terminal {
  package static func isTerminal(_ descriptor: Int32) -> Bool {
    isatty(descriptor) == 1 && System.environment("TERM") != "dumb"
  }

  /// Writes a line, replacing any status line. The caller makes other people's text printable.
  package static func say(_ line: String) {
    write((isTerminal(STDERR_FILENO) ? eraseLine : "") + line + "\n")
  }

  /// Shows a line that the next one replaces; an empty one clears it. Only a terminal gets any.
  package static func showStatus(_ line: String) {
    guard isTerminal(STDERR_FILENO) else { return }
    var size = winsize()
    let hasWidth = ioctl(STDERR_FILENO, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 1
    write(eraseLine + line.printable.prefix(hasWidth ? Int(size.ws_col) - 1 : 79))
  }

  /// `[#######-------]  50%`
  package static func bar(_ done: Int, of total: Int) -> String {
    let percent = min(max(done * 100 / max(total, 1), 0), 100)
    let filled = String(repeating: "#", count: percent / 4)
    return "[\(filled)\(String(repeating: "-", count: 25 - filled.count))] \(percent)%"
  }

  private static let eraseLine: String = "\r\u{1B}[K"

  private static func write(_ text: String) {
    _ = Array(text.utf8).withReader { Files.write($0, to: STDERR_FILENO) }
  }
}
