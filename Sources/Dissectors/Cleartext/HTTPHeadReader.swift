import Evidence
import Wire

/// Reads the head of an HTTP/1 request (RFC 9112) a line at a time.
struct HTTPHeadReader {
  static let headLimit: Int = 256 << 10

  enum State {
    case reading, complete, notHTTP
  }

  private(set) var request: CleartextRequest = CleartextRequest()
  /// The authority of a CONNECT, or of the absolute URL that a proxy is asked for.
  private(set) var target: String?
  private(set) var line: [UInt8] = []
  private var hasRequestLine: Bool = false
  private var byteCount: Int = 0

  /// Whether the bytes begin with a method and a space; nil when there are too few to tell.
  static func beginsRequest(_ bytes: ByteReader) -> Bool? {
    for index in 0...24 {
      guard let byte = bytes.peek(UInt8.self, at: index) else { return nil }
      if byte == 0x20 { return index >= 3 }
      guard byte.isLetter || index > 0 && (byte == 0x2D || byte == 0x5F) else { return false }
    }
    return false
  }

  static func beginsWithCommonMethod(_ bytes: ByteReader) -> Bool {
    let openings: [StaticString] = [
      "GET /", "POST /", "HEAD /", "PUT /", "DELETE /", "PATCH /", "OPTIONS /", "GET http://",
      "POST http://",
    ]
    return openings.contains { bytes.starts(with: $0) }
  }

  /// Whether what was read is surely HTTP, even if it ends here.
  var isRequest: Bool { hasRequestLine || line.withReader(Self.beginsWithCommonMethod) }

  /// Leaves `input` after the head, or after the line that showed it to be something else.
  @_lifetime(input: copy input)
  mutating func receive(_ input: inout ByteReader) -> State {
    while !input.isEmpty {
      let end = input.firstIndex(of: 0x0A)
      let piece = input.prefix(end ?? input.count)
      if !hasRequestLine, piece.withUnsafeBytes({ $0.contains { $0 < 0x20 && $0 != 0x0D } }) {
        return .notHTTP
      }
      line.append(bytes: piece)
      input = input.dropFirst(piece.count + 1)
      byteCount += piece.count + 1
      guard byteCount <= Self.headLimit else { return isRequest ? .complete : .notHTTP }
      guard end != nil else { break }
      var whole = line
      line = []
      if whole.last == 0x0D { whole.removeLast() }
      if hasRequestLine, whole.isEmpty {
        request.isComplete = true
        return .complete
      }
      if hasRequestLine {
        whole.withReader { readHeader($0) }
      } else if !whole.withReader({ readRequestLine($0) }) {
        return .notHTTP
      }
    }
    return .reading
  }

  private mutating func readRequestLine(_ line: ByteReader) -> Bool {
    guard line.dropFirst(line.count - 9).starts(with: " HTTP/1."),
      let space = line.firstIndex(of: 0x20)
    else { return false }
    hasRequestLine = true
    let url = line.prefix(line.count - 9).dropFirst(space + 1)
    request.isConnect = line.starts(with: "CONNECT ")
    if request.isConnect {
      target = CleartextRequest.authority(url)
    } else if url.prefix(7).text.asciiLowercased == "http://" {
      target = CleartextRequest.authority(url.dropFirst(7))
    }
    return true
  }

  private mutating func readHeader(_ line: ByteReader) {
    guard let colon = line.prefix(13).firstIndex(of: UInt8(ascii: ":")) else { return }
    var value = line.dropFirst(colon + 1)
    while let byte = value.peek(UInt8.self), byte <= 0x20 { value = value.dropFirst(1) }
    while let byte = value.peek(UInt8.self, at: value.count - 1), byte <= 0x20 {
      value = value.prefix(value.count - 1)
    }
    request.read(header: line.prefix(colon).text.asciiLowercased, value)
  }
}

extension CleartextRequest {
  mutating func read(header name: String, _ value: ByteReader) {
    switch name {
    case "host", ":authority": if host == nil, !value.isEmpty { host = Self.authority(value) }
    case "user-agent" where agent == nil:
      agent = Agent(userAgent: value.prefix(1024))
      if agent == .foreign { library = Library(userAgent: value) }
    case "content-type":
      if value.starts(with: "application/ocsp-request") { agent = .certificateCheck }
    default: break
    }
  }
}
