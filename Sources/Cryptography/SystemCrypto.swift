import CCrypto
import Dissectors
import Wire

/// libcrypto's hashes and ciphers. Algorithms are fetched on first use and contexts are reused,
/// because OpenSSL 3 takes longer to set either up than to protect a packet.
package final class SystemCrypto: CryptoProvider {
  private var macs: [HashFunction: OpaquePointer] = [:]
  private var sealers: [AEAD: OpaquePointer] = [:]
  private var maskers: [AEAD: OpaquePointer] = [:]

  package init() {}

  deinit {
    for context in macs.values { EVP_MAC_CTX_free(context) }
    for context in Array(sealers.values) + maskers.values { EVP_CIPHER_CTX_free(context) }
  }

  /// Call before any other use of libcrypto. Its handler for `exit` would otherwise free global
  /// state under threads that are still ending.
  package static func prepare() { OPENSSL_init_crypto(UInt64(OPENSSL_INIT_NO_ATEXIT), nil) }

  package static var version: String { String(cString: OpenSSL_version(OPENSSL_VERSION)) }

  package func digest(_ hash: HashFunction, _ message: [UInt8]) -> [UInt8] { hash.digest(message) }

  package func extract(_ hash: HashFunction, salt: [UInt8], from material: [UInt8]) -> [UInt8] {
    // An empty key would tell libcrypto to keep the previous one.
    hmac(hash, key: salt.isEmpty ? [0] : salt, material, suffix: nil, byteCount: hash.byteCount)
  }

  package func expand(_ hash: HashFunction, secret: [UInt8], info: [UInt8], byteCount: Int)
    -> [UInt8]
  {
    precondition(byteCount <= hash.byteCount)
    return hmac(hash, key: secret, info, suffix: 1, byteCount: byteCount)
  }

  package func open(
    _ sealed: ByteReader, with cipher: AEAD, key: [UInt8], nonce: [UInt8],
    authenticating header: [UInt8]
  ) -> [UInt8]? {
    let length = sealed.count - cipher.tagByteCount
    guard length > 0, key.count == cipher.keyByteCount, nonce.count == 12,
      let context = Self.context(named: cipher.name, for: cipher, in: &sealers)
    else { return nil }
    let isCCM = cipher == .aes128CCM || cipher == .aes128CCM8
    var succeeded = false
    let plain = [UInt8](unsafeUninitializedCapacity: length) { plain, count in
      sealed.withUnsafeBytes { sealed in
        guard let start = sealed.baseAddress?.assumingMemoryBound(to: UInt8.self) else { return }
        var written: Int32 = 0
        func setTag() -> Bool {
          let tag = UnsafeMutableRawPointer(mutating: start + length)
          return EVP_CIPHER_CTX_ctrl(
            context, EVP_CTRL_AEAD_SET_TAG, Int32(cipher.tagByteCount), tag) > 0
        }
        // CCM wants its sizes before the key and its length before the header, and has no final step.
        succeeded =
          (!isCCM || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_IVLEN, 12, nil) > 0 && setTag())
          && EVP_DecryptInit_ex2(context, nil, key, nonce, nil) == 1
          && (!isCCM || EVP_DecryptUpdate(context, nil, &written, nil, Int32(length)) == 1)
          && EVP_DecryptUpdate(context, nil, &written, header, Int32(header.count)) == 1
          && EVP_DecryptUpdate(context, plain.baseAddress, &written, start, Int32(length)) == 1
          && (isCCM || setTag() && EVP_DecryptFinal_ex(context, plain.baseAddress, &written) == 1)
      }
      count = succeeded ? length : 0
    }
    if !succeeded { ERR_clear_error() }
    return succeeded ? plain : nil
  }

  package func headerMask(for sample: ByteReader, with cipher: AEAD, key: [UInt8]) -> [UInt8]? {
    let isChaCha = cipher == .chaCha20Poly1305
    guard sample.count == 16, key.count == cipher.keyByteCount,
      let context = Self.context(named: cipher.maskName, for: cipher, in: &maskers)
    else { return nil }
    // ChaCha20 takes the sample as its counter and nonce, and encrypts zeros.
    var mask = [UInt8](repeating: 0, count: 32)
    var written: Int32 = 0
    let succeeded = sample.withUnsafeBytes { sample in
      let start = sample.baseAddress?.assumingMemoryBound(to: UInt8.self)
      return EVP_EncryptInit_ex2(context, nil, key, isChaCha ? start : nil, nil) == 1
        && mask.withUnsafeMutableBufferPointer {
          EVP_EncryptUpdate(
            context, $0.baseAddress, &written, isChaCha ? UnsafePointer($0.baseAddress) : start, 16)
            == 1
        }
    }
    mask.removeLast(27)
    return succeeded ? mask : nil
  }

  package func decompress(_ bytes: ByteReader, with algorithm: CompressionAlgorithm, byteCount: Int)
    -> [UInt8]?
  {
    algorithm.decompress(bytes, byteCount: byteCount)
  }

  /// Empty if libcrypto fails, which no key or secret then accepts.
  private func hmac(
    _ hash: HashFunction, key: [UInt8], _ message: [UInt8], suffix: UInt8?, byteCount: Int
  ) -> [UInt8] {
    guard !key.isEmpty, let context = mac(for: hash) else { return [] }
    return [UInt8](unsafeUninitializedCapacity: hash.byteCount) { output, count in
      var last = suffix ?? 0
      let succeeded =
        EVP_MAC_init(context, key, key.count, nil) == 1
        && EVP_MAC_update(context, message, message.count) == 1
        && (suffix == nil || EVP_MAC_update(context, &last, 1) == 1)
        && EVP_MAC_final(context, output.baseAddress, &count, hash.byteCount) == 1
      count = succeeded ? byteCount : 0
    }
  }

  private func mac(for hash: HashFunction) -> OpaquePointer? {
    if let context = macs[hash] { return context }
    guard let algorithm = EVP_MAC_fetch(nil, "HMAC", nil) else { return nil }
    defer { EVP_MAC_free(algorithm) }
    guard let context = EVP_MAC_CTX_new(algorithm) else { return nil }
    macs[hash] = context
    hash.name.withCString { name in
      OSSL_MAC_PARAM_DIGEST.withCString { key in
        let digest = OSSL_PARAM_construct_utf8_string(key, UnsafeMutablePointer(mutating: name), 0)
        // A failure here shows when the context is first used.
        _ = EVP_MAC_CTX_set_params(context, [digest, OSSL_PARAM_construct_end()])
      }
    }
    return context
  }

  private static func context(
    named name: String, for cipher: AEAD, in cache: inout [AEAD: OpaquePointer]
  ) -> OpaquePointer? {
    if let context = cache[cipher] { return context }
    guard let algorithm = EVP_CIPHER_fetch(nil, name, nil) else { return nil }
    defer { EVP_CIPHER_free(algorithm) }
    guard let context = EVP_CIPHER_CTX_new() else { return nil }
    guard EVP_DecryptInit_ex2(context, algorithm, nil, nil, nil) == 1 else {
      EVP_CIPHER_CTX_free(context)
      return nil
    }
    cache[cipher] = context
    return context
  }
}

extension HashFunction {
  fileprivate var name: String { self == .sha256 ? "SHA256" : "SHA384" }

  func digest(_ message: [UInt8]) -> [UInt8] {
    [UInt8](unsafeUninitializedCapacity: byteCount) { output, count in
      let succeeded =
        EVP_Q_digest(nil, name, nil, message, message.count, output.baseAddress, &count) == 1
      precondition(succeeded, "libcrypto offers no SHA-2; check its configuration")
    }
  }
}

extension AEAD {
  fileprivate var name: String {
    switch self {
    case .aes128GCM: "AES-128-GCM"
    case .aes256GCM: "AES-256-GCM"
    case .chaCha20Poly1305: "ChaCha20-Poly1305"
    case .aes128CCM, .aes128CCM8: "AES-128-CCM"
    }
  }

  /// The cipher that protects QUIC's headers.
  fileprivate var maskName: String {
    switch self {
    case .chaCha20Poly1305: "ChaCha20"
    case .aes256GCM: "AES-256-ECB"
    case .aes128GCM, .aes128CCM, .aes128CCM8: "AES-128-ECB"
    }
  }
}
