import Dissectors

/// Output of the reference compressors, for certificate compression (RFC 8879).
package struct Compressed: Sendable {
  package static let chain: [Bytes] = [
    join(Array(repeating: utf8("leaf"), count: 40)), TLS.chain[1],
  ]
  package static let plain: Bytes = Array(TLS.certificate13(chain).dropFirst(4))

  package var algorithm: CompressionAlgorithm
  /// Holds `plain`.
  package var certificate: Bytes
  /// Holds `bombByteCount` zeros.
  package var bomb: Bytes
  package var bombByteCount: Int

  /// A CompressedCertificate message.
  package func message(_ data: Bytes, claiming byteCount: Int) -> Bytes {
    TLS.message(25, number(Int(algorithm.rawValue), 2), number(byteCount, 3), vector(3, data))
  }

  package static let samples: [Compressed] = [
    Compressed(
      algorithm: .zlib,
      certificate: hex(
        """
        78da636060d8c6c0b0202735316d30630620e0c9cc2b492dca4d4dc94c2c4965600000e8f9461e
        """),
      bomb: hex(
        """
        78daedc101010000008090feafee080a00000000000000000000000000000000000000000000000000000000
        00000000000000000000000000000000000000000000000000000000000000000000006a000f0001
        """),
      bombByteCount: 1 << 16),
    Compressed(
      algorithm: .brotli,
      certificate: hex(
        """
        1fb900000461729f07224151184242c1448e34208facf989e1096828f85b37956d10ff73cbdb02
        """),
      bomb: hex(
        """
        cfffff7f002400e2b14072effff9ffff0f8004401c1680eefd3fffffff01900088c302d0bdffcfffff7f0012
        00715800baf7ff
        """),
      bombByteCount: 1 << 26),
    Compressed(
      algorithm: .zstd,
      certificate: hex(
        """
        28b52ffd04582d0100f0000000b60000a06c656166000000000c696e7465726d656469617465000001009929
        e70573dcf4bf
        """),
      bomb: hex(
        """
        28b52ffd04585400001000000100fbff39c00202001000020010000200100002001000020010000200100002
        0010000200100002001000020010000200100002001000020010000200100002001000020010000200100002
        0010000200100002001000020010000200100002001000020010000200100002001000020010000200100002
        0010000200100003001000289dbc7c
        """),
      bombByteCount: 1 << 22),
  ]
}
