"""Real TLS handshakes, run in memory and then copied for each host and connection."""

from __future__ import annotations

import contextlib
import random
import ssl
import struct
import warnings
from dataclasses import dataclass
from typing import Literal

from .chains import Chains, KeyKind

HELLO_RANDOM = slice(11, 43)
"""Where the random lies in a record that starts with a ClientHello or a ServerHello."""

MAX_RECORD = 16_384
GREASE_EXTENSION = 0x4A4A
HYBRID_KEY_SHARE_BYTES = 1216


@dataclass(frozen=True)
class Profile:
    """How a server is set up, and so what it negotiates."""

    version: ssl.TLSVersion
    key: KeyKind
    cipher: str
    """The IANA name."""
    openssl_cipher: str
    protocol: Literal["tls", "quic"] = "tls"

    @property
    def version_name(self) -> str:
        return f"TLS 1.{self.version - ssl.TLSVersion.TLSv1}"

    @property
    def shows_certificates(self) -> bool:
        return self.version < ssl.TLSVersion.TLSv1_3

    @property
    def ats_failures(self) -> list[str]:
        failures = []
        if self.version < ssl.TLSVersion.TLSv1_2:
            failures.append("below-tls-1.2")
        if self.cipher.startswith("TLS_RSA_"):
            failures.append("no-forward-secrecy")
        if "_CCM_" in self.cipher:
            failures.append("refused-suite")
        return failures


_V1_0, _V1_2, _V1_3 = ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3

TLS13 = Profile(_V1_3, "ecdsa", "TLS_AES_256_GCM_SHA384", "TLS_AES_256_GCM_SHA384")
TLS12_ECDSA = Profile(
    _V1_2, "ecdsa", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "ECDHE-ECDSA-AES128-GCM-SHA256"
)
TLS12_RSA = Profile(
    _V1_2, "rsa", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", "ECDHE-RSA-AES256-GCM-SHA384"
)
TLS12_STATIC_RSA = Profile(_V1_2, "rsa", "TLS_RSA_WITH_AES_128_GCM_SHA256", "AES128-GCM-SHA256")
TLS10 = Profile(_V1_0, "rsa", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA", "ECDHE-RSA-AES128-SHA")
TLS10_STATIC_RSA = Profile(_V1_0, "rsa", "TLS_RSA_WITH_AES_128_CBC_SHA", "AES128-SHA")
QUIC = Profile(_V1_3, "ecdsa", "TLS_AES_128_GCM_SHA256", "TLS_AES_128_GCM_SHA256", "quic")
QUIC_CCM = Profile(_V1_3, "ecdsa", "TLS_AES_128_CCM_SHA256", "TLS_AES_128_CCM_SHA256", "quic")


def _context(protocol: ssl._SSLMethod, newest: ssl.TLSVersion, ciphers: str) -> ssl.SSLContext:
    context = ssl.SSLContext(protocol)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        context.minimum_version = ssl.TLSVersion.TLSv1
        context.maximum_version = newest
    context.set_ciphers(f"{ciphers}:@SECLEVEL=0")
    context.set_alpn_protocols(["h2", "http/1.1"])
    return context


@dataclass(frozen=True)
class Recording:
    """One handshake: the client's first flight, then each side's in turn."""

    host: str
    profile: Profile
    variant: int
    leaf: bytes
    flights: list[bytes]

    def flights_for(self, host: str, chains: Chains) -> list[bytes]:
        """The same handshake with the name of `host` and, where it shows, its own leaf."""
        if len(host) != len(self.host):
            raise ValueError(f"{host} and {self.host} differ in length")
        client_hello, server_hello, *rest = self.flights
        client_hello = client_hello.replace(self.host.encode(), host.encode())
        if self.profile.shows_certificates:
            leaf = chains.leaf(host, self.profile.key, self.variant)
            server_hello = server_hello.replace(self.leaf, leaf.der)
        return [client_hello, server_hello, *rest]


def record_handshake(chains: Chains, host: str, profile: Profile, variant: int) -> Recording:
    leaf = chains.leaf(host, profile.key, variant)
    offered = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES+SHA:kRSA+AESGCM:kRSA+AES+SHA"
    accepted = offered if profile.version == _V1_3 else profile.openssl_cipher
    server_context = _context(ssl.PROTOCOL_TLS_SERVER, profile.version, accepted)
    server_context.load_cert_chain(leaf.chain, leaf.key)
    client_context = _context(ssl.PROTOCOL_TLS_CLIENT, _V1_3, offered)

    upstream, downstream = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = client_context.wrap_bio(downstream, upstream, server_hostname=host)
    server = server_context.wrap_bio(upstream, downstream, server_side=True)
    flights = []
    for peer, output in [(client, upstream), (server, downstream)] * 2:
        with contextlib.suppress(ssl.SSLWantReadError):
            peer.do_handshake()
        flights.append(output.read())
        output.write(flights[-1])
    client.do_handshake()

    negotiated = client.cipher()
    if negotiated is None or negotiated[0] != profile.openssl_cipher:
        raise RuntimeError(f"{host} negotiated {negotiated}, not {profile.openssl_cipher}")
    return Recording(host, profile, variant, leaf.der, flights)


def with_fresh_random(flight: bytes, rng: random.Random) -> bytes:
    return flight[: HELLO_RANDOM.start] + rng.randbytes(32) + flight[HELLO_RANDOM.stop :]


def widened(client_hello: bytes) -> bytes:
    """The ClientHello, grown by as much as a post-quantum key share, so it spans two segments."""
    filler = struct.pack("!HH", GREASE_EXTENSION, HYBRID_KEY_SHARE_BYTES)
    filler += bytes(HYBRID_KEY_SHARE_BYTES)
    offset = HELLO_RANDOM.stop
    for length_size in (1, 2, 1):  # session ID, cipher suites, compression methods
        offset += length_size + int.from_bytes(client_hello[offset : offset + length_size], "big")
    extensions = filler + client_hello[offset + 2 :]
    body = client_hello[9:offset] + struct.pack("!H", len(extensions)) + extensions
    return client_hello[:3] + struct.pack("!HBxH", len(body) + 4, 1, len(body)) + body


def application_records(version: ssl.TLSVersion, size: int, noise: bytes) -> bytes:
    """About `size` bytes of `noise`, framed as encrypted application data."""
    records = []
    for start in range(0, size, MAX_RECORD):
        length = max(32, min(MAX_RECORD, size - start) // 16 * 16)
        records += [struct.pack("!BHH", 23, min(version, _V1_2), length), noise[:length]]
    return b"".join(records)
