import ATS
import AppBundle
import Capture
import Cryptography
import Dissectors
import Evidence
import Pipeline
import Text
import Wire

/// Judges recorded traffic against an app's App Transport Security settings, as `atscap read` does.
///
/// ```swift
/// let report = try RecordingCheck(plist: "Demo/Info.plist").judge("login.pcapng")
/// #expect(report.passes, "\(report)")
/// ```
///
/// It opens no network connection and prints nothing. Checks may run on several threads at once.
public struct RecordingCheck: Sendable {
  /// An Info.plist in any form, `.app`, `.xcarchive` or `.ipa`. Nil means ATS's defaults.
  public var plist: String?
  /// An OS version such as `ios18` or `macos15`. Nil means the newest that this release knows.
  public var os: String?
  /// What only the app's code knows: `legacy-tls`, `trust-override`, `web` or `media`.
  public var assumptions: [String] = []
  /// PEM or DER files of roots to trust, as if the user had installed them.
  public var caFiles: [String] = []
  /// An SSLKEYLOGFILE, to see the certificates that TLS 1.3 and QUIC encrypt.
  public var keyLog: String?
  /// Patterns such as `*.example.com` for the hosts to judge. Empty means all.
  public var hosts: [String] = []
  /// The processes to judge. Empty means all or, if `plist` is a bundle and the recording names
  /// processes, the bundle's own.
  public var processes: [String] = []

  /// Makes a check of every connection under `plist`. No file is read until `judge(_:)`.
  public init(plist: String? = nil) { self.plist = plist }

  /// Judges a pcap or pcapng file, compressed or not, or the captures in a folder.
  ///
  /// It blocks until all is read, and holds every connection's result in memory.
  ///
  /// - Parameter recording: The path of the file or folder.
  /// - Returns: A report of at least one connection, from input that was whole.
  /// - Throws: `RecordingError` for a wrong setting, for an input that is unreadable or damaged,
  ///   and for a capture that holds nothing to judge.
  public func judge(_ recording: String) throws(RecordingError) -> RecordingReport {
    do {
      SystemCrypto.prepare()
      let jury = try jury()
      var warnings: [Warning] = []
      var options = Analysis.Options()
      options.selection = selection(for: jury)
      if let keyLog { (options.keyLog, warnings) = try KeyLog.load(keyLog) }
      let analysis = try Analysis(options: options, inspector: ChainInspector(caFiles: caFiles))
      var connections: [JudgedConnection] = []
      // One at a time, so that an empty capture cannot hide among sound ones.
      for path in try CaptureFile.expand(recording) {
        var found: [JudgedConnection] = []
        let result = try analysis.run([CaptureFile(path: path)]) {
          found.append(JudgedConnection(jury.record($0, file: $1)))
        }
        warnings += try Self.remarks(on: result, of: path)
        connections += found.sorted { $0.frame < $1.frame }
      }
      return RecordingReport(connections: connections, warnings: warnings)
    } catch {
      throw RecordingError(description: error.description.printable)
    }
  }

  private func jury() throws(InputError) -> Jury {
    guard let profile = os.map(Profile.init(name:)) ?? .newest else {
      throw InputError("os takes a name such as ios18 or macos15, not \"\(os ?? "")\"")
    }
    var assumed = Assumptions()
    for name in assumptions where !assumed.assume(name) {
      throw InputError(
        "assumptions takes \(Assumptions.names.joined(separator: ", ")), not \"\(name)\"")
    }
    guard !assumptions.contains("web") || !assumptions.contains("media") else {
      throw InputError("assumptions takes web or media, not both: one load has one API")
    }
    let app = try plist.map(App.load)
    // The traffic of an extension whose Info.plist is lost would be passed over.
    if let problem = app?.problems.first { throw problem }
    return Jury(app: app, profile: profile, assuming: assumed)
  }

  private func selection(for jury: Jury) -> Selection {
    var selection = Selection()
    selection.hosts = hosts
    selection.processes = processes.isEmpty ? jury.processNames : processes
    selection.isProcessImplied = processes.isEmpty && !jury.processNames.isEmpty
    return selection
  }

  /// Throws for whatever could make a broken recording look like a clean one.
  private static func remarks(on result: Analysis.Result, of path: String) throws(InputError)
    -> [Warning]
  {
    if let error = result.errors.first { throw error }
    if let damage = result.warnings.first(where: \.isDamage) {
      throw InputError("traffic may be missing: \(damage.message)", in: path)
    }
    if let reason = result.warnings.first(where: \.isNothingToJudge) {
      throw InputError("nothing to judge: \(reason.message)", in: path)
    }
    let count = result.inputs.reduce(0) { $0 + $1.allUnjudgedCount }
    guard count > 0 else { return result.warnings }
    let message = "\(counted(count, "connection")) showed no hello or request, and went unjudged"
    return result.warnings + [Warning("not-judged", message, file: path)]
  }
}
