/// A growing list for the packet path. It has one owner, so unlike an array it need not ask at every
/// change whether it is shared, and it can hold values that cannot be copied. Indices are checked.
@usableFromInline
package struct Slab<Element: ~Copyable>: ~Copyable {
  @usableFromInline var elements: UnsafeMutablePointer<Element>
  @usableFromInline var capacity: Int = 64
  @usableFromInline package internal(set) var count: Int = 0

  @inlinable
  package init() { elements = Self.room(for: 64) }

  deinit { elements.deinitialize(count: count).deallocate() }

  @inlinable
  package subscript(index: Int) -> Element {
    @inline(__always) unsafeAddress { UnsafePointer(address(index)) }
    @inline(__always) unsafeMutableAddress { address(index) }
  }

  @inlinable @inline(__always)
  package mutating func append(_ element: consuming Element) {
    if count == capacity { grow() }
    (elements + count).initialize(to: element)
    count &+= 1
  }

  /// Keeps the memory.
  @inlinable
  package mutating func removeAll() {
    elements.deinitialize(count: count)
    count = 0
  }

  @inlinable @inline(__always)
  func address(_ index: Int) -> UnsafeMutablePointer<Element> {
    precondition(UInt(bitPattern: index) < UInt(bitPattern: count))
    return elements + index
  }

  /// It leaps, since pages that are never written take no memory, whereas a late move takes double.
  @inlinable @inline(never)
  mutating func grow() {
    capacity *= capacity < 2048 ? 32 : capacity == 2048 ? 128 : 2
    let larger = Self.room(for: capacity)
    larger.moveInitialize(from: elements, count: count)
    elements.deallocate()
    elements = larger
  }

  /// Starts on a cache line.
  @inlinable
  static func room(for count: Int) -> UnsafeMutablePointer<Element> {
    UnsafeMutableRawPointer.allocate(byteCount: count * MemoryLayout<Element>.stride, alignment: 64)
      .bindMemory(to: Element.self, capacity: count)
  }
}
