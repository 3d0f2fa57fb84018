"""A few seconds in the life of an app called Demo, and of the phone around it."""

from __future__ import annotations

from dataclasses import replace

from . import clients, leaves
from .model import (
    TLS10,
    TLS12,
    TLS13,
    TRUST_ROOT,
    Client,
    Expected,
    Process,
    Scenario,
    Server,
    Visit,
    cleartext,
    handshake,
)
from .servers import Servers

DEMO = Process("Demo", 412)
BACKGROUND_TRANSFERS = Process("nsurlsessiond", 131)
WEB_VIEW = Process("com.apple.WebKit.Networking", 418)
CAPTIVE_AGENT = Process("captiveagent", 97)
OTHER_APP = Process("Weather Widget Pro Max", 388)
CELLULAR_HOSTS = ("cdn.example.com", "pay.example.com")
"""Reached without a link header in Apple's forms of the recording."""

INFO_PLIST = {
    "CFBundleExecutable": DEMO.name,
    "CFBundleIdentifier": "com.example.demo",
    "CFBundleName": DEMO.name,
    "NSAppTransportSecurity": {
        "NSExceptionDomains": {
            "radio.example.org": {"NSExceptionAllowsInsecureHTTPLoads": True},
            "*.example.net": {"NSExceptionAllowsInsecureHTTPLoads": True},  # matches nothing
            "old-api.example.com": {"NSExceptionRequiresForwardSecrecy": False},  # never visited
        }
    },
}


def scenario(servers: Servers) -> Scenario:
    captive = servers.http("captive.example.com")
    api = servers.https("api.example.com")
    login = servers.tls13("login.example.com")
    cdn = servers.https(
        "cdn.example.com", version="TLSv1.3", suite="TLS_AES_256_GCM_SHA384", ipv6=True
    )
    images = servers.http("img.example.net")
    radio = servers.http("radio.example.org")
    pay = servers.static_rsa("pay.example.com")
    legacy = servers.tls10("legacy.example.com")
    staging = servers.https("staging.example.com", leaves.expired)
    printer = servers.http("printer.local")
    weather = servers.http("weather.example.org")

    portal_check = clients.curl(
        captive, "--user-agent", "CaptiveNetworkSupport-481 wispr", path="/hotspot-detect.html"
    )
    unverified = clients.curl(staging, "--insecure")
    visits = [
        visit(captive, cleartext(captive, "exempt"), portal_check, CAPTIVE_AGENT),
        visit(api, handshake(api, TLS12, 0xC02B)),
        visit(login, hidden_certificate(login, 0x1301), process=WEB_VIEW, acting_for=DEMO),
        visit(cdn, hidden_certificate(cdn, 0x1302), process=BACKGROUND_TRANSFERS, acting_for=DEMO),
        visit(images, cleartext(images), clients.curl(images, path="/avatars/42.png")),
        visit(radio, cleartext(radio, "excepted"), clients.curl(radio, path="/live.m3u8")),
        visit(weather, cleartext(weather), clients.curl(weather, path="/forecast"), OTHER_APP),
        visit(pay, handshake(pay, TLS12, 0x009C, "forward-secrecy")),
        visit(legacy, handshake(legacy, TLS10, 0xC013, "tls-version")),
        visit(staging, handshake(staging, TLS12, 0xC02B, "cert-expired"), unverified),
        visit(printer, cleartext(printer, "exempt"), clients.curl(printer, path="/status")),
        visit(api, handshake(api, TLS12, 0xC02B)),
    ]
    return Scenario(
        "demo",
        "Twelve connections and their DNS lookups, with every verdict among them.",
        visits,
        options=(*TRUST_ROOT, "--plist", "demo.plist"),
        plists={"demo.plist": INFO_PLIST},
        keeps_dns=True,
    )


def visit(
    server: Server,
    expected: Expected,
    client: Client | None = None,
    process: Process = DEMO,
    acting_for: Process | None = None,
) -> Visit:
    expected = replace(expected, process=process, effective_process=acting_for)
    return Visit(server, client or clients.curl(server), expected)


def hidden_certificate(server: Server, suite: int) -> Expected:
    return handshake(server, TLS13, suite).without_secrets()
