/// The `xn--` form of international host names (RFC 3492), without IDNA's other mappings.
enum Punycode {
  /// Encoding takes quadratic time, and no host name is longer.
  static let nameLimit: Int = 1024

  /// Encodes each run of letters, digits and hyphens that is not ASCII, and leaves the rest.
  static func encoding(_ text: String) -> String {
    var (result, label) = ("", "")
    for character in text.lowercased() {
      if character.isLetter || character.isNumber || character == "-" {
        label.append(character)
      } else {
        (result, label) = (result + encode(label: label) + String(character), "")
      }
    }
    return result + encode(label: label)
  }

  /// RFC 3492 §6.3.
  private static func encode(label: String) -> String {
    let points = label.unicodeScalars.map { Int($0.value) }
    var output = label.utf8.filter { $0 < 0x80 }
    let basicCount = output.count
    guard basicCount < points.count else { return label }
    if basicCount > 0 { output.append(UInt8(ascii: "-")) }
    var (next, delta, bias, handled) = (0x80, 0, 72, basicCount)
    for point in Set(points).sorted() where point >= 0x80 {
      delta += (point - next) * (handled + 1)
      for other in points {
        if other < point { delta += 1 }
        guard other == point else { continue }
        output += digits(of: delta, bias: bias)
        bias = adapt(delta, count: handled + 1, isFirst: handled == basicCount)
        (delta, handled) = (0, handled + 1)
      }
      (next, delta) = (point + 1, delta + 1)
    }
    return "xn--" + String(decoding: output, as: UTF8.self)
  }

  private static func digits(of number: Int, bias: Int) -> [UInt8] {
    var (rest, values) = (number, [Int]())
    while case let threshold = min(max(36 * (values.count + 1) - bias, 1), 26), rest >= threshold {
      values.append(threshold + (rest - threshold) % (36 - threshold))
      rest = (rest - threshold) / (36 - threshold)
    }
    return (values + [rest]).map { UInt8($0 < 26 ? $0 + 97 : $0 + 22) }
  }

  /// RFC 3492 §6.1.
  private static func adapt(_ delta: Int, count: Int, isFirst: Bool) -> Int {
    var (scaled, bias) = (delta / (isFirst ? 700 : 2), 0)
    scaled += scaled / count
    while scaled > 455 { (scaled, bias) = (scaled / 35, bias + 36) }
    return bias + 36 * scaled / (scaled + 38)
  }
}
