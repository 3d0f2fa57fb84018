import Platform
import PropertyList
import Wire

extension SmallFile {
  init(propertyList path: String) throws(InputError) {
    try self.init(path, limit: Limits.propertyList.byteCount)
  }

  /// What `Document.parse` takes: text in UTF-8, and a binary form as it is.
  func propertyList() throws(InputError) -> [UInt8] {
    // The parser names an archive or an overlong file for what it is.
    let isText =
      !Document.isBinary(bytes) && !bytes.starts(with: "PK".utf8)
      && bytes.count <= Limits.propertyList.byteCount
    return isText ? try utf8() : bytes
  }
}
