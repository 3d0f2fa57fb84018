#include "encodings.h"

#include <arpa/inet.h>
#include <resolv.h>

int cencodings_parse_address(const char *text, unsigned char *address) {
  if (inet_pton(AF_INET, text, address) == 1) return 4;
  return inet_pton(AF_INET6, text, address) == 1 ? 16 : 0;
}

int cencodings_encode_base64(
    const unsigned char *bytes, size_t count, unsigned char *text, size_t capacity) {
  return b64_ntop(bytes, count, (char *)text, capacity);
}

int cencodings_decode_base64(const char *text, unsigned char *bytes, size_t capacity) {
  return b64_pton(text, bytes, capacity);
}
