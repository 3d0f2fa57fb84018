import Wire

package struct ProtocolVersion: RawRepresentable, Hashable, Comparable, Sendable {
  package var rawValue: UInt16

  package init(rawValue: UInt16) { self.rawValue = rawValue }

  package static var ssl2: Self { Self(rawValue: 0x0002) }
  package static var ssl3: Self { Self(rawValue: 0x0300) }
  package static var tls10: Self { Self(rawValue: 0x0301) }
  package static var tls11: Self { Self(rawValue: 0x0302) }
  package static var tls12: Self { Self(rawValue: 0x0303) }
  package static var tls13: Self { Self(rawValue: 0x0304) }
  package static let known: [Self] = [.ssl2, .ssl3, .tls10, .tls11, .tls12, .tls13]

  /// The IETF's drafts of TLS 1.3, and Facebook's, count as TLS 1.3.
  package var released: Self { rawValue >> 8 == 0x7F || rawValue >> 8 == 0xFB ? .tls13 : self }

  package static func < (left: Self, right: Self) -> Bool { left.rawValue < right.rawValue }
}

extension ProtocolVersion: LosslessStringConvertible {
  package init?(_ text: String) {
    guard let version = Self.known.first(where: { $0.description == text }) else { return nil }
    self = version
  }

  /// As JSON spells it: `TLS1.2`.
  package var description: String {
    switch self {
    case .ssl2: "SSL2.0"
    case .ssl3: "SSL3.0"
    case .tls10: "TLS1.0"
    case .tls11: "TLS1.1"
    case .tls12: "TLS1.2"
    case .tls13: "TLS1.3"
    default: rawValue.codePoint
    }
  }

  /// As prose spells it: `TLS 1.2`.
  package var name: String {
    Self.known.contains(self) ? "\(description.prefix(3)) \(description.suffix(3))" : description
  }
}
