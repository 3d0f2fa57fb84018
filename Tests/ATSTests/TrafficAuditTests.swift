import ATS
import Advice
import Dissectors
import Evidence
import Pipeline
import PropertyList
import Testing

@Suite struct TrafficAuditTests {
  static let ids = [
    "unused-exception", "wide-exception", "deep-subdomain", "unconfirmed-exception",
  ]

  private func findings(_ settings: String..., after traffic: [Observation], gap: String? = nil)
    throws -> [AuditFinding]
  {
    var recording = Recording()
    for observation in traffic { recording.add(observation) }
    return audit(try infoPlist(settings), traffic: TrafficAudit(recording, gap: gap)).findings
      .filter { Self.ids.contains($0.rule.id) }
  }

  @Test func saysNothingOfAnExceptionThatFits() throws {
    let settings = domains(entry("a.example", insecure, minimum("1.1")), entry("b.example"))
    #expect(try findings(settings, after: [http(), tls(version: "1.1", suite: "0xC013")]).isEmpty)
  }

  @Test func findsUnusedExceptions() throws {
    let settings = domains(entry("a.example", insecure), entry("b.example", noFS))
    let found = try findings(media, settings, after: [tls(), made(by: "apsd", http())])
    #expect(found.map(\.rule.id) == Array(repeating: "unused-exception", count: 3))
    #expect(
      found.map(\.line) == [2, 4, 6] && found.map(\.domain) == [nil, "a.example", "b.example"])
  }

  @Test func narrowsKeys() throws {
    let settings = domains(entry("a.example", insecure, noFS, minimum("1.0")))
    let found = try findings(settings, after: [tls(version: "1.1", suite: "0xC013")])
    #expect(found.map(\.rule.id) == ["wide-exception"] && found.first?.line == 3)
    #expect(found.first?.correction?.membersAsJSON == compact(entry("a.example", minimum("1.1"))))
  }

  @Test func narrowsSubdomainsAndKeepsWhatIsStricter() throws {
    let settings = domains(entry("a.example", subdomains, insecure, minimum("1.3")))
    let found = try findings(settings, after: [http("x.y.a.example")])
    #expect(found.map(\.rule.id) == ["wide-exception", "deep-subdomain"])
    #expect(found.map(\.line) == [3, 4])
    let narrower = [
      entry("a.example", subdomains, minimum("1.3")),
      entry("x.y.a.example", insecure, minimum("1.3")),
    ]
    #expect(found.first?.correction?.membersAsJSON == compact(narrower.joined(separator: ",")))
  }

  @Test func namesTheHostsThatNeedAGlobalKey() throws {
    let traffic = [try http(), try tls("b.example"), try tls("c.example", leaf: nil)]
    let found = try findings(arbitrary, after: traffic)
    #expect(found.map(\.rule.id) == ["wide-exception"])
    expect(found.first?.message, has: "only a.example needed", "c.example might")
    #expect(try findings(arbitrary, localNetworking(true), after: traffic).isEmpty)
  }

  @Test func neverCallsUnusedWhatHiddenEvidenceMightNeed() throws {
    let settings = domains(entry("a.example", insecure, noFS))
    let unnamed = with(try http()) { $0.host = .hidden }
    for (traffic, gap, words) in [
      ([try tls(version: "1.3", suite: "0x1301", leaf: nil)], nil, "evidence about a.example"),
      ([unnamed], nil, "hides the name of a host"), ([try tls()], "it is cut", "but it is cut"),
      ([try http(), try tls(leaf: nil)], nil, "no need for NSExceptionRequiresForwardSecrecy"),
    ] as [([Observation], String?, String)] {
      let found = try findings(settings, after: traffic, gap: gap)
      #expect(found.map(\.rule.id) == ["unconfirmed-exception"] && found.first?.severity == .note)
      expect(found.first?.message, has: words)
    }
  }

  @Test func anUntrustedCertificateMayBeWhyAnExceptionIsThere() throws {
    let untrusted = try tls(#"a.example"#, #""trusted": false"#)
    #expect(try findings(domains(entry("a.example", insecure)), after: [untrusted]).isEmpty)
  }
}
