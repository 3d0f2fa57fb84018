"""QUIC version 1 connections: real Initial packets (RFC 9000, RFC 9001), then noise."""

from __future__ import annotations

import hmac
import random
import struct

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from . import tls
from .packets import UDP, Endpoint, Flow, Route

VERSION = (1).to_bytes(4, "big")
INITIAL_SALT = bytes.fromhex("38762cf7f55934b34d179ae6a4c80cadccbb7f0a")
INITIAL, HANDSHAKE, SHORT_HEADER = 0xC0, 0xE0, 0x40
ACK_FRAME, CRYPTO_FRAME = b"\x02", b"\x06"
DATAGRAM_SIZE = 1200
CRYPTO_BYTES_PER_PACKET = 1100
CONNECTION_ID_SIZE = 8
TAG_SIZE = 16

SUITES = {tls.QUIC.cipher: 0x1301, tls.QUIC_CCM.cipher: 0x1304}
X25519, X25519_MLKEM768 = 0x001D, 0x11EC
CLIENT_SHARE_SIZES = {X25519: 32, X25519_MLKEM768: tls.HYBRID_KEY_SHARE_BYTES}
SERVER_SHARE_SIZES = {X25519: 32, X25519_MLKEM768: 1120}


class Sender:
    """One end of a connection."""

    def __init__(self, route: Route, role: bytes, first_id: bytes, rng: random.Random) -> None:
        """`first_id` is the destination of the client's first packet, which keys both ends."""
        self.route = route
        self.source_id = rng.randbytes(CONNECTION_ID_SIZE)
        self.destination_id = first_id
        self.initials_sent = 0
        self._rng = rng
        secret = expand_label(hmac.digest(INITIAL_SALT, first_id, "sha256"), role + b" in", 32)
        self._cipher = AESGCM(expand_label(secret, b"quic key", 16))
        self._iv = int.from_bytes(expand_label(secret, b"quic iv", 12), "big")
        header_key = algorithms.AES(expand_label(secret, b"quic hp", 16))
        self._header_cipher = Cipher(header_key, modes.ECB()).encryptor()

    def initial(self, frames: bytes, padded_to: int = 0) -> bytes:
        """A protected packet with no token and a one-byte number (RFC 9001 §5.3, §5.4)."""
        number = self.initials_sent
        self.initials_sent += 1
        start = self._long_header(INITIAL) + varint(0)
        overhead = len(start) + 2 + 1 + TAG_SIZE  # the length and the packet number
        frames = frames.ljust(padded_to - overhead, b"\0")
        header = start + two_byte_varint(1 + len(frames) + TAG_SIZE) + bytes([number])
        sealed = self._cipher.encrypt((self._iv ^ number).to_bytes(12, "big"), frames, header)
        mask = self._header_cipher.update(sealed[3:19])
        first_byte = header[0] ^ mask[0] & 0x0F
        return bytes([first_byte]) + header[1:-1] + bytes([number ^ mask[1]]) + sealed

    def handshake(self, size: int) -> bytes:
        header = self._long_header(HANDSHAKE | self._rng.getrandbits(4))
        length = size - len(header) - 2
        return header + two_byte_varint(length) + self._rng.randbytes(length)

    def short(self, size: int) -> bytes:
        header = bytes([SHORT_HEADER | self._rng.getrandbits(5)]) + self.destination_id
        return header + self._rng.randbytes(size - len(header))

    def _long_header(self, first_byte: int) -> bytes:
        identifiers = vector(1, self.destination_id) + vector(1, self.source_id)
        return bytes([first_byte]) + VERSION + identifiers


def connection(
    ends: tuple[Endpoint, Endpoint], host: str, cipher: str, start: int, rng: random.Random
) -> Flow:
    """A handshake and a small download. A quarter have a key share that needs two packets."""
    first_id = rng.randbytes(CONNECTION_ID_SIZE)
    client = Sender(Route(ends[0], ends[1], UDP), b"client", first_id, rng)
    server = Sender(Route(ends[1], ends[0], UDP), b"server", first_id, rng)
    server.destination_id = client.source_id
    group = X25519_MLKEM768 if rng.random() < 0.25 else X25519

    hello = client_hello(host, group, client.source_id, rng)
    opening = [
        client.initial(crypto_frame(hello, at, CRYPTO_BYTES_PER_PACKET), DATAGRAM_SIZE)
        for at in range(0, len(hello), CRYPTO_BYTES_PER_PACKET)
    ]
    hello = server_hello(SUITES[cipher], group, rng)
    answer = server.initial(acknowledge(client) + crypto_frame(hello, 0, len(hello)))
    answer += server.handshake(max(64, DATAGRAM_SIZE - len(answer)))
    client.destination_id = server.source_id
    finish = client.initial(acknowledge(server), DATAGRAM_SIZE - 100) + client.handshake(100)

    time, one_way_delay = start, 4000 + rng.getrandbits(15)
    for sender, datagrams in (
        (client, opening),
        (server, [answer, server.handshake(DATAGRAM_SIZE), server.handshake(700)]),
        (client, [finish, client.short(300)]),
        (server, [server.short(DATAGRAM_SIZE), server.short(rng.randrange(60, DATAGRAM_SIZE))]),
        (client, [client.short(40)]),
    ):
        for datagram in datagrams:
            yield time, sender.route.datagram(datagram)
            time += 120
        time += one_way_delay


def client_hello(host: str, group: int, source_id: bytes, rng: random.Random) -> bytes:
    key_share = uint16(group) + vector(2, rng.randbytes(CLIENT_SHARE_SIZES[group]))
    extensions = {
        0: vector(2, b"\0" + vector(2, host.encode())),  # server_name
        10: vector(2, uint16(group, 23, 24)),  # supported_groups
        13: vector(2, uint16(0x0403, 0x0804, 0x0401, 0x0503, 0x0805, 0x0501)),  # signatures
        16: vector(2, vector(1, b"h3")),  # ALPN
        43: vector(1, uint16(0x0304)),  # supported_versions
        45: vector(1, b"\x01"),  # psk_key_exchange_modes
        51: vector(2, key_share),
        57: b"\x0f" + vector(1, source_id),  # transport parameters: initial_source_connection_id
    }
    offer = vector(2, uint16(0x1301, 0x1302, 0x1303, 0x1304)) + vector(1, b"\0")
    return hello_message(1, offer, extensions, rng)


def server_hello(suite: int, group: int, rng: random.Random) -> bytes:
    key_share = uint16(group) + vector(2, rng.randbytes(SERVER_SHARE_SIZES[group]))
    return hello_message(2, uint16(suite) + b"\0", {43: uint16(0x0304), 51: key_share}, rng)


def hello_message(
    message_type: int, suites: bytes, extensions: dict[int, bytes], rng: random.Random
) -> bytes:
    """`suites` includes the compression field. QUIC forbids a session ID (RFC 9001 §8.4)."""
    encoded = b"".join(uint16(code) + vector(2, body) for code, body in extensions.items())
    body = uint16(0x0303) + rng.randbytes(32) + vector(1, b"") + suites + vector(2, encoded)
    return bytes([message_type]) + vector(3, body)


def crypto_frame(stream: bytes, offset: int, limit: int) -> bytes:
    data = stream[offset : offset + limit]
    return CRYPTO_FRAME + varint(offset) + varint(len(data)) + data


def acknowledge(peer: Sender) -> bytes:
    """An ACK frame for every Initial packet that `peer` has sent."""
    largest = varint(peer.initials_sent - 1)
    return ACK_FRAME + largest + varint(0) + varint(0) + largest


def expand_label(secret: bytes, label: bytes, length: int) -> bytes:
    """HKDF-Expand-Label (RFC 8446 §7.1), for at most one block of SHA-256."""
    info = uint16(length) + vector(1, b"tls13 " + label) + vector(1, b"")
    return hmac.digest(secret, info + b"\x01", "sha256")[:length]


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x40 else two_byte_varint(value)


def two_byte_varint(value: int) -> bytes:
    return uint16(0x4000 | value)


def uint16(*values: int) -> bytes:
    return struct.pack(f"!{len(values)}H", *values)


def vector(length_size: int, body: bytes) -> bytes:
    return len(body).to_bytes(length_size, "big") + body
