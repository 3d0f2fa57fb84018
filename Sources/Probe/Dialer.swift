import Evidence
import Platform
import Wire

/// Why a server could not be asked, or gave no usable answer.
package struct ProbeFailure: Error, Hashable, Sendable {
  /// A few words for a table row.
  package var summary: String
  /// A clause that can follow a host's name and a colon.
  package var cause: String
  package var remedy: String?

  package init(_ summary: String, _ cause: String, remedy: String? = nil) {
    self.summary = summary
    self.cause = cause
    self.remedy = remedy
  }
}

/// Opens every connection that atscap makes.
package struct Dialer: Sendable {
  package static let defaultTimeoutSeconds: Double = 10
  /// How many of a host's addresses are tried.
  package static let addressLimit: Int = 4

  package let addressGuard: AddressGuard
  package let timeoutMilliseconds: Int
  private let resolver: Resolver

  package init(
    timeoutSeconds: Double = defaultTimeoutSeconds, allowsPrivate: Bool = false,
    resolver: Resolver = .system
  ) {
    timeoutMilliseconds = Int((timeoutSeconds * 1000).rounded(.up))
    addressGuard = AddressGuard(allowsPrivate: allowsPrivate)
    self.resolver = resolver
  }

  /// `within 2.5 s`
  package var timeLimit: String {
    let seconds = String(Double(timeoutMilliseconds) / 1000)
    return "within \(seconds.hasSuffix(".0") ? String(seconds.dropLast(2)) : seconds) s"
  }

  /// The addresses that the guard has seen are the ones dialled: a name is never resolved twice.
  package func connect(to target: Target, by deadline: Deadline) throws(ProbeFailure) -> Socket {
    let endpoints = try permittedEndpoints(of: target, by: deadline)
    var failures: [String] = []
    for (index, endpoint) in endpoints.enumerated() {
      // A silent address must leave time for the others.
      let share = deadline.remainingMilliseconds / (endpoints.count - index)
      do {
        let socket = try Socket(connectingTo: endpoint, by: Deadline(milliseconds: share))
        socket.deadline = deadline
        return socket
      } catch {
        failures.append("\(endpoint) (\(words(for: error)))")
      }
    }
    throw ProbeFailure(
      "no connection", "could not connect to \(failures.joined(separator: " or "))",
      remedy: "Check the port, and that this machine can reach the server.")
  }

  package func words(for failure: Socket.Failure) -> String {
    switch failure {
    case .timedOut: "no answer \(timeLimit)"
    case .reset: "connection reset"
    case .system(let words): words
    }
  }

  private func permittedEndpoints(of target: Target, by deadline: Deadline) throws(ProbeFailure)
    -> [Endpoint]
  {
    var endpoints = target.endpoints
    if endpoints.isEmpty {
      endpoints = try addresses(of: target.host, by: deadline).map {
        Endpoint(address: $0, port: target.port)
      }
    }
    let permitted = endpoints.filter {
      target.isUsersChoice || addressGuard.objection(to: $0.address) == nil
    }
    if permitted.isEmpty, let address = endpoints.first?.address {
      let objection = addressGuard.objection(to: address) ?? ""
      throw ProbeFailure("skipped", "\(address) is \(objection)")
    }
    // The families take turns, in case one of them has no route (RFC 8305 §4).
    let preferred = permitted.filter { $0.address.isV4 == permitted[0].address.isV4 }
    let others = permitted.filter { $0.address.isV4 != permitted[0].address.isV4 }
    let turns = (0..<Self.addressLimit).flatMap { turn in
      [preferred, others].compactMap { $0.dropFirst(turn).first }
    }
    return Array(turns.prefix(Self.addressLimit))
  }

  private func addresses(of host: Host, by deadline: Deadline) throws(ProbeFailure) -> [IPAddress] {
    if let address = host.address { return [address] }
    guard let name = host.name, host.isProbeable else {
      throw ProbeFailure("skipped", "it is no host name or address")
    }
    do { return try resolver.addresses(of: name, by: deadline) } catch {
      let cause =
        switch error {
        case .unknownName: "the name is unknown"
        case .timedOut: "the name was not resolved \(timeLimit)"
        case .system(let words): "the name could not be resolved (\(words))"
        }
      throw ProbeFailure(
        "name not resolved", cause, remedy: "Check the name, or give an address with --connect.")
    }
  }
}
