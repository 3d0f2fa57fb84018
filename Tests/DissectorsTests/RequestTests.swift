import Dissectors
import Evidence
import Synthetic
import Testing
import Text

@Suite struct RequestTests {
  private func details(_ turns: [Turn], segmentSize: Int = 16_000) throws
    -> CleartextRequest.Details
  {
    let listener = Listener()
    listener.observer.keepsRequests = true
    listener.feed(exchange(turns, segmentSize: segmentSize))
    let seen = try #require(listener.finish().first)
    #expect(!String(reflecting: seen.observation).includes("SECRET"))
    return try #require(seen.request?.details)
  }

  @Test(
    arguments: [
      ("/a/b?t=SECRET", "", "/a/b", false), ("/a;jsessionid=SECRET", "", "/a", false),
      ("/a#SECRET", "Cookie: SECRET\r\n", "/a", true),
      ("/", "AUTHORIZATION: Basic SECRET\r\n", "/", true),
      ("http://u:SECRET@a.example/p?SECRET", "", "/p", true),
      ("http://a.example?u=SECRET/x", "Proxy-Authorization: SECRET\r\n", "/", true),
    ], [1, 16_000])
  func keepsThePathAndNoSecret(_ sample: (String, String, String, Bool), segmentSize: Int) throws {
    let (target, header, path, hasCredentials) = sample
    let head = "PUT \(target) HTTP/1.1\r\nHost: a.example\r\nUser-Agent: Demo/1\r\n\(header)\r\n"
    let seen = try details([client(head)], segmentSize: segmentSize)
    #expect([seen.method, seen.path, seen.userAgent] == ["PUT", path, "Demo/1"])
    #expect(seen.hasCredentials == hasCredentials)
  }

  @Test(
    arguments: [
      ("HTTP/1.1 301 Moved\r\nLOCATION: HTTPS://a/?SECRET\r\n\r\n", true),
      ("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 307 T\r\nLocation:https://a\r\n\r\n", true),
      ("HTTP/1.1 302 Found\r\nLocation: /?to=https://a\r\n\r\n", false),
      ("HTTP/1.1 201 Created\r\nLocation: https://a\r\n\r\n", false),
      ("HTTP/1.1 301 Moved\r\nServer: cut", nil), ("SSH-2.0\r\n\r\n", nil),
    ] as [(String, Bool?)], [1, 16_000])
  func tellsARedirectFromTheAnswer(_ sample: (String, Bool?), segmentSize: Int) throws {
    let turns = [client("GET / HTTP/1.1\r\nHost: a\r\n\r\n"), server(sample.0), .serverCloses]
    #expect(try details(turns, segmentSize: segmentSize).redirectsToHTTPS == sample.1)
  }

  @Test func readsHTTP2() throws {
    // :method GET from the static table, then :path, :authority and cookie as literals.
    let block =
      [0x82, 0x04, 9] + utf8("/a?SECRET") + [0x01, 1] + utf8("h") + [0x60, 6] + utf8("SECRET")
    let frame = [0, 0, UInt8(block.count), 1, 4, 0, 0, 0, 1] + block
    let seen = try details([.client(utf8("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n") + frame)])
    #expect([seen.method, seen.path] == ["GET", "/a"] && seen.hasCredentials)
  }
}
