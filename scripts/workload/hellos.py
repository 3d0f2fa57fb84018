"""ClientHellos in the shapes that Chrome and Apple's stack send."""

from __future__ import annotations

import random
import struct
from collections.abc import Iterable

from .tls import HYBRID_KEY_SHARE_BYTES

X25519, X25519_MLKEM768 = 29, 0x11EC
ZLIB, BROTLI = 1, 2
MODERN_SUITES = (0x1301, 0x1302, 0x1303, 0xC02B, 0xC02F, 0xC02C, 0xC030, 0xCCA9, 0xCCA8)
OLDER_SUITES = (0xC013, 0xC014, 0x009C, 0x009D, 0x002F, 0x0035)
CHROME_SCHEMES = (0x0403, 0x0804, 0x0401, 0x0503, 0x0805, 0x0501, 0x0806, 0x0601)
APPLE_SCHEMES = (0x0403, 0x0804, 0x0401, 0x0503, 0x0805, 0x0805, 0x0501, 0x0806, 0x0601, 0x0201)


def chrome(host: str, rng: random.Random) -> bytes:
    """Its extensions come in another order each time."""
    extensions = common_extensions(host, CHROME_SCHEMES, BROTLI, rng) + [
        extension(35),  # session_ticket
        extension(0x44CD, vector(2, vector(1, b"h2"))),  # application_settings
        extension(0xFE0D, rng.randbytes(186 + 32 * rng.randrange(4))),  # a decoy for ECH
    ]
    rng.shuffle(extensions)
    return record(MODERN_SUITES + OLDER_SUITES, extensions, rng)


def apple(host: str, rng: random.Random) -> bytes:
    """As iOS 26 sends it with ATS off."""
    suites = (*MODERN_SUITES, 0xC00A, 0xC009, *OLDER_SUITES, 0xC008, 0xC012, 0x000A)
    return record(suites, common_extensions(host, APPLE_SCHEMES, ZLIB, rng), rng)


def common_extensions(
    host: str, schemes: Iterable[int], compression: int, rng: random.Random
) -> list[bytes]:
    """In Apple's order."""
    shares = extension(X25519_MLKEM768, rng.randbytes(HYBRID_KEY_SHARE_BYTES))
    shares += extension(X25519, rng.randbytes(32))
    return [
        extension(0, vector(2, b"\0" + vector(2, host.encode()))),  # server_name
        extension(23),  # extended_master_secret
        extension(0xFF01, b"\0"),  # renegotiation_info
        extension(10, vector(2, numbers((grease(rng), X25519_MLKEM768, X25519, 23, 24)))),
        extension(11, b"\1\0"),  # ec_point_formats
        extension(16, vector(2, vector(1, b"h2") + vector(1, b"http/1.1"))),
        extension(5, b"\1\0\0\0\0"),  # status_request
        extension(13, vector(2, numbers(schemes))),
        extension(18),  # signed_certificate_timestamp
        extension(51, vector(2, shares)),
        extension(45, b"\1\1"),  # psk_key_exchange_modes
        extension(43, vector(1, numbers((grease(rng), 0x0304, 0x0303)))),
        extension(27, vector(1, numbers([compression]))),
    ]


def record(suites: Iterable[int], extensions: list[bytes], rng: random.Random) -> bytes:
    listed = extension(grease(rng)) + b"".join(extensions) + extension(grease(rng), b"\0")
    body = b"\3\3" + rng.randbytes(32) + vector(1, rng.randbytes(32))
    body += vector(2, numbers((grease(rng), *suites))) + b"\1\0" + vector(2, listed)
    return b"\x16\3\1" + vector(2, b"\1" + vector(3, body))


def grease(rng: random.Random) -> int:
    return 0x0A0A + 0x1010 * rng.randrange(16)


def extension(kind: int, body: bytes = b"") -> bytes:
    return numbers([kind]) + vector(2, body)


def numbers(values: Iterable[int]) -> bytes:
    return b"".join(struct.pack("!H", value) for value in values)


def vector(length_size: int, body: bytes) -> bytes:
    return len(body).to_bytes(length_size, "big") + body
