"""One recording that passes, and one for each rule that breaks that rule alone."""

from __future__ import annotations

from collections.abc import Iterator

from . import clients, leaves
from .model import TLS10, TLS12, TRUST_ROOT, Scenario, Visit, cleartext, handshake
from .servers import RSA_GCM, Servers

CERTIFICATE_FAULTS = {
    "cert-key-size": ("small-key", "The leaf has a 1024-bit RSA key."),
    "cert-signature": ("sha1", "The leaf is signed with SHA-1."),
    "cert-trust": ("untrusted", "The chain ends in a root that nobody trusts."),
    "cert-hostname": ("wrong-host", "The leaf names another host."),
    "cert-expired": ("expired", "The leaf expired 30 days before the recording."),
    "cert-lifetime": ("long-lived", "The leaf is valid for 900 days."),
    "cert-san": ("no-san", "The leaf names its host only in the common name."),
    "cert-eku": ("client-only", "The leaf is for client authentication only."),
}
"""The host's first label and a description, by rule."""


def scenarios(servers: Servers) -> Iterator[Scenario]:
    yield from negotiation(servers)
    yield from faulty_leaves(servers)
    yield transparency(servers)
    yield pinning(servers)
    yield from niap(servers)


def negotiation(servers: Servers) -> Iterator[Scenario]:
    server = servers.https("api.example.com")
    visit = Visit(server, clients.curl(server), handshake(server, TLS12, 0xC02B))
    yield Scenario("pass", "TLS 1.2 with ECDHE, AES-GCM and a good chain.", [visit])

    server = servers.http("img.example.net")
    client = clients.curl(server, "--cookie", "session=SECRET-cookie", path="/a?token=SECRET-query")
    shows = 'http.cookie contains "SECRET" && http.request.uri.query contains "SECRET"'
    about = "An HTTP request whose query string and cookie no report may repeat."
    yield Scenario("cleartext-http", about, [Visit(server, client, cleartext(server, shows=shows))])

    dhe = servers.openssl("dhe.example.com", "DHE-RSA-AES128-GCM-SHA256")
    for rule, server, version, suite, choice in (
        ("tls-version", servers.tls10("legacy.example.com"), TLS10, 0xC013, "TLS 1.0"),
        ("forward-secrecy", servers.static_rsa("pay.example.com"), TLS12, 0x9C, "RSA key exchange"),
        ("cipher-suite", dhe, TLS12, 0x9E, "DHE, which Apple's client never offers"),
    ):
        visit = Visit(server, clients.curl(server), handshake(server, version, suite, rule))
        yield Scenario(rule, f"The server chooses {choice}.", [visit])


def faulty_leaves(servers: Servers) -> Iterator[Scenario]:
    for rule, (label, about) in CERTIFICATE_FAULTS.items():
        host, issue = f"{label}.example.com", leaves.LEAVES[rule]
        if issue is leaves.small_key:
            server, suite = servers.https(host, issue, suite=RSA_GCM), 0xC02F
        else:
            server, suite = servers.https(host, issue), 0xC02B
        client = clients.curl(server, "--insecure")
        yield Scenario(rule, about, [Visit(server, client, handshake(server, TLS12, suite, rule))])


def transparency(servers: Servers) -> Scenario:
    """Only a client that asks for SCTs and a stapled response shows that the server has none."""
    server = servers.https("no-sct.example.com")
    client = clients.openssl(server, "-status", "-serverinfo", "18")
    shows = "tls.handshake.type == 1 && " + " && ".join(
        f"tls.handshake.extension.type == {extension}" for extension in (5, 18)
    )
    return Scenario(
        "cert-transparency",
        "The client asks for SCTs and gets none, under a root that counts as public.",
        [Visit(server, client, handshake(server, TLS12, 0xC02B, "cert-transparency", shows=shows))],
        options=("--trust-store", "ca.pem"),
    )


def pinning(servers: Servers) -> Scenario:
    server = servers.https("pinned.example.com")
    other_key = leaves.good(servers.authority, server.host)
    pins = {server.host: {"NSPinnedLeafIdentities": [{"SPKI-SHA256-BASE64": other_key.pin()}]}}
    return Scenario(
        "cert-pinning",
        "The plist pins a key other than the leaf's.",
        [Visit(server, clients.curl(server), handshake(server, TLS12, 0xC02B, "cert-pinning"))],
        options=(*TRUST_ROOT, "--plist", "cert-pinning.plist"),
        plists={"cert-pinning.plist": {"NSAppTransportSecurity": {"NSPinnedDomains": pins}}},
    )


def niap(servers: Servers) -> Iterator[Scenario]:
    options = (*TRUST_ROOT, "--plist", "niap.plist")
    settings = {"NSRequiresNIAPTLSPackageVersion": "FCP_v2.1"}
    plists = {"niap.plist": {"NSAppTransportSecurity": settings}}

    rule = "extended-master-secret"
    server = servers.gnutls("no-ems.example.com", "%NO_SESSION_HASH")
    shows = "tls.handshake.type == 2 && !(tls.handshake.extension.type == 23)"
    visit = Visit(server, clients.curl(server), handshake(server, TLS12, 0xC02B, rule, shows=shows))
    about = "The server declines the extended master secret, which the NIAP package demands."
    yield Scenario(rule, about, [visit], options, plists)

    rule = "handshake-signature"
    server = servers.openssl(
        "sha1-handshake.example.com", RSA_GCM, "-groups", "X25519", "-sigalgs", "RSA+SHA1"
    )
    client = clients.openssl(server, "-sigalgs", "RSA+SHA256:RSA+SHA1")
    shows = "tls.handshake.type == 12 && tls.handshake.sig_hash_alg == 0x0201"
    visit = Visit(server, client, handshake(server, TLS12, 0xC02F, rule, shows=shows))
    about = "The key exchange is signed with SHA-1, which the NIAP package forbids."
    yield Scenario(rule, about, [visit], options, plists)
