"""Recordings of the ways in which a handshake can be hidden, wrapped, shortened or refused."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from . import clients, leaves
from .model import TLS12, TLS13, TRUST_ROOT, Expected, Scenario, Visit, cleartext, handshake
from .servers import RSA_GCM, Servers

HELLO_RETRY_REQUEST = "tls.handshake.random[0:8] == cf:21:ad:74:e5:9a:61:11"
END_OF_EARLY_DATA = "tls.handshake.type == 5"
QUIC_RETRY = "quic.long.packet_type == 3"


def scenarios(servers: Servers) -> Iterator[Scenario]:
    for build in (tls13, quic, resumption, proxy, starttls, client_certificate, refused, http2):
        yield build(servers)


def tls13(servers: Servers) -> Scenario:
    keylog = ("-keylogfile", "tls13.keylog")
    visits = []
    for label, name, suite, rules in (
        ("aes128", "TLS_AES_128_GCM_SHA256", 0x1301, ()),
        ("aes256", "TLS_AES_256_GCM_SHA384", 0x1302, ()),
        ("chacha", "TLS_CHACHA20_POLY1305_SHA256", 0x1303, ()),
        ("ccm", "TLS_AES_128_CCM_SHA256", 0x1304, ("cipher-suite",)),
        ("ccm8", "TLS_AES_128_CCM_8_SHA256", 0x1305, ("cipher-suite",)),
    ):
        server = servers.tls13(f"{label}.example.com", name)
        expected = handshake(server, TLS13, suite, *rules)
        visits.append(Visit(server, clients.openssl(server, *keylog), expected))

    server = servers.tls13("retry.example.com", ssl_ecdh_curve="P-384")
    expected = handshake(server, TLS13, 0x1301, shows=HELLO_RETRY_REQUEST)
    visits.append(Visit(server, clients.openssl(server, *keylog), expected))

    server = servers.tls13("early.example.com", ssl_early_data="on", ssl_session_tickets="on")
    full = handshake(server, TLS13, 0x1301)
    resumed = replace(full, certificate_source="resumed", shows=END_OF_EARLY_DATA)
    early = ("-sess_in", "early.session", "-early_data", "/dev/stdin")
    visits += [
        Visit(server, clients.openssl(server, *keylog, "-sess_out", "early.session"), full),
        Visit(server, clients.openssl(server, *keylog, *early), resumed),
    ]
    about = "The five TLS 1.3 suites, a HelloRetryRequest, and a session resumed with 0-RTT data."
    return Scenario("tls13", about, visits, (*TRUST_ROOT, "--keylog", "tls13.keylog"))


def quic(servers: Servers) -> Scenario:
    visits = []
    for server, suite, shows in (
        (servers.quic("h3.example.com", "AES-128-GCM"), 0x1301, "quic.version == 1"),
        (servers.quic("h3-retry.example.com", "AES-256-GCM", "-V"), 0x1302, QUIC_RETRY),
        (servers.quic("h3-chacha.example.com", "CHACHA20-POLY1305"), 0x1303, "quic.version == 1"),
    ):
        expected = handshake(server, TLS13, suite, shows=shows)
        visits.append(Visit(server, clients.quic(server, "quic.keylog"), expected))
    about = "HTTP/3 over QUIC version 1 with three suites, once after a Retry."
    return Scenario("quic", about, visits, (*TRUST_ROOT, "--keylog", "quic.keylog"))


def resumption(servers: Servers) -> Scenario:
    by_id = servers.https("session-id.example.com", ssl_session_cache="builtin")
    by_ticket = servers.https("ticket.example.com", ssl_session_tickets="on")
    visits = []
    for server, shows in (
        (by_id, "tls.handshake.type == 2 && tls.handshake.session_id_length == 32"),
        (by_ticket, "tls.handshake.type == 4"),
    ):
        full = handshake(server, TLS12, 0xC02B, shows=shows)
        resumed = replace(full, certificate_source="resumed", shows=None)
        visits += [
            Visit(server, clients.openssl(server, "-tls1_2", "-sess_out", "tls12.session"), full),
            Visit(server, clients.openssl(server, "-tls1_2", "-sess_in", "tls12.session"), resumed),
        ]
    about = "TLS 1.2 resumed by session id and by ticket, each after its full handshake."
    return Scenario("resumption", about, visits)


def proxy(servers: Servers) -> Scenario:
    visits, origins = [], []
    for scheme, relay, label, shows in (
        ("http", servers.connect_proxy("proxy.example.net"), "connect", "http.request.method"),
        ("socks4a", servers.socks4_proxy("socks4.example.net"), "socks4a", "socks.v4a_dns_name"),
        ("socks5h", servers.socks5_proxy("socks5.example.net"), "socks5", "socks.remote_name"),
    ):
        origin = servers.https(f"via-{label}.example.com")
        client = clients.curl(origin, "--proxy", f"{scheme}://{relay.host}:{relay.port}")
        expected = replace(handshake(origin, TLS12, 0xC02B, shows=shows), port=relay.port)
        visits.append(Visit(relay, client, expected))
        origins.append(origin)
    about = "TLS through HTTP CONNECT, SOCKS 4a and SOCKS 5, judged for the tunnelled host."
    return Scenario("proxy", about, visits, origins=origins)


def starttls(servers: Servers) -> Scenario:
    server = servers.smtp("mail.example.com")
    options = ("-starttls", "smtp", "-name", "client.example.org", "-tls1_2")
    client = clients.openssl(server, *options, sends=b"QUIT\r\n")
    expected = handshake(server, TLS12, 0xC02B, shows='smtp.req.command == "EHLO"')
    return Scenario("starttls", "SMTP that upgrades to TLS 1.2.", [Visit(server, client, expected)])


def client_certificate(servers: Servers) -> Scenario:
    authority = servers.authority
    server = servers.https(
        "mutual.example.com",
        ssl_verify_client="on",
        ssl_client_certificate=str(authority.root.chain),
    )
    user = leaves.client_only(authority, "client.example.org")
    client = clients.gnutls(server, f"--x509certfile={user.chain}", f"--x509keyfile={user.key}")
    shows = 'tcp.dstport == 443 && x509ce.dNSName == "client.example.org"'
    return Scenario(
        "client-certificate",
        "Mutual TLS, where the client's certificate would fail if it were taken for the server's.",
        [Visit(server, client, handshake(server, TLS12, 0xC02B, shows=shows))],
    )


def refused(servers: Servers) -> Scenario:
    """A refusal fails a rule only when the hello is that of ATS, which curl's is not."""
    modern = ("--tlsv1.2", "--ciphers", RSA_GCM)
    visits = []
    for server, shows in (
        (servers.static_rsa("alert40.example.com"), "tls.alert_message.desc == 40"),
        (servers.tls10("alert70.example.com"), "tls.alert_message.desc == 70"),
        (servers.resetting("reset.example.com"), "tcp.flags.reset == 1"),
    ):
        shows += " && tcp.srcport == 443"
        expected = Expected(server.host, 443, "undetermined", outcome="server-refused", shows=shows)
        visits.append(Visit(server, clients.curl(server, *modern, succeeds=False), expected))

    server = servers.https("rejected.example.com", leaves.unknown_root)
    shows = "tls.alert_message.desc == 48 && tcp.dstport == 443"
    expected = handshake(server, TLS12, 0xC02B, "cert-trust", shows=shows)
    client = clients.curl(server, succeeds=False)
    visits.append(Visit(server, client, replace(expected, outcome="client-aborted")))
    about = "Alerts 40 and 70, a reset after the hello, and a client that rejects the certificate."
    return Scenario("refused", about, visits)


def http2(servers: Servers) -> Scenario:
    server = servers.http("h2c.example.net", http2=True)
    client = clients.curl(server, "--http2-prior-knowledge")
    visit = Visit(server, client, cleartext(server, shows="http2.magic"))
    return Scenario("http2-cleartext", "HTTP/2 with prior knowledge and no TLS.", [visit])
