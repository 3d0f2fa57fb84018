import Wire

/// How a handshake is signed (RFC 8446 §4.2.3).
package struct SignatureScheme: CodePoint {
  package var rawValue: UInt16

  package init(rawValue: UInt16) { self.rawValue = rawValue }
  package init(integerLiteral value: UInt16) { rawValue = value }

  package static var rsaPKCS1SHA1: Self { 0x0201 }
  package static var rsaPKCS1SHA224: Self { 0x0301 }
  package static var rsaPKCS1SHA256: Self { 0x0401 }
  package static var rsaPKCS1SHA384: Self { 0x0501 }
  package static var rsaPKCS1SHA512: Self { 0x0601 }
  package static var dsaSHA1: Self { 0x0202 }
  package static var dsaSHA224: Self { 0x0302 }
  package static var dsaSHA256: Self { 0x0402 }
  package static var dsaSHA384: Self { 0x0502 }
  package static var dsaSHA512: Self { 0x0602 }
  package static var ecdsaSHA1: Self { 0x0203 }
  package static var ecdsaSHA224: Self { 0x0303 }
  package static var ecdsaSHA256: Self { 0x0403 }
  package static var ecdsaSHA384: Self { 0x0503 }
  package static var ecdsaSHA512: Self { 0x0603 }
  package static var rsaPSSSHA256: Self { 0x0804 }
  package static var rsaPSSSHA384: Self { 0x0805 }
  package static var rsaPSSSHA512: Self { 0x0806 }
  package static var ed25519: Self { 0x0807 }
  package static var ed448: Self { 0x0808 }

  /// RSA-PSS by a key that may do nothing else.
  package static let withPSSKeys: [Self] = [0x0809, 0x080A, 0x080B]
  /// RFC 8734.
  package static let withBrainpoolKeys: [Self] = [0x081A, 0x081B, 0x081C]

  package var usesSHA1: Bool { [.rsaPKCS1SHA1, .dsaSHA1, .ecdsaSHA1].contains(self) }
  package var codePoint: String { rawValue.codePoint }
}

extension SignatureScheme: CustomStringConvertible {
  /// Before TLS 1.3 the high byte names the hash, and the low byte the kind of key.
  package var description: String {
    let high = Int(rawValue >> 8)
    let low = Int(rawValue & 0xFF)
    let hashes = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"]
    return switch (high, low) {
    case (1...6, 1...3): ["rsa_pkcs1_", "dsa_", "ecdsa_"][low - 1] + hashes[high - 1]
    case (8, 4...6): "rsa_pss_rsae_" + hashes[low - 1]
    case (8, 7): "ed25519"
    case (8, 8): "ed448"
    case (8, 9...11): "rsa_pss_pss_" + hashes[low - 6]
    default: codePoint
    }
  }
}
