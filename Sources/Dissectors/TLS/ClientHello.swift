import Evidence
import Wire

/// RFC 8446 §4.1.2.
package struct ClientHello {
  /// How many entries of each list are kept; several times what any client sends.
  package static let listLimit: Int = 2048

  package var shape: HelloShape = HelloShape(legacyVersion: .tls12)
  package var random: ClientRandom?
  /// The first bytes of a session id, enough to see whether the server echoes it.
  package var sessionIDPrefix: UInt64?
  package var serverName: String?

  init() {}

  package init(parsing body: ByteReader) throws(ParseError) { try replace(byParsing: body) }

  /// Reuses this hello's lists, since allocating them costs more than the parse.
  mutating func replace(byParsing body: ByteReader) throws(ParseError) {
    var input = body
    shape.empty()
    serverName = nil
    shape.legacyVersion = ProtocolVersion(rawValue: try input.read())
    random = try ClientRandom(parsing: &input)
    sessionIDPrefix = try input.readVector(lengthBytes: 1).peek()
    let suites = try input.readVector(lengthBytes: 2)
    shape.hasGREASE = suites.peek(UInt16.self)?.isGREASE ?? false
    Self.read(suites, into: &shape.suites)
    _ = try input.readVector(lengthBytes: 1)
    guard !input.isEmpty else { return }
    try forEachExtension(in: input.readVector(lengthBytes: 2)) { type, data throws(ParseError) in
      guard !type.rawValue.isGREASE, shape.extensions.count < Self.listLimit else { return }
      shape.extensions.append(type.rawValue)
      // Only a damaged name could change a verdict, so other damage is passed over.
      if type == .serverName { try readServerName(data) } else { try? read(type, data) }
    }
  }

  /// The SSL 2 form, which older clients also use to offer TLS (RFC 5246 §E.2).
  init(parsingSSL2 body: ByteReader) throws(ParseError) {
    var input = body
    shape = HelloShape(legacyVersion: ProtocolVersion(rawValue: try input.read()))
    let specsLength = try input.readInteger(byteCount: 2)
    try input.skip(4)
    var specs = try input.readSlice(specsLength).prefix(3 * Self.listLimit)
    while let spec = try? specs.readInteger(byteCount: 3) {
      if let suite = UInt16(exactly: spec) { shape.suites.append(suite) }
    }
  }

  /// RFC 6066 §3.
  private mutating func readServerName(_ data: ByteReader) throws(ParseError) {
    guard !data.isEmpty else { return }
    var input = data
    var names = try input.readVector(lengthBytes: 2)
    while !names.isEmpty {
      let isHostName = try names.read(UInt8.self) == 0
      let name = try names.readVector(lengthBytes: 2)
      if isHostName, serverName == nil, !name.isEmpty {
        serverName = name.prefix(Host.nameLimit).text
      }
    }
  }

  private mutating func read(_ type: ExtensionType, _ data: ByteReader) throws(ParseError) {
    var input = data
    switch type {
    case .supportedVersions: Self.read(try input.readVector(lengthBytes: 1), into: &shape.versions)
    case .supportedGroups: Self.read(try input.readVector(lengthBytes: 2), into: &shape.groups)
    case .signatureAlgorithms:
      Self.read(try input.readVector(lengthBytes: 2), into: &shape.signatureSchemes)
    case .compressCertificate: shape.certificateCompression = input.peek(at: 1)
    case .alpn where shape.firstALPN.isEmpty:
      shape.firstALPN.append(bytes: try firstProtocolName(in: data))
    default: break
    }
  }

  private static func read(_ list: ByteReader, into values: inout [UInt16]) {
    if !values.isEmpty { values.removeAll(keepingCapacity: true) }
    for offset in stride(from: 0, to: min(list.count, 2 * listLimit), by: 2) {
      if let value: UInt16 = list.peek(at: offset), !value.isGREASE { values.append(value) }
    }
  }
}

/// RFC 8446 §4.2.
@inline(__always)
func forEachExtension(
  in list: ByteReader, _ visit: (ExtensionType, ByteReader) throws(ParseError) -> Void
) throws(ParseError) {
  var input = list
  while !input.isEmpty {
    let type = ExtensionType(rawValue: try input.read())
    try visit(type, input.readVector(lengthBytes: 2))
  }
}

/// RFC 7301 §3.1.
@_lifetime(copy data)
func firstProtocolName(in data: ByteReader) throws(ParseError) -> ByteReader {
  var names = data.dropFirst(2)
  return try names.readVector(lengthBytes: 1)
}
