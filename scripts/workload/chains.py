"""The certificate chains of a workload's hosts."""

from __future__ import annotations

from datetime import datetime, timezone
from pathlib import Path
from typing import Literal

from common.pki import Authority, Identity, p256_key, p384_key, rsa_key

KeyKind = Literal["rsa", "ecdsa"]

CHAIN_VARIANTS = 6
"""Chains differ in their issuer and in how many names the leaf has."""
LEAF_DAYS = (-30, 60)


class Chains:
    """Leaves under three intermediates; one of these gives chains of three certificates.

    Every issuer has an RSA key, whose signatures have one length, until `use_curves` is called.
    """

    def __init__(self, directory: Path, valid_at: int) -> None:
        authority = Authority(directory, datetime.fromtimestamp(valid_at, timezone.utc), rsa_key())
        second = authority.issue_ca("atscap Test Intermediate 2", authority.root, rsa_key())
        nested = authority.issue_ca("atscap Test Intermediate 3", second, rsa_key())
        self.authority = authority
        self._issuers = (authority.intermediate, second, nested)
        self._leaf_keys = {"rsa": rsa_key(), "ecdsa": p256_key()}

    def use_curves(self) -> None:
        """From now on a third of the leaves are signed with P-256, and a third with P-384."""
        authority = self.authority
        self._issuers = (
            authority.intermediate,
            authority.issue_ca("atscap Test P-256 Intermediate", authority.root, p256_key()),
            authority.issue_ca("atscap Test P-384 Intermediate", authority.root, p384_key()),
        )

    def leaf(self, host: str, kind: KeyKind, variant: int) -> Identity:
        """Under RSA issuers, host names of one length give leaves of one length."""
        return self.authority.issue_leaf(
            host,
            self._leaf_keys[kind],
            names=[host, *(f"edge{n}.{host}" for n in range(2 * variant))],
            days=LEAF_DAYS,
            issuer=self._issuers[variant % len(self._issuers)],
        )
