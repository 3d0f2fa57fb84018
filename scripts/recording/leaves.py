"""A leaf for each way to break a certificate rule, and the make-test-pki command line.

Each faulty leaf has exactly one fault when the root is trusted as a user-installed one.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path

from common.pki import Authority, Identity, p256_key, rsa_key
from cryptography.x509.oid import ExtendedKeyUsageOID


def new_authority(directory: Path) -> Authority:
    return Authority(directory, datetime.now(timezone.utc), p256_key())


def good(authority: Authority, host: str) -> Identity:
    return authority.issue_leaf(host, p256_key())


def good_rsa(authority: Authority, host: str) -> Identity:
    return authority.issue_leaf(host, rsa_key())


def small_key(authority: Authority, host: str) -> Identity:
    return authority.issue_leaf(host, rsa_key(1024))


def sha1_signature(authority: Authority, host: str) -> Identity:
    return authority.signed_with_sha1(good(authority, host))


def unknown_root(authority: Authority, host: str) -> Identity:
    """The root is sent too, so that no missing issuer can leave trust undecided."""
    root = authority.issue_ca("atscap Unknown Root", None, p256_key())
    return authority.issue_leaf(host, p256_key(), issuer=root)


def wrong_host(authority: Authority, host: str) -> Identity:
    return good(authority, f"other.{host}")


def expired(authority: Authority, host: str) -> Identity:
    return authority.issue_leaf(host, p256_key(), days=(-120, -30))


def long_lived(authority: Authority, host: str) -> Identity:
    """900 days: under a user-installed root the limit is 825."""
    return authority.issue_leaf(host, p256_key(), days=(-1, 899))


def without_san(authority: Authority, host: str) -> Identity:
    return authority.issue_leaf(host, p256_key(), names=[])


def client_only(authority: Authority, host: str) -> Identity:
    return authority.issue_leaf(host, p256_key(), usage=ExtendedKeyUsageOID.CLIENT_AUTH)


Issue = Callable[[Authority, str], Identity]

LEAVES: dict[str, Issue] = {
    "good": good,
    "good-rsa": good_rsa,
    "cert-key-size": small_key,
    "cert-signature": sha1_signature,
    "cert-trust": unknown_root,
    "cert-hostname": wrong_host,
    "cert-expired": expired,
    "cert-lifetime": long_lived,
    "cert-san": without_san,
    "cert-eku": client_only,
}
"""A faulty leaf is named for the rule that it breaks."""


def write_all(directory: Path, host: str) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        authority = new_authority(Path(scratch))
        (directory / "ca.pem").write_bytes(authority.root.chain.read_bytes())
        for name, issue in LEAVES.items():
            leaf = issue(authority, host)
            (directory / f"{name}.pem").write_bytes(leaf.chain.read_bytes())
            key = directory / f"{name}.key"
            key.touch(mode=0o600)
            key.write_bytes(leaf.key.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="make-test-pki",
        description=f"Write ca.pem, and NAME.pem (the chain) and NAME.key for {', '.join(LEAVES)}.",
    )
    parser.add_argument("directory", type=Path)
    parser.add_argument("--host", default="api.example.com", help="(default: %(default)s)")
    arguments = parser.parse_args()
    try:
        write_all(arguments.directory, arguments.host)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"make-test-pki: {error}")
