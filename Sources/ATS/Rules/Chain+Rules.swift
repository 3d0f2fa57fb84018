import Evidence
import Wire

/// A certificate of the path, as messages refer to it.
enum PathPosition: CustomStringConvertible {
  case leaf
  case issuer(label: String)

  var description: String {
    switch self {
    case .leaf: "The server's certificate"
    case .issuer(let label): "The certificate of \"\(label)\""
    }
  }
}

extension Chain {
  /// An untrusted chain, or one of unknown trust, is judged as if the user had installed its root.
  var isPublic: Bool { trust == .trusted(.system) || trust == .trusted(.apple) }
  var isLoneLeaf: Bool { !isPublic && path.count == 1 && path[0].isSelfSigned }

  func position(_ index: Int) -> PathPosition {
    index == 0 ? .leaf : .issuer(label: path[index].label)
  }
}

extension Certificate {
  var lifetimeSeconds: Int { notAfter.seconds - notBefore.seconds }
  var hasAlternativeName: Bool { !dnsNames.isEmpty || !addresses.isEmpty }
  var hasP521Key: Bool { key == .ec && bits == 521 }
}

func days(_ count: Int) -> Int { count * Timestamp.secondsPerDay }
