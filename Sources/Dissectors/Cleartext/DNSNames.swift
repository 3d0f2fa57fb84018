import Wire

/// The names that a capture's DNS answers give to addresses.
struct DNSNames {
  static let addressLimit: Int = 32_768

  private enum RecordType: UInt16 {
    case a = 1
    case aaaa = 28
  }

  /// Nil marks an address that several names share, which therefore names nothing.
  private var names: RecentCache<IPAddress, String?> = RecentCache(capacity: addressLimit)

  mutating func name(of address: IPAddress) -> String? { names.value(for: address) ?? nil }

  /// Takes a response (RFC 1035 §4.1). Aliases are passed over: the client knows only the name
  /// that it asked for.
  mutating func learn(from message: ByteReader) throws(ParseError) {
    let isAnswerWithoutError = try message.get(UInt16.self, at: 2) & 0xF80F == 0x8000
    guard isAnswerWithoutError else { return }
    let questionCount = try message.get(UInt16.self, at: 4)
    guard questionCount == 1 else { return }
    let answerCount = try message.get(UInt16.self, at: 6)
    var input = message.dropFirst(12)
    var question: [UInt8] = []
    try Self.skipName(&input) { label in
      if !question.isEmpty { question.append(UInt8(ascii: ".")) }
      question.append(bytes: label)
    }
    try input.skip(4)
    let name = String(decoding: question, as: UTF8.self).asciiLowercased
    for _ in 0..<answerCount where !name.isEmpty {
      try Self.skipName(&input) { _ in }
      let type = try input.read(UInt16.self)
      try input.skip(6)
      let data = try input.readVector(lengthBytes: 2)
      guard RecordType(rawValue: type) != nil, let address = IPAddress(bytes: data) else {
        continue
      }
      let earlier = names.value(for: address) ?? name
      names.store(earlier == name ? name : nil, for: address)
    }
  }

  /// Visits the labels written in place, and stops at a compression pointer without following it.
  @_lifetime(input: copy input)
  private static func skipName(_ input: inout ByteReader, _ visit: (ByteReader) -> Void)
    throws(ParseError)
  {
    var total = 0
    while case let length = Int(try input.read(UInt8.self)), length != 0 {
      if length >= 0xC0 { return try input.skip(1) }
      total += length + 1
      guard length < 64, total <= 255 else { throw .malformed }
      visit(try input.readSlice(length))
    }
  }
}
