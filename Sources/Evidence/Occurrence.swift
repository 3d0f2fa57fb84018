import Wire

/// What sets a connection apart from the others that went the same way, besides the moments of its
/// steps. The rest of an observation is its case, which is judged and rendered once.
package struct Occurrence: Sendable {
  package var id: Int
  package var opened: Moment
  fileprivate var client: Endpoint
  fileprivate var clientRandom: ClientRandom?
  /// Set when the hello had its extensions in an order of its own.
  fileprivate var offer: ClientOffer?
}

extension Observation {
  /// Leaves only the case, and adds the steps' moments to `moments`.
  package mutating func takeOccurrence(addingTo moments: inout [Moment]) -> Occurrence {
    var occurrence = Occurrence(id: id, opened: opened, client: client, clientRandom: clientRandom)
    let never = Moment(frame: 0, time: .epoch)
    id = 0
    opened = never
    client = Endpoint(address: IPAddress(v4: 0), port: 0)
    clientRandom = nil
    if let original = offer?.original { occurrence.offer = exchange(&offer, with: original) }
    for index in steps.indices { moments.append(exchange(&steps[index].moment, with: never)) }
    return occurrence
  }

  /// The reverse. `moments` begin with this connection's.
  package mutating func take(_ occurrence: Occurrence, moments: ArraySlice<Moment>) {
    id = occurrence.id
    opened = occurrence.opened
    client = occurrence.client
    clientRandom = occurrence.clientRandom
    if let own = occurrence.offer ?? offer?.original { offer = own }
    for index in steps.indices { steps[index].moment = moments[moments.startIndex + index] }
  }
}

extension Owner: Equatable {
  package static func == (left: Owner, right: Owner) -> Bool {
    left.process == right.process && left.effective == right.effective
  }
}
