"""The hosts and clients of a workload, their conversations, and the tally of what was written."""

from __future__ import annotations

import itertools
import random
import struct
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from . import hellos, quic, tls
from .chains import CHAIN_VARIANTS, Chains
from .packets import UDP, Endpoint, Flow, Route, TcpConnection, TcpSide

SECOND = 1_000_000
START_SECONDS = 1_767_268_800  # 2026-01-01 12:00:00 UTC

CLIENTS = 200
EPHEMERAL_PORTS = range(49_152, 65_536)
HOST_LABELS = ("api", "www", "cdn", "img")
CLIENT_NETWORKS = (bytes([10, 0, 0, 0]), bytes.fromhex("20010db8000c") + bytes(10))
SERVER_NETWORKS = (bytes([198, 18, 0, 0]), bytes.fromhex("20010db80005") + bytes(10))

Turn = tuple[TcpSide, bytes]
"""A sender and what it sends before its peer answers."""


@dataclass
class Host:
    number: int
    profile: tls.Profile | None
    """None for a cleartext HTTP server."""
    flights: list[bytes] = field(default_factory=list)

    @property
    def name(self) -> str:
        site, label = divmod(self.number, len(HOST_LABELS))
        return f"{HOST_LABELS[label]}.site{site:05}.example"

    @property
    def uses_ipv6(self) -> bool:
        return self.number % 10 < 3


RESOLVER = Host(number=0x1FFFD, profile=None)


@dataclass(frozen=True)
class Population:
    """How many connections, to how many hosts, one kind of server gets at scale 1."""

    connections: int
    hosts: int


class Truth:
    """What a correct reader finds in the capture."""

    def __init__(self) -> None:
        self._protocols: Counter[str] = Counter()
        self._versions: Counter[str] = Counter()
        self._ciphers: Counter[str] = Counter()
        self._reasons: Counter[str] = Counter()
        self._failing = 0
        self._hosts: set[str] = set()
        self._visible_chains: set[str] = set()
        self.udp_flows = 0

    def count_complete(self, host: Host) -> None:
        profile = host.profile
        failures = profile.ats_failures if profile else ["cleartext"]
        self._protocols[profile.protocol if profile else "http"] += 1
        self._reasons.update(failures)
        self._failing += bool(failures)
        self._hosts.add(host.name)
        if profile:
            self._versions[profile.version_name] += 1
            self._ciphers[profile.cipher] += 1
            if profile.shows_certificates:
                self._visible_chains.add(host.name)

    def count_incomplete(self, kind: str) -> None:
        self._protocols[kind] += 1

    def summary(self) -> dict[str, object]:
        return {
            "connections": sum(self._protocols.values()),
            "by_protocol": dict(sorted(self._protocols.items())),
            "by_version": dict(sorted(self._versions.items())),
            "by_cipher": dict(sorted(self._ciphers.items())),
            "must_fail_ats": self._failing,
            "by_failure_reason": dict(sorted(self._reasons.items())),
            "hosts": len(self._hosts),
            "visible_chains": len(self._visible_chains),
            "udp_flows": self.udp_flows,
        }


def endpoint(network: bytes, number: int, port: int) -> Endpoint:
    address = int.from_bytes(network, "big") + number + 1
    return Endpoint(address.to_bytes(len(network), "big"), port)


class Scenario:
    def __init__(self, chains: Chains, seed: int, scale: float, length: int) -> None:
        self.length = length
        """Multiplies the duration and all that happens in it, but not the hosts."""
        self.truth = Truth()
        # Signature lengths differ from run to run, and with them the number of segments.
        # Per-segment choices have their own generator so that they cannot disturb the plan.
        self.plan = random.Random(f"plan {seed}")
        self._wire = random.Random(f"wire {seed}")
        self.noise = self._wire.randbytes(tls.MAX_RECORD)
        self._chains = chains
        self._scale = scale
        self._is_varied = False
        self._conversation_numbers = itertools.count()

    def vary(self) -> None:
        """From now on the clients are Chrome and Apple's stack, and the issuers of three kinds."""
        self._is_varied = True
        self._chains.use_curves()

    def scaled(self, count: int) -> int:
        """How often something happens that happens `count` times at scale and length 1."""
        return round(count * self._scale) * self.length

    def visits(self, populations: Mapping[tls.Profile | None, Population]) -> list[Host]:
        """The host of each connection: every host at least once, a few of them very often."""
        hosts: list[Host] = []
        visits: list[Host] = []
        for profile, population in populations.items():
            connections = self.scaled(population.connections)
            if connections == 0:
                continue
            size = max(1, round(population.hosts * self._scale))
            group = [Host(len(hosts) + n, profile) for n in range(size)]
            popularity = [1 / rank for rank in range(1, size + 1)]
            visits += group + self.plan.choices(group, popularity, k=connections - size)
            hosts += group
        self._prepare_handshakes(hosts)
        self.plan.shuffle(visits)
        return visits

    def _prepare_handshakes(self, hosts: list[Host]) -> None:
        recordings: dict[tuple[tls.Profile, int], tls.Recording] = {}
        for host in hosts:
            if host.profile is None or host.profile.protocol == "quic":
                continue
            setup = (host.profile, host.number % CHAIN_VARIANTS)
            if self._is_varied:
                # A leaf cannot replace one of another length, so each host has its own recording.
                host.flights = tls.record_handshake(self._chains, host.name, *setup).flights
                continue
            if setup not in recordings:
                recordings[setup] = tls.record_handshake(self._chains, host.name, *setup)
            host.flights = recordings[setup].flights_for(host.name, self._chains)

    def start_times(self, count: int, seconds: int) -> list[int]:
        span = seconds * SECOND
        return sorted(START_SECONDS * SECOND + self.plan.randrange(span) for _ in range(count))

    def _endpoints(self, host: Host, port: int) -> tuple[Endpoint, Endpoint]:
        """A client endpoint that no other conversation has, and the host's."""
        turn, client = divmod(next(self._conversation_numbers), CLIENTS)
        block, port_index = divmod(turn, len(EPHEMERAL_PORTS))
        client += block * CLIENTS
        return (
            endpoint(CLIENT_NETWORKS[host.uses_ipv6], client, EPHEMERAL_PORTS[port_index]),
            endpoint(SERVER_NETWORKS[host.uses_ipv6], host.number, port),
        )

    def connect(self, host: Host, start: int) -> TcpConnection:
        client, server = self._endpoints(host, 443 if host.profile else 80)
        return TcpConnection(client, server, start, self._wire)

    def handshake(self, connection: TcpConnection, host: Host) -> Iterator[Turn]:
        """The host's handshake with fresh randoms; nothing for a cleartext host."""
        senders = itertools.cycle((connection.client, connection.server))
        for index, (sender, flight) in enumerate(zip(senders, host.flights, strict=False)):
            if index == 0 and self._is_varied:
                client = self._wire.choice((hellos.chrome, hellos.apple))
                flight = client(host.name, self._wire)
            elif index == 0 and self._wire.random() < 0.25:
                flight = tls.widened(flight)
            yield sender, tls.with_fresh_random(flight, self._wire) if index < 2 else flight

    def exchange(self, connection: TcpConnection, host: Host, size: int) -> Iterator[Turn]:
        """A request, and a response of about `size` bytes."""
        if host.profile:
            request = tls.application_records(host.profile.version, 200, self.noise)
            response = tls.application_records(host.profile.version, size, self.noise)
        else:
            request = (
                f"GET /assets/{size}.bin HTTP/1.1\r\nHost: {host.name}\r\n"
                "User-Agent: Benchmark/1.0\r\nAccept: */*\r\n\r\n"
            ).encode()
            response = (
                "HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\n"
                f"Content-Length: {size}\r\n\r\n"
            ).encode() + (self.noise * (size // len(self.noise) + 1))[:size]
        yield connection.client, request
        yield connection.server, response

    def complete_connection(self, host: Host, start: int, size: int, linger: int = 0) -> Flow:
        """Open, handshake, fetch `size` bytes, idle for `linger`, close."""
        self.truth.count_complete(host)
        connection = self.connect(host, start)
        yield from connection.open()
        turns = (self.handshake(connection, host), self.exchange(connection, host, size))
        for sender, data in itertools.chain(*turns):
            yield from connection.send(sender, data)
        connection.time += linger
        yield from connection.close()

    def quic_connection(self, host: Host, start: int) -> Flow:
        assert host.profile, "QUIC has no cleartext form"
        self.truth.count_complete(host)
        ends = self._endpoints(host, 443)
        return quic.connection(ends, host.name, host.profile.cipher, start, self._wire)

    def dns_lookup(self, host: Host, start: int) -> Flow:
        self.truth.udp_flows += 1
        client, resolver = self._endpoints(RESOLVER, 53)
        labels = b"".join(bytes([len(part)]) + part for part in host.name.encode().split(b"."))
        address = endpoint(SERVER_NETWORKS[host.uses_ipv6], host.number, 0).address
        record_type = 28 if host.uses_ipv6 else 1
        identifier = self._wire.getrandbits(16)
        question = labels + struct.pack("!xHH", record_type, 1)
        answer = struct.pack("!HHHIH", 0xC00C, record_type, 1, 300, len(address)) + address
        query = struct.pack("!4H4x", identifier, 0x0100, 1, 0) + question
        reply = struct.pack("!4H4x", identifier, 0x8180, 1, 1) + question + answer
        yield start, Route(client, resolver, UDP).datagram(query)
        yield start + 9000, Route(resolver, client, UDP).datagram(reply)

    def media_stream(self, host: Host, start: int, packets: int) -> Flow:
        """Two-way RTP, 50 packets a second in each direction."""
        self.truth.udp_flows += 1
        client, server = self._endpoints(host, 16_384)
        routes = (Route(client, server, UDP), Route(server, client, UDP))
        for index in range(packets):
            count, direction = divmod(index, 2)
            header = struct.pack("!BBHII", 0x80, 96, count, 960 * count, direction + 1)
            payload = header + self.noise[: self._wire.randrange(80, 1100)]
            yield start + 10_000 * index, routes[direction].datagram(payload)
