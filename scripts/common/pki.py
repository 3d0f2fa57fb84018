"""A throwaway certificate authority."""

from __future__ import annotations

import base64
import hashlib
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Union

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

Key = Union[rsa.RSAPrivateKeyWithSerialization, ec.EllipticCurvePrivateKeyWithSerialization]

CA_DAYS = (-730, 3650)
LEAF_DAYS = (-1, 89)
SERIAL_BASE = 1 << 120
"""Serial numbers have one length, so that names of one length give certificates of one length."""


def rsa_key(bits: int = 2048) -> Key:
    return rsa.generate_private_key(public_exponent=65537, key_size=bits)


def p256_key() -> Key:
    return curve_key(ec.SECP256R1())


def p384_key() -> Key:
    return curve_key(ec.SECP384R1())


def curve_key(curve: ec.EllipticCurve) -> Key:
    key = ec.generate_private_key(curve)
    assert isinstance(key, ec.EllipticCurvePrivateKeyWithSerialization)
    return key


@dataclass(frozen=True)
class Identity:
    """A certificate and its key. Their files are written when first asked for."""

    certificate: x509.Certificate
    private_key: Key
    sent_after: tuple[x509.Certificate, ...]
    stem: Path

    @property
    def der(self) -> bytes:
        return self.certificate.public_bytes(Encoding.DER)

    @cached_property
    def chain(self) -> Path:
        """The certificate, then those that a server sends after it."""
        path = self.stem.with_suffix(".crt")
        certificates = (self.certificate, *self.sent_after)
        path.write_bytes(b"".join(each.public_bytes(Encoding.PEM) for each in certificates))
        return path

    @cached_property
    def key(self) -> Path:
        path = self.stem.with_suffix(".key")
        pem = self.private_key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        path.write_bytes(pem)
        return path

    def pin(self) -> str:
        """The value of SPKI-SHA256-BASE64 for this key."""
        public_key = self.private_key.public_key()
        der = public_key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        return base64.b64encode(hashlib.sha256(der).digest()).decode()


class Authority:
    """A root and an intermediate. Validity is counted in days from `now`."""

    def __init__(self, directory: Path, now: datetime, root_key: Key) -> None:
        self._directory = directory.resolve()
        self._now = now
        self._issued = 0
        self.root = self.issue_ca("atscap Test Root", None, root_key)
        self.intermediate = self.issue_ca("atscap Test Intermediate", self.root, rsa_key())

    def issue_ca(self, name: str, issuer: Identity | None, key: Key) -> Identity:
        """Self-signed when there is no `issuer`."""
        builder = self._start(name, key, CA_DAYS, is_ca=True)
        return self._sign(builder, name, key, issuer)

    def issue_leaf(
        self,
        host: str,
        key: Key,
        *,
        names: Sequence[str] | None = None,
        days: tuple[int, int] = LEAF_DAYS,
        usage: x509.ObjectIdentifier = ExtendedKeyUsageOID.SERVER_AUTH,
        issuer: Identity | None = None,
    ) -> Identity:
        """`names` are the subject's alternative names; by default, the host alone."""
        builder = self._start(host, key, days, is_ca=False)
        builder = builder.add_extension(x509.ExtendedKeyUsage([usage]), critical=False)
        if names is None:
            names = [host]
        if names:
            alternatives = x509.SubjectAlternativeName([x509.DNSName(name) for name in names])
            builder = builder.add_extension(alternatives, critical=False)
        return self._sign(builder, host, key, issuer or self.intermediate)

    def signed_with_sha1(self, leaf: Identity) -> Identity:
        """The cryptography package refuses to sign with SHA-1, so the openssl command does."""
        request = x509.CertificateSigningRequestBuilder().subject_name(leaf.certificate.subject)
        for extension in leaf.certificate.extensions:
            request = request.add_extension(extension.value, extension.critical)
        request_pem = request.sign(leaf.private_key, hashes.SHA256()).public_bytes(Encoding.PEM)
        command = (
            *("openssl", "x509", "-req", "-sha1", "-copy_extensions", "copy"),
            *("-CA", str(self.intermediate.chain), "-CAkey", str(self.intermediate.key)),
            *("-set_serial", str(leaf.certificate.serial_number), "-days", str(LEAF_DAYS[1])),
        )
        pem = subprocess.run(command, input=request_pem, capture_output=True, check=True).stdout
        return replace(leaf, certificate=x509.load_pem_x509_certificate(pem))

    def _start(
        self, name: str, key: Key, days: tuple[int, int], is_ca: bool
    ) -> x509.CertificateBuilder:
        usage = x509.KeyUsage(
            digital_signature=not is_ca,
            content_commitment=False,
            key_encipherment=not is_ca and isinstance(key, rsa.RSAPrivateKey),
            data_encipherment=False,
            key_agreement=False,
            key_cert_sign=is_ca,
            crl_sign=is_ca,
            encipher_only=False,
            decipher_only=False,
        )
        return (
            x509.CertificateBuilder()
            .subject_name(distinguished_name(name))
            .public_key(key.public_key())
            .not_valid_before(self._now + timedelta(days=days[0]))
            .not_valid_after(self._now + timedelta(days=days[1]))
            .add_extension(x509.BasicConstraints(ca=is_ca, path_length=None), critical=True)
            .add_extension(usage, critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        )

    def _sign(
        self, builder: x509.CertificateBuilder, name: str, key: Key, issuer: Identity | None
    ) -> Identity:
        self._issued += 1
        signer = issuer.private_key if issuer else key
        signer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
        certificate = (
            builder.issuer_name(issuer.certificate.subject if issuer else distinguished_name(name))
            .serial_number(SERIAL_BASE + self._issued)
            .add_extension(signer_id, critical=False)
            .sign(signer, hashes.SHA256())
        )
        sent_after: tuple[x509.Certificate, ...] = ()
        if issuer and issuer is not self.root:
            sent_after = (issuer.certificate, *issuer.sent_after)
        return Identity(certificate, key, sent_after, self._directory / str(self._issued))


def distinguished_name(common_name: str) -> x509.Name:
    return x509.Name(
        [
            x509.NameAttribute(NameOID.ORGANIZATION_NAME, "atscap tests"),
            x509.NameAttribute(NameOID.COMMON_NAME, common_name),
        ]
    )
