import ATS
import Text

extension Page.Style {
  package init(_ verdict: Verdict) {
    switch verdict {
    case .fail: self = .red
    case .excepted: self = .yellow
    case .undetermined: self = .cyan
    case .pass, .exempt: self = .green
    }
  }
}
