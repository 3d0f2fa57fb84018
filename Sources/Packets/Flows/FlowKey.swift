import Evidence
import Wire

/// Both ends of a flow, in a fixed order so that either direction finds it.
struct FlowKey: Equatable {
  private var lowerAddress: IPAddress
  private var upperAddress: IPAddress
  private var lowerPort: UInt16
  private var upperPort: UInt16
  private var isTCP: Bool

  @inline(__always)
  init(_ transport: Transport, _ one: Endpoint, _ other: Endpoint) {
    let (lower, upper) = Self.isLower(one, than: other) ? (one, other) : (other, one)
    lowerAddress = lower.address
    lowerPort = lower.port
    upperAddress = upper.address
    upperPort = upper.port
    isTCP = transport == .tcp
  }

  var lower: Endpoint { Endpoint(address: lowerAddress, port: lowerPort) }
  var upper: Endpoint { Endpoint(address: upperAddress, port: upperPort) }

  @inline(__always)
  static func isLower(_ one: Endpoint, than other: Endpoint) -> Bool {
    (one.port, one.address.low, one.address.high) < (
      other.port, other.address.low, other.address.high
    )
  }

  @inline(__always)
  func hash(with hasher: QuickHash) -> Int {
    let ports = UInt64(lowerPort) << 16 | UInt64(upperPort)
    let lower = hasher.mix(lowerAddress.high ^ ports, lowerAddress.low)
    let upper = hasher.mix(upperAddress.high, upperAddress.low)
    return Int(truncatingIfNeeded: hasher.mix(lower, upper &+ ports))
  }
}
