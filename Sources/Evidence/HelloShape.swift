import Wire

/// The part of a ClientHello that says which software the client is. GREASE values are left out.
package struct HelloShape: Equatable, Sendable {
  package var legacyVersion: ProtocolVersion
  package var suites: [UInt16] = []
  package var extensions: [UInt16] = []
  package var versions: [UInt16] = []
  package var groups: [UInt16] = []
  package var signatureSchemes: [UInt16] = []
  package var certificateCompression: UInt16?
  package var firstALPN: [UInt8] = []
  package var hasGREASE: Bool = false

  package init(legacyVersion: ProtocolVersion) { self.legacyVersion = legacyVersion }

  package func has(_ type: ExtensionType) -> Bool { extensions.contains(type.rawValue) }

  package mutating func empty() {
    extensions.removeAll(keepingCapacity: true)
    versions.removeAll(keepingCapacity: true)
    groups.removeAll(keepingCapacity: true)
    signatureSchemes.removeAll(keepingCapacity: true)
    firstALPN.removeAll(keepingCapacity: true)
    certificateCompression = nil
  }

  package func hash(with hasher: QuickHash) -> UInt64 {
    var state = UInt64(legacyVersion.rawValue) << 16 | UInt64(certificateCompression ?? 0)
    func add(_ bytes: UnsafeRawBufferPointer) {
      state = hasher.mix(state, hasher.hash(ByteReader(bytes.bytes)))
    }
    suites.withUnsafeBytes(add)
    extensions.withUnsafeBytes(add)
    versions.withUnsafeBytes(add)
    groups.withUnsafeBytes(add)
    signatureSchemes.withUnsafeBytes(add)
    firstALPN.withUnsafeBytes(add)
    return hasGREASE ? ~state : state
  }
}
