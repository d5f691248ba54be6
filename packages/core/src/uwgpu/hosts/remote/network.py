"""Where a link listens, and the certificate that makes it a secure origin, as WebGPU needs."""

import socket
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ...errors import UsageError

_ELSEWHERE = ("192.0.2.1", 9)
"""An address that is reserved for documentation, and so lies behind the default route."""


class Endpoint(NamedTuple):
    address: IPv4Address
    port: int
    """0 stands for any free one."""

    @classmethod
    def parse(cls, text: str | None) -> "Endpoint":
        """Reads `ADDRESS`, `ADDRESS:PORT` or `:PORT`. The default is this machine's address."""
        address, _, port = (text or "").strip().partition(":")
        try:
            endpoint = cls(IPv4Address(address) if address else _own_address(), int(port or 0))
            if endpoint.address.is_unspecified or not 0 <= endpoint.port < 2**16:
                raise ValueError
        except ValueError:
            raise UsageError(
                "--listen takes one IPv4 address of this machine, a port or both, such as "
                f"192.168.1.20:8443 or :8443, not {text!r:.80}"
            ) from None
        return endpoint


def _own_address() -> IPv4Address:
    """The address on the network of the default route, or without one the loopback address."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(_ELSEWHERE)  # This only picks a route. Nothing is sent.
        except OSError:
            return IPv4Address("127.0.0.1")
        return IPv4Address(probe.getsockname()[0])


def self_signed(address: IPv4Address) -> tuple[ssl.SSLContext, str]:
    """A server's context with a new certificate, and that certificate's SHA-256 fingerprint."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "uwgpu --remote")])
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))  # A device's clock may be behind.
        .not_valid_after(now + timedelta(days=7))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(address)]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.TemporaryDirectory() as folder:  # `ssl` reads a key only from a file.
        file = Path(folder, "certificate.pem")
        file.write_bytes(private + certificate.public_bytes(pem))
        context.load_cert_chain(file)
    return context, certificate.fingerprint(hashes.SHA256()).hex(":").upper()
