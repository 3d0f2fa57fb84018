import Capture
import Cryptography
import Dissectors
import Evidence
import Platform
import Text
import Wire

/// Reads captures into observations. Other threads read the packets, several files at once, while
/// the calling thread checks certificates and takes the results in file order, so the outcome
/// never depends on timing.
package final class Analysis {
  package struct Options: Sendable {
    package var selection: Selection = Selection()
    package var keyLog: KeyLog = KeyLog()
    /// A key log to look into again whenever a secret is missing.
    package var growingKeyLogPath: String?
    /// Also gets every packet that passes the filter.
    package var recorder: Recorder?

    package init() {}
  }

  package struct Status {
    package var file: String
    package var packetCount: Int
    /// Nil for a stream.
    package var progress: (done: Int, total: Int)?
  }

  package struct Result {
    package var inputs: [InputSummary] = []
    package var warnings: [Warning] = []
    /// Inputs that could not be read at all.
    package var errors: [InputError] = []
  }

  private enum Message: Sendable {
    case batch(Intake.Batch)
    case end(Swift.Result<Intake.Census, InputError>)
  }

  /// How many batches a file may be read ahead by.
  private static let backlog: Int = 8

  private let options: Options
  private let inspector: ChainInspector

  package init(options: Options, inspector: ChainInspector) throws(InputError) {
    _ = try options.selection.filter.map(PacketFilter.init)
    self.options = options
    self.inspector = inspector
  }

  /// `pause` is called between batches, and about ten times a second while a stream is silent.
  package func run(
    _ sources: [any CaptureSource], receive: (Observation, _ file: String) -> Void,
    pause: (Status) -> Void = { _ in }
  ) throws(InputError) -> Result {
    var result = Result()
    var secrets = SecretTally()
    var reasons: [String] = []
    var hasConnection = false
    var channels: [Channel<Message>] = []
    defer { for channel in channels { channel.close() } }
    var firstID = 0
    // Taking it in place spares a copy of each observation.
    func deliver(_ observation: inout Observation, from file: String) {
      secrets.count(observation)
      receive(observation, file)
    }
    for (index, source) in sources.enumerated() {
      while channels.count < min(index + min(System.coreCount, 4), sources.count) {
        channels.append(try startReading(sources[channels.count]))
      }
      while let message = channels[index].receive() {
        switch message {
        case .batch(let batch):
          if !batch.sightings.isEmpty { hasConnection = true }
          batch.sightings.withUnsafeMutableBufferPointer { sightings in
            for index in sightings.indices {
              complete(&sightings[index], firstID: firstID)
              deliver(&sightings[index].observation, from: source.name)
            }
          }
          pause(Status(file: source.name, packetCount: batch.packetCount, progress: batch.progress))
        case .end(.failure(let error)): result.errors.append(error)
        case .end(.success(let census)):
          firstID += census.summary.flowCount
          result.inputs.append(census.summary)
          result.warnings += census.warnings + secrets.takeWarning(file: source.name)
          let reason = census.reasonForNothing(selection: options.selection)
          reasons.append(sources.count == 1 ? reason : "\(source.name): \(reason)")
        }
      }
    }
    if !hasConnection, !reasons.isEmpty {
      result.warnings.append(Warning(nothingToJudge: reasons.prefix(8).joined(separator: "; ")))
    }
    return result
  }

  private func complete(_ sighting: inout Intake.Sighting, firstID: Int) {
    sighting.observation.id += firstID
    guard let sent = sighting.chain else { return }
    sighting.observation.chain = .seen(
      inspector.inspect(sent, at: sighting.observation.opened.time))
  }

  private func startReading(_ source: any CaptureSource) throws(InputError) -> Channel<Message> {
    let channel = Channel<Message>(capacity: Self.backlog)
    let options = options
    try startThread {
      defer { channel.close() }
      do throws(InputError) {
        let intake = try Intake(source: source, options: options) { channel.send(.batch($0)) }
        channel.send(.end(.success(try intake.run())))
      } catch {
        channel.send(.end(.failure(error)))
      }
    }
    return channel
  }
}

/// How well the secrets fitted a capture's TLS 1.3 handshakes.
private struct SecretTally {
  private var opened: Int = 0
  private var missing: Int = 0
  private var wrong: Int = 0

  mutating func count(_ observation: Observation) {
    if observation.chainSource == .decrypted { opened += 1 }
    if observation.chain.obstacle == .secretsMissing { missing += 1 }
    if observation.chain.obstacle == .secretsWrong { wrong += 1 }
  }

  mutating func takeWarning(file: String) -> [Warning] {
    defer { self = SecretTally() }
    guard missing + wrong > 0 else { return [] }
    let total = counted(opened + missing + wrong, "TLS 1.3 handshake")
    return [
      Warning(
        "key-log",
        "the secrets matched \(opened) of \(total): \(missing) had none, and \(wrong) a wrong one",
        file: file)
    ]
  }
}
