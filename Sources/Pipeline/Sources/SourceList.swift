import Capture
import Evidence
import Platform
import Wire

/// The sources that a list of paths stands for, with folders opened up.
package struct SourceList {
  /// What to read of a folder that holds both. The reports are often made from the recordings, and
  /// would count each connection twice.
  package enum Preference {
    case recordings, reports, both
  }

  package private(set) var sources: [Source] = []
  package private(set) var warnings: [Warning] = []

  package init(_ paths: [String], preferring preference: Preference) {
    for path in paths {
      guard path != "-", Files.kind(of: path) == .folder else {
        sources.append(.file(path))
        continue
      }
      do { try add(folder: path, preferring: preference) } catch {
        sources.append(.unreadable(path, error))
      }
    }
  }

  private mutating func add(folder: String, preferring preference: Preference) throws(InputError) {
    var reports: Set<String> = []
    var recordings: Set<String> = []
    var paths = try FolderSearch.paths(in: folder) { path, kind in
      if kind == .folder { return .enter }
      // It may hold anything, and the attempt to read it will name it.
      if kind == .file, access(path, R_OK) != 0 { return .take }
      guard kind != .other, let found = Self.kind(ofFile: path) else { return .skip }
      if found.isReport { reports.insert(path) } else { recordings.insert(path) }
      return .take
    }
    guard !paths.isEmpty else { throw InputError("holds no captures or JSON reports", in: folder) }
    if !reports.isEmpty, !recordings.isEmpty, preference != .both {
      let keepsReports = preference == .reports
      paths.removeAll(where: keepsReports ? recordings.contains : reports.contains)
      let cause: InputWarning =
        keepsReports
        ? .recordingsPassedOver(count: recordings.count) : .reportsPassedOver(count: reports.count)
      warnings.append(Warning(cause, file: folder))
    }
    sources += paths.map(Self.source)
  }

  /// By content or, for a file that is lost or damaged, by name, so that it is not passed over.
  private static func kind(ofFile path: String) -> InputKind? {
    let named = InputKind.named(Files.lastComponent(path))
    guard let input = try? OpenedInput(path: path), !input.head.isEmpty else { return named }
    let found = try? InputKind.of(input)
    if let found, !found.isReport || ReportReader.isReport(input) { return found }
    // Many a sound JSON file is no report.
    return named?.isReport == true ? nil : named
  }

  /// A search yields a folder only if it could not list it.
  private static func source(_ path: String) -> Source {
    do {
      if Files.kind(of: path) == .folder { _ = try Files.names(in: path) }
      return .file(path)
    } catch {
      return .unreadable(path, error)
    }
  }
}
