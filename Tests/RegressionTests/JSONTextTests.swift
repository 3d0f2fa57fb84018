import Reports
import Testing
import Text
import Wire

@Suite struct JSONTextTests {
  @Test(arguments: [("\"", "\\\""), ("\\", "\\\\"), ("\n", "\\u000A"), ("\u{7F}", "\\u007F")])
  func escapesACharacterWhereverItStands(character: String, escaped: String) {
    for before in 0..<18 {
      for after in 0..<18 {
        let (head, tail) = (
          String(repeating: "a", count: before), String(repeating: "z", count: after)
        )
        var text = TextBuffer()
        text.write(json: head + character + tail)
        let written = text.string.lowercased()
        #expect(written == "\"\(head)\(escaped.lowercased())\(tail)\"")
      }
    }
  }
}
