import ATS
import Advice

extension Control {
  /// As the command line has it.
  var name: String {
    switch self {
    case .probe: "--probe"
    case .keyLog: "--keylog"
    case .userRoots: "--ca-file"
    case .publicRoots: "--trust-store"
    case .appleData: "--apple-data"
    case .packetFilter: "--filter"
    case .recordedTraffic: "--traffic"
    case .privateAddresses: "--probe-private"
    case .timeout: "--timeout"
    case .serverAddress: "--connect"
    case .os: "--os"
    case .assume(let assumption): "--assume \(assumption.rawValue)"
    case .probeCommand(nil): "atscap probe"
    case .probeCommand(let profile?): "atscap probe --os \(profile.id)"
    case .showCommand: "atscap show"
    case .chainExport: "atscap show --pem"
    }
  }
}

// The core modules' words, as reports print them.

extension Wording {
  package var text: String { text(naming: \.name) }
}

extension Finding {
  package var message: String { reason.words.message.text }
  package var remedy: String? { reason.words.remedy?.text }
}

extension AuditFinding {
  package var message: String { statement.text }
  package var remedy: String { fix.text }
}
