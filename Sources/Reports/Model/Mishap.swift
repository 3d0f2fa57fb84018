import ATS
import Evidence
import Pipeline
import Text
import Wire

/// Something that failed in the recording, a handshake or a port, as every format gives it.
struct Mishap {
  let topic: NoteTopic
  let summary: String
  let message: String
  let remedy: String
  let errorCode: Int?
  let osStatus: Int?
  let frame: Int?

  init(_ handshake: FailedHandshake) {
    self.init(
      .handshakeEnded, handshake.words, errorCode: handshake.errorCode,
      osStatus: handshake.osStatus, frame: handshake.failure.frame)
  }

  init(_ port: UnreachablePort) {
    self.init(
      .unreachablePort, port.words, errorCode: port.errorCode, osStatus: nil,
      frame: port.opened.frame)
  }

  private init(_ topic: NoteTopic, _ words: Words, errorCode: Int?, osStatus: Int?, frame: Int?) {
    self.topic = topic
    summary = words.summary
    message = words.message.text
    remedy = words.remedy?.text ?? ""
    self.errorCode = errorCode
    self.osStatus = osStatus
    self.frame = frame
  }

  /// `the device rejected its certificate (-9802, frame 212)`
  var headline: String { summary + references(code: osStatus ?? errorCode, frame: frame) }

  func writeWords(to json: inout JSONWriter) {
    json.member("summary", summary)
    json.member("message", message)
    json.member("remedy", remedy)
    json.member("error_code", errorCode)
    json.member("os_status", osStatus)
  }

  func item(in capture: String, isError: Bool) -> Digest.Item {
    var item = Digest.Item(
      id: topic.rawValue, title: "Failed in the recording", level: isError ? .error : .warning,
      message: "\(summary.capitalizingFirst)\(references(code: osStatus ?? errorCode)). \(message)",
      remedy: remedy)
    item.file = capture
    item.frame = frame
    return item
  }
}

/// ` (-9824, frame 44)`, or nothing.
func references(code: Int?, frame: Int? = nil) -> String {
  let parts = [code.map(String.init), frame.map { "frame \($0)" }].compactMap(\.self)
  return parts.isEmpty ? "" : " (\(parts.joined(separator: ", ")))"
}

extension FailedHandshake: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    writeMembers(to: &json) { json, frame in json.member("frame", frame) }
  }

  func writeMembers(to json: inout JSONWriter, writeFrame: (inout JSONWriter, Int?) -> Void) {
    json.member("by", word: failure.sender.rawValue)
    json.member("cause", word: cause.rawValue)
    writeFrame(&json, failure.frame)
    json.member("alert", failure.alert.map { Int($0.rawValue) })
    Mishap(self).writeWords(to: &json)
  }
}

extension UnreachablePort: JSONRecord {
  package func writeMembers(to json: inout JSONWriter) {
    json.member("host", name)
    json.object("server", members: server.writeMembers)
    json.member("cause", word: cause.rawValue)
    json.member("attempts", attemptCount)
    json.member("frame", opened.frame)
    json.member("time", opened.time)
    json.member("process", owner?.process)
    json.member("effective_process", owner?.effective)
    Mishap(self).writeWords(to: &json)
  }
}
