import Evidence

extension Rule {
  package static let certificateTrust: Rule = Rule(
    id: "cert-trust", title: "Certificate trust", since: .ios9,
    demand: "There is no valid path to a root that ships with the OS or that the user installed.",
    fix: "Use a certificate from a public CA, or install and trust the root on the device.",
    relaxedBy: onlyCode,
    check: .certificate { trial, chain, _ in
      switch chain.trust {
      case .trusted: .passed
      case .untrusted(let fault):
        .failed(violation(fault, chain, wentThrough: trial.observation.outcome == .established))
      case .unknown(let doubt): .hidden(finding(doubt, chain))
      }
    })

  private static func violation(_ fault: Trust.Fault, _ chain: Chain, wentThrough: Bool)
    -> Violation
  {
    var violation: Violation =
      switch fault {
      case .selfSigned:
        .ofSystemTrust("self-signed certificate", "The server's certificate is self-signed.")
      case .unknownRoot:
        .ofSystemTrust(
          "untrusted root",
          "The chain ends at \"\(chain.path.last?.issuer ?? "")\", which is no trusted root.")
      case .badSignature:
        .ofSystemTrust("wrong certificate signature", "A signature in the chain is wrong.")
      case .invalidPath:
        .ofSystemTrust(
          "invalid certificate chain",
          "An issuer in the chain is no CA, or breaks a constraint set on it.")
      }
    if fault == .badSignature || fault == .invalidPath {
      violation.fix = "Reissue the certificate and serve its own chain."
    } else if wentThrough {
      violation.fix = """
        The client carried on, so the app probably has its own root: name it with --ca-file. \
        Otherwise use a public CA, or install and trust the root on the device.
        """
    }
    return violation
  }

  private static func finding(_ doubt: Trust.Doubt, _ chain: Chain) -> Finding {
    let root = "\"\(chain.path.last?.issuer ?? "")\""
    let (summary, message, remedy) =
      switch doubt {
      case .noRootStore:
        (
          "no root store on this machine",
          "This machine has no root store to check the chain against.",
          "Install ca-certificates, or name roots with --trust-store."
        )
      case .issuerMissing:
        (
          "issuer not sent",
          "The server did not send the certificate of \(root). Apple's client would download it.",
          "Add --probe to fetch it, and have the server send its whole chain."
        )
      case .rootKeyMissing:
        (
          "root's key not on this machine",
          "The chain leads to \(root), which Apple ships but this machine lacks.",
          "Name that root with --trust-store or --ca-file."
        )
      case .retiredRoot:
        (
          "root since retired",
          "The chain leads to \(root), which Apple has since retired; it may have been trusted at the time.",
          "Add --probe to check the server's present chain."
        )
      case .unlistedRoot:
        (
          "root not on Apple's list",
          "This machine trusts \(root), but atscap's list of Apple's roots lacks it: it is private, or newer.",
          "If the device trusts it, name it with --ca-file."
        )
      case .uncheckable:
        (
          "chain cannot be checked",
          "libcrypto cannot parse a certificate of the chain or check its path.",
          "Export the chain with atscap show --pem and inspect it."
        )
      }
    return Finding(.hidden, rule: "cert-trust", summary: summary, message: message, remedy: remedy)
  }
}
