import ATS
import Evidence
import Synthetic
import Testing
import Trust

@Suite struct StapleTests {
  static let leaf = Minted.leaf(by: "Root")
  static let responder = Minted.responder(by: "Root")

  private static func revoked(by signer: Minted) -> Bytes {
    leaf.response(revoked: true, signedBy: signer.key, enclosing: [signer])
  }

  @Test(
    arguments: [
      (leaf.response(revoked: true), .revoked), (revoked(by: responder), .revoked),
      (leaf.response(revoked: false), .good),
      (leaf.response(revoked: true, signedBy: "Other"), .revokedByStranger),
      (revoked(by: .leaf("other.example", by: "Root")), .revokedByStranger),
      (revoked(by: responder.changing { $0.signingKey = "Other" }), .revokedByStranger),
      (revoked(by: responder.changing { $0.notAfter = DER.time("20260502") }), .revokedByStranger),
      (leaf.changing { $0.serialNumber = 2 }.response(revoked: true), .otherCertificate),
      (leaf.changing { $0.signingKey = "Other" }.response(revoked: true), .otherCertificate),
      (DER.sequence(DER.element(0x0A, [3])), .unreadable),
    ] as [(Bytes, Staple.Status)])
  func onlyAValidRevocationCounts(response: Bytes, status: Staple.Status) {
    let chain = inspect([Self.leaf], staple: response)
    #expect(chain.staple?.status == status)
    #expect(judge(chain).ids(.fail) == (status == .revoked ? ["cert-revoked"] : []))
  }

  @Test func aRevocationThatCannotBeCheckedIsHidden() {
    let leaf = Minted.leaf(by: "CA", with: Minted.issuerURL("http://ca.example/"))
    let judgement = judge(inspect([leaf], staple: leaf.response(revoked: true)))
    #expect(judgement.ids(.hidden) == ["cert-revoked", "cert-trust"])
  }
}
