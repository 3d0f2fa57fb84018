import Wire

extension Command {
  static let read: Command = Command(
    name: "read", operands: "FILE...", summary: "Judge every connection in captures.",
    details:
      "A FILE is pcap or pcapng, compressed or not, or a JSON report. - is standard input, and a folder means the captures in it or, if it has none, the reports.",
    options: Option.policy + Option.traffic + Option.probing + [.strict]
      + Option.everyFormat,
    examples: [
      ("atscap read trace.pcapng --plist Demo.app", "What would ATS block in this app's traffic?"),
      ("atscap read trace.pcapng --probe", "Also check the certificates that TLS 1.3 hides."),
      ("atscap read trace.pcap --os all", "Which hosts work on some OS versions only?"),
      (
        "tcpdump -U -w - | atscap read - --format ndjson",
        "One line for each connection, as it happens."
      ),
    ]
  ) { arguments throws(InputError) in
    let traffic = try Inputs(
      arguments, paths: arguments.operands, jury: arguments.jury(), for: .reading)
    return try traffic.report(arguments, to: Destination(arguments, alsoRead: traffic.paths)) { _ in
      arguments.repeating(Option.policy + Option.traffic)
    }
  }
}
