import Platform
import Text
import Wire

/// Certificates in PEM or DER files.
package enum CertificateFile {
  package static let byteLimit: Int = 16 << 20

  /// The DER of every certificate in a file, or in the files of a folder.
  package static func load(_ path: String) throws(InputError) -> [[UInt8]] {
    guard Files.kind(of: path) == .folder else {
      let bytes = try Files.contents(of: path, limit: byteLimit)
      do { return try certificates(in: bytes) } catch {
        throw error.naming(Files.displayName(path))
      }
    }
    let paths = try Files.names(in: path).map { Files.join(path, $0) }
    let found = paths.filter { Files.kind(of: $0) == .file }.flatMap { (try? load($0)) ?? [] }
    guard !found.isEmpty else {
      throw InputError("holds no certificate in PEM or DER form", in: path)
    }
    return found
  }

  package static func certificates(in bytes: [UInt8]) throws(InputError) -> [[UInt8]] {
    if bytes.count > 2, bytes[0] == 0x30, (0x81...0x83).contains(bytes[1]) {
      return splitDER(bytes)
    }
    let text = String(decodingFile: try SmallFile(bytes: bytes).utf8())
    var found: [[UInt8]] = []
    var line = 1
    for (index, block) in text.components(separatedBy: "-----BEGIN ").enumerated() {
      defer { line += block.utf8.count { $0 == 0x0A } }
      let parts = block.components(separatedBy: "-----")
      guard index > 0, parts[0].hasSuffix("CERTIFICATE") else { continue }
      // A variable pasted from a CI system may spell its line ends out.
      guard parts.count > 2, parts[2].hasPrefix("END"),
        let der = [UInt8](
          base64: parts[1].substituting("\\n", with: "").substituting("\\r", with: ""))
      else { throw InputError("this PEM certificate is cut short or damaged", line: line) }
      found.append(der)
    }
    guard found.isEmpty else { return found }
    if bytes.isEmpty { throw InputError("is empty") }
    throw InputError(
      text.includes("PRIVATE KEY")
        ? "holds a private key; give the CA's certificate"
        : "holds no certificate in PEM or DER form")
  }

  /// Cuts joined files at each outer SEQUENCE. What is damaged is kept, for libcrypto to refuse.
  private static func splitDER(_ bytes: [UInt8]) -> [[UInt8]] {
    bytes.withReader { file in
      var input = file
      var found: [[UInt8]] = []
      while let tag = input.peek(UInt8.self) {
        guard tag > 0x20 else {
          input = input.dropFirst(1)
          continue
        }
        let lengthBytes = Int(input.peek(UInt8.self, at: 1) ?? 0) - 0x80
        var rest = input.dropFirst(2)
        let length =
          tag == 0x30 && (1...3).contains(lengthBytes)
          ? try? rest.readInteger(byteCount: lengthBytes) : nil
        found.append(input.read(upTo: length.map { 2 + lengthBytes + $0 } ?? input.count).array)
      }
      return found
    }
  }
}
