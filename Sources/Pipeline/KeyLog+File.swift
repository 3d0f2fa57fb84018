import Dissectors
import Evidence
import Platform
import Text
import Wire

extension KeyLog {
  /// Reads an SSLKEYLOGFILE, and warns of what it could not use.
  package static func load(_ path: String) throws(InputError) -> (
    keyLog: KeyLog, warnings: [Warning]
  ) {
    var keyLog = KeyLog()
    keyLog.add(try Files.contents(of: path, limit: KeyLog.fileByteLimit))
    let problem =
      keyLog.entryCount == 0
      ? "holds no secrets in SSLKEYLOGFILE form, so none matched"
      : keyLog.brokenLineCount > 0
        ? "\(counted(keyLog.brokenLineCount, "line")) could not be read" : nil
    return (keyLog, problem.map { [Warning("key-log", $0, file: Files.displayName(path))] } ?? [])
  }
}
