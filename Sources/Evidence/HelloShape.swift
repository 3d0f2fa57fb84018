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
}
