import Support
import Testing

@Suite struct ManagementTests {
  @Test(arguments: ["text", "json", "html", "markdown", "sarif", "junit"])
  func givesTheServersFixAndNoKey(format: String) throws {
    let result = try atscap(
      "read", "demo.pcapng", "--ca-file", "ca.pem", "--plist", "demo.plist", "--assume",
      "management", "--format", format)
    #expect(result.status == 1)
    #expect(result.errors.contains("--plist has no effect"))
    #expect(result.prose.contains("IIS:"))
    #expect(!result.output.contains("NSException") && !result.output.contains("atscap suggest"))
  }

  @Test func suggestHasNothingToOffer() throws {
    let result = try atscap("suggest", "demo.pcapng", "--assume", "management")
    #expect(result.status == 2 && result.errors.contains("no Info.plist"))
  }

  @Test(arguments: ["mdm", "MDM", "management"]) func canBeLookedUp(word: String) throws {
    let result = try atscap("explain", word)
    #expect(
      result.prose.contains("--assume management") && result.prose.contains("remotemanagement"))
  }
}
