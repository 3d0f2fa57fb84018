import Evidence
import Wire

/// What changes no verdict but says whose fault a failure is, or where evidence came from.
package enum Notes {
  package static let ownRequestTopic: String = "os-request"

  /// Every topic, with what it means.
  package static let topics: [(id: String, meaning: String)] = [
    (
      ownRequestTopic,
      "An OCSP, issuer or captive-portal request that the OS makes for itself. ATS does not apply."
    ),
    (
      "client-stack",
      "The client is not Apple's stack (Dart, curl, a managed HTTP client), so ATS may not govern it."
    ),
    ("ats-off", "Apple's stack offered 3DES, which it does only when ATS is off or not involved."),
    ("client-offer", "The client offered nothing that ATS accepts, so the server may be fine."),
    (
      "api",
      "The load is allowed if a web view or AVFoundation made it, which a capture does not show."
    ),
    (
      "debugging-proxy",
      "A debugging proxy issued the certificate, so the handshake is not the server's."
    ),
    (
      "resumed",
      "The chain is borrowed from an earlier handshake with the same host, address and port."
    ),
    ("probed", "The chain was fetched from the server by --probe, and is judged at that time."),
    ("inferred", "The verdict rests on something that no Apple document or source states."),
    ("dns-name", "The host's name comes from a DNS answer, because the hello was not captured."),
    ("ech", "The hello offers Encrypted Client Hello, so the visible name may be a cover."),
    ("handshake-ended", "One side ended the handshake before it finished."),
    ("expires-soon", "The probed server's certificate expires within 30 days."),
    ("issuer-fetched", "The probed server leaves out an issuer, which was fetched by its AIA URL."),
    ("client-certificate", "The probed server asks for a client certificate."),
    ("local-host", "The probed host is a local one, to which ATS does not apply."),
    ("exception", "The probed host's present exception is not needed, or would be replaced."),
    ("https", "How the host of a probed http URL fares over https."),
  ]

  /// The OS's own cleartext requests are recognised by process or by what they say, never by host.
  package static func ownRequest(of observation: Observation) -> Finding? {
    guard let request = observation.request, !request.isConnect else { return nil }
    let isByTrustDaemon = observation.owner?.process?.name == "trustd"
    guard isByTrustDaemon || request.agent == .certificateCheck || request.agent == .captivePortal
    else { return nil }
    let purpose = request.agent == .captivePortal ? "captive-portal check" : "certificate check"
    var note = Finding(
      .note, rule: ownRequestTopic, summary: purpose,
      message: "This is a \(purpose), which the system makes outside ATS.")
    note.frame = observation.firstStep(.request, from: .client)?.moment.frame
    return note
  }

  package static func add(to findings: inout [Finding], for trial: Trial, verdict: Verdict) {
    func note(_ topic: String, _ summary: String, _ message: String) {
      findings.append(Finding(.note, rule: topic, summary: summary, message: message))
    }
    let observation = trial.observation
    if let proxy = observation.chain.value?.interceptor {
      note(
        "debugging-proxy", "certificate from \(proxy)",
        "\(proxy) issued this certificate, so the handshake says nothing about the server. Record without the proxy."
      )
    }
    if verdict == .fail, offeredNothingBetter(trial, findings) {
      note(
        "client-offer", "client offered nothing better",
        "The client offered nothing better, so the server may be fine: atscap probe will tell.")
    }
    if observation.clientStack == .other, verdict == .fail || verdict == .excepted {
      note(
        "client-stack", "not Apple's stack",
        "This client is not Apple's stack, so ATS may not govern it.")
    } else if observation.offer?.showsATSOff == true {
      note(
        "ats-off", "ATS was off",
        "ATS was off for this connection, or not involved: the client offered 3DES.")
    }
    if observation.outcome == .serverRefused || observation.outcome == .clientAborted,
      observation.negotiation.value != nil, observation.chain.obstacle != .refused
    {
      var ending = HiddenEvidence.refusal(in: observation, rule: "handshake-ended")
      (ending.status, ending.remedy) = (.note, nil)
      findings.append(ending)
    }
    if observation.chainSource == .resumed {
      note(
        "resumed", "chain borrowed",
        "The session was resumed; its chain is borrowed from an earlier handshake with the same server."
      )
    } else if let time = observation.probedAt, observation.isNegotiationProbed {
      note(
        "probed", "handshake probed",
        "The version, suite and chain are those of a probe on \(time.date), not of the captured connection."
      )
    } else if let time = observation.probedAt {
      note(
        "probed", "chain probed",
        "The chain was fetched from the server on \(time.date), not seen in the capture.")
    }
    if observation.host.source == .dns {
      note(
        "dns-name", "name from DNS", "The hello was not captured; the name comes from a DNS answer."
      )
    }
    if observation.offersECH {
      note(
        "ech", "Encrypted Client Hello",
        "The hello offers Encrypted Client Hello, really or as a decoy; the visible name was judged."
      )
    }
  }

  private static func offeredNothingBetter(_ trial: Trial, _ findings: [Finding]) -> Bool {
    guard let offer = trial.observation.offer, trial.observation.negotiation.value != nil else {
      return false
    }
    let failed = findings.filter { $0.status == .fail }.map(\.rule)
    let minimum = trial.policy.effectiveMinimumVersion(on: trial.profile, assuming: trial.app)
    if failed.contains(Rule.tlsVersion.id), offer.highestVersion < minimum { return true }
    return (failed.contains(Rule.forwardSecrecy.id) || failed.contains(Rule.cipherSuite.id))
      && !offer.suites.contains {
        trial.policy.accepts($0, on: trial.profile)
          && (!$0.isTLS13 || offer.highestVersion == .tls13)
      }
  }
}
