import Evidence
import Text
import Wire

/// What a key of `NSExceptionDomains` can match.
package enum DomainKey: Equatable, Sendable {
  case name(String)
  case address(IPAddress)
  case range(AddressRange)
  /// Matches nothing, whatever it was meant for.
  case invalid

  package init(_ key: String) {
    if let address = IPAddress(key) {
      self = address.description == key ? .address(address) : .invalid
    } else if let range = AddressRange(key) {
      self = .range(range)
    } else {
      let isPlain = key.utf8.allSatisfy {
        $0.isDigit || $0.isLetter && $0 == $0.asciiLowercased || "-._".utf8.contains($0)
      }
      self = isPlain && !key.isEmpty && !key.hasPrefix(".") ? .name(key) : .invalid
    }
  }

  /// The key that an invalid one was probably meant to be: without its scheme, port, path or wildcard.
  package static func correction(of key: String) -> (key: String, includesSubdomains: Bool)? {
    let url = key.trimmed.asciiLowercased.components(separatedBy: "://").last ?? ""
    let host = Host.split(authority: String(url.prefix { !"/?#".contains($0) })).host
    let name = String(host.drop { $0 == "*" || $0 == "." })
    let corrected = IPAddress(name)?.description ?? name
    return DomainKey(corrected) == .invalid ? nil : (corrected, name.count < host.count)
  }
}
