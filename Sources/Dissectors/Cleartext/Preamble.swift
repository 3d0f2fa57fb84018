import Evidence
import Wire

/// One direction of a TCP stream until its protocol is known: proxy messages, an HTTP request, or
/// whatever leads up to a STARTTLS-style upgrade.
///
/// HTTP counts only at the start of the stream or of a tunnel. TLS may also begin at any segment
/// or line, since a peer waits for the go-ahead before it upgrades.
final class Preamble {
  enum Finding {
    case tunnel(Tunnel, request: CleartextRequest?)
    case request(CleartextRequest)
    /// TLS begins with the bytes that come with this.
    case tls(TLSOpening)
  }

  private enum Mode {
    case start, http1, http2, hunting, done
  }

  private(set) var huntedByteCount: Int = 0
  private(set) var resemblesTLS: Bool = false
  /// Whether HTTP went by after the start, where it is not reported.
  private(set) var resemblesHTTP: Bool = false
  private(set) var hasGap: Bool = false
  /// Whether the reading ended before there was enough to rule out HTTP and TLS.
  private(set) var wasInterruptedUndecided: Bool = false

  private var mode: Mode = .start
  private var undecided: [UInt8] = []
  private var hasSOCKSGreeting: Bool = false
  private var http1: HTTPHeadReader = HTTPHeadReader()
  private var http2: HTTP2Reader = HTTP2Reader()

  var bufferedByteCount: Int { undecided.count + http1.line.count + http2.bufferedByteCount }

  func receive(_ bytes: ByteReader, _ found: (Finding, ByteReader) -> Void) {
    guard !undecided.isEmpty else { return read(bytes, segmentLength: bytes.count, found) }
    var joined = undecided
    undecided = []
    joined.append(bytes: bytes)
    joined.withReader { read($0, segmentLength: bytes.count, found) }
  }

  /// Ends the reading at a gap or at the end, and returns a request that was cut short.
  func interrupt(byGap: Bool) -> CleartextRequest? {
    let request =
      mode == .http2 ? http2.request : mode == .http1 && http1.isRequest ? http1.request : nil
    if byGap { hasGap = true }
    if mode == .start || mode == .http1 { wasInterruptedUndecided = true }
    undecided = []
    if mode != .done { mode = request == nil ? .hunting : .done }
    return request
  }

  private func read(_ bytes: ByteReader, segmentLength: Int, _ found: (Finding, ByteReader) -> Void)
  {
    var input = bytes
    while !input.isEmpty {
      switch mode {
      case .done: return
      case .http1: readHTTP1(&input, found)
      case .http2:
        guard http2.receive(input) else { return }
        mode = .done
        found(.request(http2.request), input)
      case .start, .hunting:
        let opening = TLSOpening(input)
        if opening != .other, opening != .tooFewBytes {
          mode = .done
          return found(.tls(opening), input)
        }
        do throws(ParseError) {
          if opening == .tooFewBytes { throw .truncated }
          if mode == .start {
            try readStart(&input, found)
          } else {
            hunt(&input, segmentLength: segmentLength)
          }
        } catch {
          undecided = input.array
          return
        }
      }
    }
  }

  /// Throws when there are too few bytes to tell.
  @_lifetime(input: copy input)
  private func readStart(_ input: inout ByteReader, _ found: (Finding, ByteReader) -> Void)
    throws(ParseError)
  {
    do throws(ParseError) {
      let message = try ProxyMessage(parsing: input, afterSOCKSGreeting: hasSOCKSGreeting)
      hasSOCKSGreeting = message.tunnel == nil
      input = input.dropFirst(message.byteCount)
      if let tunnel = message.tunnel { found(.tunnel(tunnel, request: nil), input) }
      return
    } catch {
      // A server's short SOCKS replies can pass for the start of a request, but TLS ends the doubt.
      if error == .truncated, input.firstIndex(of: "\u{16}\u{3}") == nil { throw error }
    }
    if input.starts(with: "\r\n") {
      input = input.dropFirst(2)
      return
    }
    if input.starts(with: HTTP2Reader.preface) {
      mode = .http2
      return
    }
    if input.isPrefix(of: HTTP2Reader.preface) { throw .truncated }
    guard let isRequest = HTTPHeadReader.beginsRequest(input) else { throw .truncated }
    mode = isRequest ? .http1 : .hunting
  }

  @_lifetime(input: copy input)
  private func readHTTP1(_ input: inout ByteReader, _ found: (Finding, ByteReader) -> Void) {
    let before = input.count
    switch http1.receive(&input) {
    case .reading: return
    case .notHTTP:
      huntedByteCount += max(before - input.count, 1)
      mode = .hunting
    case .complete:
      let request = http1.request
      mode = request.isConnect ? .start : .done
      if let (host, port) = http1.target.map(Host.split) {
        let kind: Tunnel.Kind = request.isConnect ? .connect : .httpProxy
        let tunnel = Tunnel(kind: kind, host: host, port: port ?? (request.isConnect ? 443 : 80))
        found(.tunnel(tunnel, request: request), input)
      }
      if !request.isConnect { found(.request(request), input) }
    }
    http1 = HTTPHeadReader()
  }

  /// Moves on to the next place where TLS could begin.
  @_lifetime(input: copy input)
  private func hunt(_ input: inout ByteReader, segmentLength: Int) {
    if TLSOpening.resemblesRecord(input) { resemblesTLS = true }
    if input.starts(with: "HTTP/1.") || HTTPHeadReader.beginsWithCommonMethod(input) {
      resemblesHTTP = true
    }
    // Any of the bytes that were held back may have begun a segment.
    let skipped =
      input.count > segmentLength
      ? 1 : input.firstIndex(of: "\n\u{16}").map { $0 + 1 } ?? input.count
    huntedByteCount += skipped
    input = input.dropFirst(skipped)
  }
}
