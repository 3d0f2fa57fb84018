import Capture
import Dissectors
import Evidence
import Packets
import Text

extension Intake.Census {
  mutating func addWarnings(decoder: PacketDecoder, tally: Observer.Tally, filter: PacketFilter?) {
    for (linkType, count) in decoder.unknownLinkTypes.sorted(by: {
      $0.key.rawValue < $1.key.rawValue
    }).prefix(8) {
      warn(
        "unknown-link-type",
        "link type \(linkType.rawValue) is not supported, so \(counted(count, "packet")) could not be read"
      )
    }
    for (linkType, cause) in (filter?.failures ?? [:]).sorted(by: {
      $0.key.rawValue < $1.key.rawValue
    }).prefix(8) {
      warn(
        "filter-failed",
        "packets of link type \(linkType.rawValue) were left out, because the filter does not compile for them: \(cause)"
      )
    }
    if tally.cut > 0 || cutPacketCount > 0 && decoder.undecodedCount > 0 {
      warn(
        "snapshot-length",
        "the snapshot length cut \(counted(cutPacketCount, "packet")), some to \(min(shortestCut, 1 << 20)) bytes, which hides handshakes; record with tcpdump -s 0"
      )
    }
    undecodedCount += decoder.undecodedCount
    // A few malformed packets are ordinary, and a connection that loses one shows a gap.
    if cutPacketCount == 0, undecodedCount * 10 > summary.packetCount {
      warn(
        "malformed-packets",
        "\(undecodedCount) of \(counted(summary.packetCount, "packet")) could not be decoded; the capture is damaged or has the wrong link type"
      )
    }
    if decoder.encryptedWiFiCount > 0 {
      warn(
        "encrypted-wifi",
        "\(counted(decoder.encryptedWiFiCount, "Wi-Fi frame")) could not be read through the network's encryption; record without monitor mode"
      )
    }
    if decoder.flows.evictedCount > 0 {
      warn(
        "flow-limit",
        "too many handshakes were open at once, so the oldest \(counted(decoder.flows.evictedCount, "flow")) got only as far as they had come; narrow the traffic with --filter"
      )
    }
    for index in warnings.indices { warnings[index].file = summary.file }
  }

  /// Why the capture gave no connection.
  func reasonForNothing(selection: Selection) -> String {
    if summary.packetCount == 0 { return "the capture holds no packets" }
    if let warning = warnings.first(where: {
      [
        "unknown-link-type", "snapshot-length", "malformed-packets", "encrypted-wifi",
        "filter-failed",
      ].contains($0.id)
    }) {
      return warning.message
    }
    if matchedPacketCount == 0, selection.filter != nil {
      return "the filter matched none of \(counted(summary.packetCount, "packet"))"
    }
    if summary.unselectedCount > 0 {
      if !selection.processes.isEmpty, !selection.isProcessImplied, !summary.namesProcesses {
        return
          "the capture names no processes, so --process selects nothing; record with rvictl, pktap or pymobiledevice3"
      }
      let hint = selection.isProcessImplied ? "; --all-processes shows them" : ""
      let chosen = (summary.namesProcesses ? selection.processes : []) + selection.hosts
      return
        "none of \(counted(summary.unselectedCount, "connection")) matches \(chosen.joined(separator: ", "))\(hint)"
    }
    if summary.allUnjudgedCount > 0 {
      return "no connection shows its hello or first request; start recording before the app starts"
    }
    return
      "no TLS, QUIC or HTTP in \(counted(summary.packetCount, "packet")); a VPN or Private Relay hides them, and a load that ATS blocks as cleartext sends none"
  }

  private mutating func warn(_ id: String, _ message: String) {
    warnings.append(Warning(id, message))
  }
}
