/// The suites of TLS 1.3, those that Apple's clients have offered, and two that are only signals.
extension CipherSuite {
  package static var aes128GCM: Self { 0x1301 }
  package static var aes256GCM: Self { 0x1302 }
  package static var chaCha20: Self { 0x1303 }
  package static var aes128CCM: Self { 0x1304 }
  package static var aes128CCM8: Self { 0x1305 }

  package static var ecdheECDSAAES128GCM: Self { 0xC02B }
  package static var ecdheECDSAAES256GCM: Self { 0xC02C }
  package static var ecdheECDSAChaCha20: Self { 0xCCA9 }
  package static var ecdheECDSAAES128CBCSHA: Self { 0xC009 }
  package static var ecdheECDSAAES256CBCSHA: Self { 0xC00A }
  package static var ecdheECDSAAES128CBCSHA256: Self { 0xC023 }
  package static var ecdheECDSAAES256CBCSHA384: Self { 0xC024 }
  package static var ecdheECDSA3DES: Self { 0xC008 }
  package static var ecdheECDSARC4: Self { 0xC007 }

  package static var ecdheRSAAES128GCM: Self { 0xC02F }
  package static var ecdheRSAAES256GCM: Self { 0xC030 }
  package static var ecdheRSAChaCha20: Self { 0xCCA8 }
  package static var ecdheRSAAES128CBCSHA: Self { 0xC013 }
  package static var ecdheRSAAES256CBCSHA: Self { 0xC014 }
  package static var ecdheRSAAES128CBCSHA256: Self { 0xC027 }
  package static var ecdheRSAAES256CBCSHA384: Self { 0xC028 }
  package static var ecdheRSA3DES: Self { 0xC012 }
  package static var ecdheRSARC4: Self { 0xC011 }

  package static var rsaAES128GCM: Self { 0x009C }
  package static var rsaAES256GCM: Self { 0x009D }
  package static var rsaAES128CBCSHA: Self { 0x002F }
  package static var rsaAES256CBCSHA: Self { 0x0035 }
  package static var rsaAES128CBCSHA256: Self { 0x003C }
  package static var rsaAES256CBCSHA256: Self { 0x003D }
  package static var rsa3DES: Self { 0x000A }
  package static var rsaRC4SHA: Self { 0x0005 }
  package static var rsaRC4MD5: Self { 0x0004 }

  package static var renegotiationSignal: Self { 0x00FF }
  package static var fallbackSignal: Self { 0x5600 }

  /// Whether it stands in a hello's list without being a suite.
  package var isSignal: Bool { self == .renegotiationSignal || self == .fallbackSignal }
}
