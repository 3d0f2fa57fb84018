import Evidence
import Wire

extension Arguments {
  /// Prints warnings on standard error. `--quiet` leaves those that explain an exit code.
  func announce(_ warnings: [Warning]) {
    for warning in warnings {
      if warning.isUnreadable {
        Tool.report(InputError(warning.message, in: warning.file))
      } else if warning.isNothingToJudge {
        Tool.report(Warning(warning.id, "nothing to judge: " + warning.message, file: warning.file))
      } else if !has(.quiet) {
        Tool.report(warning)
      }
    }
  }
}
