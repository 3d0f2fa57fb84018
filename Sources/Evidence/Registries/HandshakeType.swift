/// RFC 8446 §4.
package struct HandshakeType: CodePoint {
  package var rawValue: UInt8

  package init(rawValue: UInt8) { self.rawValue = rawValue }
  package init(integerLiteral value: UInt8) { rawValue = value }

  package static var clientHello: Self { 1 }
  package static var serverHello: Self { 2 }
  package static var newSessionTicket: Self { 4 }
  /// A type of its own in the drafts of TLS 1.3; now a ServerHello with a fixed random.
  package static var helloRetryRequest: Self { 6 }
  package static var encryptedExtensions: Self { 8 }
  package static var certificate: Self { 11 }
  package static var serverKeyExchange: Self { 12 }
  package static var certificateRequest: Self { 13 }
  package static var serverHelloDone: Self { 14 }
  package static var certificateVerify: Self { 15 }
  package static var clientKeyExchange: Self { 16 }
  package static var finished: Self { 20 }
  package static var certificateStatus: Self { 22 }
  package static var compressedCertificate: Self { 25 }
  package static var messageHash: Self { 254 }
}
