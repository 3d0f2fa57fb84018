import Evidence

extension Rule {
  package static let certificateTrust: Rule = Rule(
    id: "cert-trust", title: "Certificate trust", since: .ios9,
    demand: "There is no valid path to a root that ships with the OS or that the user installed.",
    fix: "Use a certificate from a public CA, or install and trust the root on the device.",
    relaxedBy: onlyCode,
    errorCodes: ErrorCode.ofSystemTrust + [-1203, -9812, -9813, ErrorCode.trustViolation],
    check: .certificate { context, chain, _ in
      let root = chain.path.last?.issuer ?? ""
      let wentThrough = context.facts.outcome == .established
      return switch chain.trust {
      case .trusted: .passed
      case .untrusted(let fault):
        .failed(.ofSystemTrust(Untrusted(fault: fault, root: root, wentThrough: wentThrough)))
      case .unknown(let doubt): .hidden(InDoubt(doubt: doubt, root: root))
      }
    })
}

private struct Untrusted: Reason {
  let fault: Trust.Fault
  let root: String
  let wentThrough: Bool

  var words: Words {
    let ownRoot: Wording = """
      The client carried on, so the app probably has its own root: name it with \(.userRoots). \
      Otherwise use a public CA, or install and trust the root on the device.
      """
    let reissue: Wording = "Reissue the certificate and serve its own chain."
    return switch fault {
    case .selfSigned:
      Words(
        "self-signed certificate", "The server's certificate is self-signed.",
        remedy: wentThrough ? ownRoot : nil)
    case .unknownRoot:
      Words(
        "untrusted root", "The chain ends at \"\(root)\", which is no trusted root.",
        remedy: wentThrough ? ownRoot : nil)
    case .badSignature:
      Words("wrong certificate signature", "A signature in the chain is wrong.", remedy: reissue)
    case .invalidPath:
      Words(
        "invalid certificate chain",
        "An issuer in the chain is no CA, or breaks a constraint set on it.", remedy: reissue)
    }
  }
}

private struct InDoubt: Reason {
  let doubt: Trust.Doubt
  let root: String

  var words: Words {
    switch doubt {
    case .noRootStore:
      Words(
        "no root store on this machine",
        "This machine has no root store to check the chain against.",
        remedy: "Install ca-certificates, or name roots with \(.publicRoots).")
    case .issuerMissing:
      Words(
        "issuer not sent",
        "The server did not send the certificate of \"\(root)\". Apple's client would download it.",
        remedy: "Add \(.probe) to fetch it, and have the server send its whole chain.")
    case .rootKeyMissing:
      Words(
        "root's key not on this machine",
        "The chain leads to \"\(root)\", which Apple ships but this machine lacks.",
        remedy: "Name that root with \(.publicRoots) or \(.userRoots).")
    case .retiredRoot:
      Words(
        "root since retired",
        "The chain leads to \"\(root)\", which Apple has since retired; it may have been trusted at the time.",
        remedy: "Add \(.probe) to check the server's present chain.")
    case .unlistedRoot:
      Words(
        "root not on Apple's list",
        "This machine trusts \"\(root)\", but atscap's list of Apple's roots lacks it: it is private, or newer.",
        remedy: "If the device trusts it, name it with \(.userRoots).")
    case .uncheckable:
      Words(
        "chain cannot be checked",
        "libcrypto cannot parse a certificate of the chain or check its path.",
        remedy: "Export the chain with \(.chainExport) and inspect it.")
    }
  }
}
