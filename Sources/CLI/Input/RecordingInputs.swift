import Capture
import Pipeline
import Platform
import Wire

/// A command's operands, sorted by content into captures and JSON reports.
struct RecordingInputs {
  struct Report {
    var path: String
    /// Kept only for a pipe, so that thousands of files need not be open at once.
    var pipe: OpenedInput?
  }

  private(set) var captureFiles: [String] = []
  private(set) var capturePipes: [OpenedInput] = []
  private(set) var reports: [Report] = []
  private(set) var errors: [InputError] = []

  init(_ paths: [String], acceptsCaptures: Bool) {
    for path in paths {
      do {
        if path != "-", Files.kind(of: path) == .folder {
          try add(folder: path, acceptsCaptures: acceptsCaptures)
        } else {
          try add(file: path, acceptsCaptures: acceptsCaptures)
        }
      } catch {
        errors.append(error)
      }
    }
  }

  private mutating func add(file path: String, acceptsCaptures: Bool) throws(InputError) {
    let input = try OpenedInput(path: path)
    let isPipe = path == "-" || path.hasPrefix("/dev/") || Files.kind(of: path) != .file
    if input.isJSON {
      reports.append(Report(path: path, pipe: isPipe ? input : nil))
    } else if !acceptsCaptures {
      let cause =
        input.head.isEmpty
        ? "is empty; the read that should have written it failed"
        : "is not a JSON report; make one with atscap read --format json"
      throw InputError(cause, in: input.name)
    } else if isPipe {
      capturePipes.append(input)
    } else {
      captureFiles.append(path)
    }
  }

  private mutating func add(folder: String, acceptsCaptures: Bool) throws(InputError) {
    let found = try Self.reports(in: folder, ancestors: [])
    let captures = acceptsCaptures ? (try? CaptureFile.expand(folder)) ?? [] : []
    guard !found.isEmpty || !captures.isEmpty else {
      throw InputError("holds no \(acceptsCaptures ? "captures or " : "")JSON reports", in: folder)
    }
    reports += found.map { Report(path: $0) }
    // `trace.pcap.json` is named like a capture.
    let reportPaths = Set(found)
    captureFiles += captures.filter { !reportPaths.contains($0) }
  }

  /// A `.json` file that is empty or cannot be opened is listed, so that it is not passed over.
  private static func reports(in folder: String, ancestors: [String]) throws(InputError) -> [String]
  {
    guard ancestors.count < CaptureFile.folderDepthLimit,
      !ancestors.contains(where: { Files.isSameFile($0, folder) })
    else { return [] }
    var found: [String] = []
    for name in try Files.names(in: folder) {
      let path = Files.join(folder, name)
      let kind = Files.kind(of: path)
      if kind == .folder { found += try reports(in: path, ancestors: ancestors + [folder]) }
      guard kind == .file else { continue }
      let head = (try? OpenedInput(path: path).head) ?? []
      let isNamedJSON = name.asciiLowercased.split(separator: ".").dropFirst().contains("json")
      if isNamedJSON || head.contains(UInt8(ascii: "{")), ReportReader.recognises(head) {
        found.append(path)
      }
    }
    return found
  }
}
