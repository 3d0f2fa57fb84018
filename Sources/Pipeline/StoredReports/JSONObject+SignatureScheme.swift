import Evidence
import PropertyList
import Wire

extension JSONObject {
  func codePoint(_ key: String) throws(InputError) -> SignatureScheme? {
    try text(key, expecting: "a code point such as 0x0804") {
      $0.hasPrefix("0x")
        ? UInt16($0.dropFirst(2), radix: 16).map(SignatureScheme.init(rawValue:)) : nil
    }
  }
}
