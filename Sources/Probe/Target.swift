import Evidence
import Wire

/// A server to ask, and how to find it.
package struct Target: Hashable, Sendable {
  /// The longest name that DNS allows.
  package static let nameLimit: Int = 253

  package var host: Host
  package var port: UInt16
  /// Whether it was given as an `http://` or `ws://` URL.
  package var isCleartext: Bool = false
  /// Where to connect instead of resolving the host; the first that answers is used.
  package var endpoints: [Endpoint] = []
  /// Whether the user named it. Any other target must pass the `AddressGuard`.
  package var isUsersChoice: Bool = false

  package init(host: Host, port: UInt16) {
    self.host = host
    self.port = port
  }

  /// Takes `HOST[:PORT]` or a URL. Errors never repeat a URL's credentials, path or query.
  package init(parsing text: String) throws(InputError) {
    let url = URLParts(text)
    func refuse(_ cause: String) -> InputError {
      InputError("\"\(url.authority.prefix(80))\" \(cause)")
    }
    guard ["https", "wss", "http", "ws"].contains(url.scheme ?? "https") else {
      throw refuse("has the scheme \(url.scheme?.prefix(20) ?? ""); give https, wss, http or ws")
    }
    let (name, port) = Host.split(authority: url.authority)
    let host = Host(url.authority, source: .sni)
    guard name.utf8.allSatisfy({ $0 < 0x80 }) else {
      throw refuse("is not ASCII; give the name in its xn-- form")
    }
    guard !url.authority.contains("%") else { throw refuse("has a zone or an escape in it") }
    guard host.isProbeable else { throw refuse("is no host name or address") }
    let isBare = url.authority == name || url.authority == "[\(name)]"
    guard port ?? 0 > 0 || isBare else { throw refuse("needs a port from 1 to 65535") }
    isCleartext = url.scheme == "http" || url.scheme == "ws"
    self.host = host
    self.port = port ?? (isCleartext ? 80 : 443)
  }

  package var name: String { host.name ?? "" }
  package var label: String { Host.authority(name, port: port) }

  /// An address is never sent as a server name, nor is a trailing dot (RFC 6066 §3).
  package var serverName: String? {
    host.address != nil ? nil : name.hasSuffix(".") ? String(name.dropLast()) : name
  }
}

extension Host {
  /// An address, or a name that is fit for DNS. A name that ends in a number is refused because
  /// the C library would read `127.1` or `2130706433` as an address.
  package var isProbeable: Bool {
    guard address == nil else { return true }
    var bytes = (name ?? "").utf8[...]
    if bytes.last == UInt8(ascii: ".") { bytes = bytes.dropLast() }
    let labels = bytes.split(separator: UInt8(ascii: "."), omittingEmptySubsequences: false)
    return bytes.count <= Target.nameLimit && labels.last?.allSatisfy(\.isDigit) == false
      && labels.allSatisfy { label in
        (1...63).contains(label.count)
          && label.allSatisfy { $0.isLetter || $0.isDigit || "-_".utf8.contains($0) }
      }
  }
}
