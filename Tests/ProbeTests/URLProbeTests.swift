import Foundation
import Support
import Testing

/// `--probe` on an input that holds no packets.
@Suite(.needs()) struct URLProbeTests {
  @Test func asksTheServerThatAURLNames() throws {
    let server = try Server.openssl()
    let scratch = try Scratch()
    // Otherwise ATS leaves a loopback address alone, and nothing is left to ask.
    let plist = try scratch.plist(#""NSAllowsLocalNetworking": false"#)
    func read(_ options: String...) throws -> [String: Any] {
      let words = ["read", "https://\(server.address)/", "--plist", plist, "--ca-file", PKI.root]
      return try run([executable] + words + options + ["--format", "json"]).json().list(
        "connections")[0]
    }
    #expect(try read("--probe")["verdict"] as? String == "undetermined")
    let probed = try read("--probe", "--probe-private")
    #expect(probed["evidence"] as? String == "url" && probed["negotiation_probed"] as? Bool == true)
    #expect(probed.rules("fail") == ["cert-hostname"])
  }
}
