"""Command lines and configuration files of the servers.

Suites and groups are always named, because distributions differ in their defaults.
"""

from __future__ import annotations

import sys
from pathlib import Path

from common.pki import Authority

from . import leaves
from .model import Server

ECDSA_GCM = "ECDHE-ECDSA-AES128-GCM-SHA256"
RSA_GCM = "ECDHE-RSA-AES128-GCM-SHA256"
GROUPS = "X25519:P-256:P-384"
GNUTLS_TLS12 = (
    "NONE:+VERS-TLS1.2:+ECDHE-ECDSA:+AES-128-GCM:+AEAD:+SIGN-ALL:+GROUP-X25519:+GROUP-SECP256R1"
)

NGINX_CONFIGURATION = """\
daemon off;
master_process off;
pid {name}.pid;
events {{}}
http {{
  access_log off;
  server_tokens off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
  uwsgi_temp_path .; scgi_temp_path .;
  server {{
    {directives}
    return 200 "ok\\n";
  }}
}}
"""


class Servers:
    """Gives each host name an address of its own. Files go to `directory`."""

    def __init__(self, authority: Authority, directory: Path) -> None:
        self.authority = authority
        self._directory = directory
        self._numbers: dict[str, int] = {}
        self._files = 0
        (directory / "index.html").write_text("ok\n")

    def http(self, host: str, *, port: int = 80, http2: bool = False) -> Server:
        return self._nginx(host, self._address(host), port, "http2" if http2 else "", {})

    def https(
        self,
        host: str,
        issue: leaves.Issue = leaves.good,
        *,
        version: str = "TLSv1.2",
        suite: str = ECDSA_GCM,
        ipv6: bool = False,
        **settings: str,
    ) -> Server:
        """nginx, accepting one version and one suite. `settings` are further directives."""
        leaf = issue(self.authority, host)
        directives = {
            "ssl_certificate": str(leaf.chain),
            "ssl_certificate_key": str(leaf.key),
            "ssl_protocols": version,
            "ssl_ciphers": f"{suite}:@SECLEVEL=0",
            "ssl_ecdh_curve": GROUPS,
            "ssl_session_tickets": "off",
        }
        if version == "TLSv1.3":
            directives |= {"ssl_ciphers": ECDSA_GCM, "ssl_conf_command": f"Ciphersuites {suite}"}
        return self._nginx(host, self._address(host, ipv6), 443, "ssl", directives | settings)

    def tls10(self, host: str) -> Server:
        return self.https(host, leaves.good_rsa, version="TLSv1", suite="ECDHE-RSA-AES128-SHA")

    def static_rsa(self, host: str) -> Server:
        return self.https(host, leaves.good_rsa, suite="AES128-GCM-SHA256")

    def tls13(self, host: str, suite: str = "TLS_AES_128_GCM_SHA256", **settings: str) -> Server:
        return self.https(host, leaves.good, version="TLSv1.3", suite=suite, ipv6=False, **settings)

    def openssl(self, host: str, suite: str, *options: str) -> Server:
        """TLS 1.2 with an RSA certificate."""
        address, leaf = self._address(host), leaves.good_rsa(self.authority, host)
        command = [
            *("openssl", "s_server", "-accept", f"{address}:443", "-WWW", "-tls1_2", "-no_ticket"),
            *("-cert", str(leaf.chain), "-key", str(leaf.key)),
            *("-cert_chain", str(self.authority.intermediate.chain)),
            *("-cipher", f"{suite}:@SECLEVEL=0", *options),
        ]
        return Server(host, address, 443, command)

    def gnutls(self, host: str, priority_flag: str) -> Server:
        """TLS 1.2. It listens on every address, so a scenario can have no other on its port."""
        leaf = leaves.good(self.authority, host)
        command = [
            *("gnutls-serv", "--port=443", "--http", "--disable-client-cert", "--noticket"),
            *(f"--x509certfile={leaf.chain}", f"--x509keyfile={leaf.key}"),
            f"--priority={GNUTLS_TLS12}:{priority_flag}",
        ]
        return Server(host, self._address(host), 443, command)

    def quic(self, host: str, cipher: str, *options: str) -> Server:
        address, leaf = self._address(host), leaves.good(self.authority, host)
        command = [
            *("gtlsserver", "--quiet", "--no-pmtud", "--max-gso-dgrams=1", *options),
            f"--ciphers=NORMAL:-VERS-ALL:+VERS-TLS1.3:-CIPHER-ALL:+{cipher}",
            "--groups=-GROUP-ALL:+GROUP-X25519",
            *(address, "443", str(leaf.key), str(leaf.chain)),
        ]
        return Server(host, address, 443, command)

    def smtp(self, host: str) -> Server:
        address, leaf = self._address(host), leaves.good(self.authority, host)
        command = [
            # The greeting names the machine, so the server gets a host name of its own.
            *("unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', host),
            *("aiosmtpd", "--nosetuid", "--listen", f"{address}:587"),
            *("--tlscert", str(leaf.chain), "--tlskey", str(leaf.key)),
        ]
        return Server(host, address, 587, command)

    def connect_proxy(self, host: str) -> Server:
        address = self._address(host)
        configuration = self._new_file()
        configuration.write_text(f"Listen {address}\nPort 8080\nTimeout 10\nConnectPort 443\n")
        return Server(host, address, 8080, ["tinyproxy", "-d", "-c", configuration])

    def socks4_proxy(self, host: str) -> Server:
        address = self._address(host)
        command = ["twistd3", "--nodaemon", "--pidfile=", "socks", "-i", address, "-p", "1080"]
        return Server(host, address, 1080, command)

    def socks5_proxy(self, host: str) -> Server:
        address = self._address(host)
        return Server(host, address, 1080, ["microsocks", "-i", address, "-p", "1080"])

    def resetting(self, host: str) -> Server:
        address, script = self._address(host), Path(__file__).resolve().with_name("reset_server.py")
        return Server(host, address, 443, [sys.executable, script, address, "443"])

    def _nginx(
        self, host: str, address: str, port: int, mode: str, directives: dict[str, str]
    ) -> Server:
        listen = f"[{address}]" if ":" in address else address
        directives = {"listen": f"{listen}:{port} {mode}", **directives}
        lines = " ".join(f"{name} {value};" for name, value in directives.items())
        path = self._new_file()
        path.write_text(NGINX_CONFIGURATION.format(name=path.stem, directives=lines))
        command = ["nginx", "-e", "stderr", "-p", str(self._directory), "-c", str(path)]
        return Server(host, address, port, command)

    def _address(self, host: str, ipv6: bool = False) -> str:
        number = self._numbers.setdefault(host, 10 + len(self._numbers))
        return f"2001:db8:2::{number}" if ipv6 else f"203.0.113.{number}"

    def _new_file(self) -> Path:
        self._files += 1
        return self._directory / f"server-{self._files}.conf"
