internal import CEncodings

// A long capture pushes all that is kept about its hosts out of the processor's cache. These start
// to fetch such memory, so that several misses overlap. They are only hints, and cannot fault.

extension ObjectIdentifier {
  package func prefetch() { cencodings_prefetch(Int(bitPattern: self)) }
}

extension ByteReader {
  package func prefetch() {
    let cacheLine = 64
    for offset in stride(from: 0, to: count, by: cacheLine) {
      cencodings_prefetch(Int(bitPattern: start + offset))
    }
  }
}
