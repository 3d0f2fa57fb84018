// The C library's readers of addresses and base64, its memcmp, and the compiler's prefetch. The
// library's headers stay out of this one, so that the core modules see nothing else of the system.
#include <stddef.h>

/// Fills 4 bytes of `address` and returns 4, or likewise 16, or returns 0.
int cencodings_parse_address(const char *text, unsigned char *address);

static inline int cencodings_compare(const void *left, const void *right, size_t count) {
  return __builtin_memcmp(left, right, count);
}

static inline void cencodings_prefetch(const void *start, size_t count) {
  size_t end = (size_t)start + count;
  for (size_t line = (size_t)start & ~(size_t)63; line < end; line += 64) {
    __builtin_prefetch((const void *)line);
  }
}

/// These return the length of their result, or -1.
int cencodings_encode_base64(
    const unsigned char *bytes, size_t count, unsigned char *text, size_t capacity);
int cencodings_decode_base64(const char *text, unsigned char *bytes, size_t capacity);
