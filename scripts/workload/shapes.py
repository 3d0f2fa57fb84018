"""The workloads. Each yields its flows in order of their first packets."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Iterator

from . import tls
from .packets import SYN, Flow
from .scenario import SECOND, Host, Population, Scenario

Populations = dict[tls.Profile | None, Population]

MIXED: Populations = {
    tls.TLS13: Population(connections=13_000, hosts=1300),
    tls.TLS12_RSA: Population(connections=3600, hosts=360),
    tls.TLS12_ECDSA: Population(connections=2400, hosts=240),
    tls.TLS12_STATIC_RSA: Population(connections=200, hosts=20),
    tls.TLS10: Population(connections=100, hosts=10),
    tls.TLS10_STATIC_RSA: Population(connections=100, hosts=10),
    None: Population(connections=600, hosts=60),
}
HANDSHAKES: Populations = {
    tls.TLS13: Population(connections=49_500, hosts=500),
    tls.TLS12_RSA: Population(connections=29_000, hosts=1160),
    tls.TLS12_ECDSA: Population(connections=20_000, hosts=780),
    tls.TLS12_STATIC_RSA: Population(connections=1000, hosts=40),
    tls.TLS10: Population(connections=500, hosts=20),
}
QUIC: Populations = {
    tls.QUIC: Population(connections=49_500, hosts=990),
    tls.QUIC_CCM: Population(connections=500, hosts=10),
}
"""Only a reader that decrypts the servers' Initial packets finds the CCM suite, which fails."""
STRESS: Populations = {
    tls.TLS13: Population(connections=150, hosts=15),
    tls.TLS12_RSA: Population(connections=100, hosts=10),
    tls.TLS12_STATIC_RSA: Population(connections=25, hosts=3),
    tls.TLS10: Population(connections=25, hosts=3),
}
"""The connections of a stress shape that a reader must still judge correctly."""

Schedule = Iterator[tuple[int, Flow]]
"""Flows with their start times, earliest first."""


def merged(*schedules: Schedule) -> Iterator[Flow]:
    return (flow for _, flow in heapq.merge(*schedules, key=lambda entry: entry[0]))


def timed(scenario: Scenario, hosts: list[Host], seconds: int) -> Iterator[tuple[Host, int]]:
    """Each host with a start time in the first `seconds` of the capture."""
    return zip(hosts, scenario.start_times(len(hosts), seconds), strict=True)


def sample(scenario: Scenario, hosts: list[Host], count: int) -> list[Host]:
    return scenario.plan.choices(hosts, k=scenario.scaled(count)) if hosts else []


def short_connections(scenario: Scenario, hosts: list[Host], seconds: int) -> Schedule:
    for host, start in timed(scenario, hosts, seconds):
        yield start, scenario.complete_connection(host, start, size=300)


def mixed(scenario: Scenario) -> Iterator[Flow]:
    """Ten minutes of an office link: most connections are small, most bytes are in a few."""
    seconds = 600 * scenario.length
    visits = scenario.visits(MIXED)
    weights = [scenario.plan.lognormvariate(0, 2.2) for _ in visits]
    bytes_per_weight = scenario.scaled(340_000_000) / (sum(weights) or 1)

    def connections() -> Schedule:
        for (host, start), weight in zip(timed(scenario, visits, seconds), weights, strict=True):
            size = 1 + int(weight * bytes_per_weight)
            linger = int(scenario.plan.expovariate(1 / 20) * SECOND)
            yield start, scenario.complete_connection(host, start, size, linger)

    lookups = timed(scenario, sample(scenario, visits, 10_000), seconds)
    calls = timed(scenario, sample(scenario, visits, 20), seconds)
    return merged(
        connections(),
        ((start, scenario.dns_lookup(host, start)) for host, start in lookups),
        ((start, scenario.media_stream(host, start, packets=2000)) for host, start in calls),
    )


def handshakes(scenario: Scenario) -> Iterator[Flow]:
    """A minute of connections that do little but shake hands."""
    return merged(short_connections(scenario, scenario.visits(HANDSHAKES), seconds=60))


def varied(scenario: Scenario) -> Iterator[Flow]:
    """The same, with today's browsers and issuers."""
    scenario.vary()
    return handshakes(scenario)


def quic(scenario: Scenario) -> Iterator[Flow]:
    """A minute of short HTTP/3 connections."""
    visits = timed(scenario, scenario.visits(QUIC), seconds=60)
    return (scenario.quic_connection(host, start) for host, start in visits)


def open_flows(scenario: Scenario) -> Iterator[Flow]:
    """A million connections in 20 seconds that never finish and never close."""
    seconds = 20

    def abandoned(host: Host, start: int, kind: str) -> Flow:
        scenario.truth.count_incomplete(kind)
        connection = scenario.connect(host, start)
        if kind == "syn-only":
            yield connection.control(connection.client, SYN)
            return
        yield from connection.open()
        client, hello = next(scenario.handshake(connection, host))
        yield from connection.send(client, hello[:200] if kind == "partial-hello" else hello)

    visits = scenario.visits(STRESS)
    flood = timed(scenario, sample(scenario, visits, 1_000_000), seconds)
    kinds = itertools.cycle(["syn-only"] * 8 + ["unanswered-hello", "partial-hello"])
    return merged(
        short_connections(scenario, visits, seconds),
        ((start, abandoned(host, start, next(kinds))) for host, start in flood),
    )


def tiny_segments(scenario: Scenario) -> Iterator[Flow]:
    """Handshakes in which each flight arrives one byte at a time, last byte first."""

    def shredded(host: Host, start: int) -> Flow:
        scenario.truth.count_complete(host)
        connection = scenario.connect(host, start)
        yield from connection.open()
        for sender, flight in scenario.handshake(connection, host):
            offsets = range(len(flight))[::-1]
            yield from connection.send_segments(sender, flight, offsets, size=1, ack_every=None)
        yield from connection.close()

    visits = timed(scenario, scenario.visits(STRESS), seconds=2)
    return (shredded(host, start) for host, start in visits)


def gaps(scenario: Scenario) -> Iterator[Flow]:
    """Downloads, all open at once, whose first segment in each direction was not captured.

    In half of them the receiver's acknowledgements show that the segment arrived and will
    not be sent again. In the others the download goes unacknowledged until the close.
    """
    download = tls.application_records(tls.TLS13.version, 2_000_000, scenario.noise)

    def damaged(host: Host, start: int, acknowledged: bool) -> Flow:
        scenario.truth.count_incomplete("missing-first-segment")
        connection = scenario.connect(host, start)
        connection.segment_interval = 10_000
        ack_every = 2 if acknowledged else None
        yield from connection.open()
        turns = [*scenario.handshake(connection, host), (connection.server, download)]
        for index, (sender, data) in enumerate(turns):
            if index < 2:
                sender.next_sequence += min(len(data), connection.mss)
                data = data[connection.mss :]
            offsets = range(0, len(data), connection.mss)
            yield from connection.send_segments(sender, data, offsets, connection.mss, ack_every)
        yield from connection.close()

    visits = scenario.visits(STRESS)
    passing = [host for host in visits if host.profile and not host.profile.ats_failures]
    downloads = enumerate(timed(scenario, sample(scenario, passing, 200), seconds=2))
    return merged(
        short_connections(scenario, visits, seconds=15),
        ((start, damaged(host, start, n % 2 == 0)) for n, (host, start) in downloads),
    )


SHAPES: dict[str, Callable[[Scenario], Iterator[Flow]]] = {
    "mixed": mixed,
    "handshakes": handshakes,
    "varied": varied,
    "quic": quic,
    "open-flows": open_flows,
    "tiny-segments": tiny_segments,
    "gaps": gaps,
}
