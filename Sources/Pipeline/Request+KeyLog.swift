import Dissectors
import Evidence
import Platform
import Wire

extension Pipeline.Request {
  /// Reads an SSLKEYLOGFILE, and warns of what it could not use.
  package mutating func loadKeyLog(_ path: String) throws(InputError) {
    options.keyLog.add(try SmallFile(path, limit: KeyLog.fileByteLimit).utf8())
    let file = Files.displayName(path)
    let brokenCount = options.keyLog.brokenLineCount
    if options.keyLog.entryCount == 0 {
      warnings.append(Warning(InputWarning.emptyKeyLog, file: file))
    } else if brokenCount > 0 {
      warnings.append(Warning(InputWarning.brokenKeyLogLines(count: brokenCount), file: file))
    }
  }
}
