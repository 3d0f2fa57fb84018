internal import CEncodings

// A capture streams through the processor's cache and pushes out whatever is kept for each host.
// These ask for memory ahead of its use, so that the wait overlaps other work. A prefetch is only
// a hint, and cannot fault.

/// For an object's first bytes. It takes the identity, which costs no reference count.
package func prefetch(_ object: ObjectIdentifier?, byteCount: Int = 64) {
  prefetch(object.flatMap { UnsafeRawPointer(bitPattern: UInt(bitPattern: $0)) }, byteCount)
}

@usableFromInline
func prefetch(_ start: UnsafeRawPointer?, _ byteCount: Int) {
  cencodings_prefetch(start, byteCount)
}

extension Array {
  @inlinable
  package func prefetch(at index: Int) {
    guard indices.contains(index) else { return }
    withUnsafeBufferPointer { Wire.prefetch($0.baseAddress?.advanced(by: index), 1) }
  }
}

extension Slab where Element: ~Copyable {
  @inlinable
  package func prefetch(at index: Int) { Wire.prefetch(address(index), MemoryLayout<Element>.size) }
}

extension ByteReader {
  package func prefetch() { Wire.prefetch(start, count) }
}
