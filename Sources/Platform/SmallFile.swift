import Text
import Wire

#if canImport(FoundationEssentials)
  internal import FoundationEssentials
#else
  internal import Foundation
#endif

/// An input that is read whole: a file, a pipe or an archive's entry.
package struct SmallFile {
  package let bytes: [UInt8]
  /// Nil when the bytes cannot be read a second time.
  private let path: String?
  private let name: String?

  package init(_ path: String, limit: Int, ifLarger advice: String = "") throws(InputError) {
    bytes = try Files.contents(of: path, limit: limit, ifLarger: advice)
    name = Files.displayName(path)
    // On macOS a file under /dev/fd shares its position with the descriptor behind it.
    let isRereadable = path != "-" && !path.hasPrefix("/dev/") && Files.kind(of: path) == .file
    self.path = isRereadable ? path : nil
  }

  package init(bytes: [UInt8]) {
    self.bytes = bytes
    path = nil
    name = nil
  }

  /// The text in UTF-8, whichever encoding its byte-order mark names.
  package func utf8() throws(InputError) -> [UInt8] {
    // Foundation leaks its buffer for an empty file.
    guard !bytes.isEmpty else { return [] }
    let spooled = path == nil ? try spool() : nil
    defer { if let spooled { unlink(spooled) } }
    var encoding = String.Encoding.utf8
    // UTF-16 without its mark passes for UTF-8 that is full of zeros.
    guard let text = try? String(contentsOfFile: path ?? spooled ?? "", usedEncoding: &encoding),
      !text.utf8.contains(0)
    else { throw InputError(InputError.notUTF8.cause, in: name) }
    return Array(text.utf8)
  }

  /// Foundation tells encodings apart only in files.
  private func spool() throws(InputError) -> String {
    let folder = FileManager.default.temporaryDirectory.path
    var template = Array(Files.join(folder, "atscap-XXXXXX").utf8CString)
    func failure(_ code: Int32) -> InputError {
      InputError("cannot be copied to \(folder): \(System.errorText(code))", in: name)
    }
    let descriptor = mkstemp(&template)
    guard descriptor >= 0 else { throw failure(errno) }
    defer { close(descriptor) }
    let path = String(decoding: template.dropLast().map(UInt8.init(bitPattern:)), as: UTF8.self)
    guard let code = bytes.withReader({ Files.write($0, to: descriptor) }) else { return path }
    unlink(path)
    throw failure(code)
  }
}
