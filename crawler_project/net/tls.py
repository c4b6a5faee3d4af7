"""Opens the sites that a browser opens, with verification on: those with old ciphers, or with a short chain.

The first try at a host has Python's strict defaults. Only if its handshake fails does it get a context of its own.
"""

import asyncio
import contextvars
import ssl
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache, lru_cache

import aiohttp
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

# Chromium's, for TLS 1.2. It has no DHE, whose keys are often too small, so a server that prefers it picks another.
_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES+SHA1:kRSA+AESGCM:kRSA+AES+SHA1:!aNULL:!PSK:@SECLEVEL=1"
_LEGACY_SERVER_CONNECT = 0x4  # ssl.OP_LEGACY_SERVER_CONNECT, from Python 3.12
_NO_ISSUER = (20, 21)  # OpenSSL's codes for a certificate whose issuer it cannot find
_CONTEXTS_KEPT = 50  # each has all the roots; hosts that lack the same intermediate share one
_LONGEST_CHAIN = 3  # intermediates
_UNREADABLE = (
    ValueError,
    TypeError,
    InvalidSignature,
    UnsupportedAlgorithm,
    x509.ExtensionNotFound,
    x509.InvalidVersion,
    x509.DuplicateExtension,
    x509.UnsupportedGeneralNameType,
)

Shake = Callable[[ssl.SSLContext], Awaitable[object]]  # begins a request to the host with this context
Fetch = Callable[[str], Awaitable[bytes]]


async def mended_context(error: Exception, shake: Shake, fetch: Fetch, *, verify: bool) -> ssl.SSLContext:
    """A context with which the host may work, though the strict one failed with `error`."""
    if not verify:
        return _unverified()
    issuers: list[x509.Certificate] = []
    failure = getattr(error, "certificate_error", error)
    if not isinstance(failure, ssl.SSLCertVerificationError) or failure.verify_code in _NO_ISSUER:
        # In a context of its own, so that the WARC files do not record it as the page's traffic.
        issuers = await asyncio.create_task(_missing_issuers(shake, fetch), context=contextvars.Context())
    return await asyncio.to_thread(_browsers_context, b"".join(issuer.public_bytes(Encoding.DER) for issuer in issuers))


@lru_cache(_CONTEXTS_KEPT)
def _browsers_context(intermediates: bytes) -> ssl.SSLContext:
    context = _as_in_a_browser(ssl.create_default_context())
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST  # so a chain must end at a root, not at an intermediate
    if intermediates:
        context.load_verify_locations(cadata=intermediates)
    return context


def _unverified() -> ssl.SSLContext:
    context = _as_in_a_browser(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _as_in_a_browser(context: ssl.SSLContext) -> ssl.SSLContext:
    context.set_ciphers(_CIPHERS)
    context.options |= _LEGACY_SERVER_CONNECT
    return context


async def _missing_issuers(shake: Shake, fetch: Fetch) -> list[x509.Certificate]:
    """The intermediates that the host's certificate names, if a trusted root has signed them. Else none.

    Anyone can serve a certificate, and one that OpenSSL took for a root would vouch for any site. So each signature
    is checked here, before it is handed over.
    """
    with suppress(*_UNREADABLE):
        if not (chain := _certificates_in(await _certificate_of(shake))):
            return []
        while not (root := _issuer_among(_roots(), chain[-1])) and len(chain) <= _LONGEST_CHAIN:
            if not (issuer := _issuer_among(_certificates_in(await fetch(_issuers_url(chain[-1]))), chain[-1])):
                return []
            chain.append(issuer)
        return chain[1:] if root else []
    return []


async def _certificate_of(shake: Shake) -> bytes:
    """The handshake is broken off, so nothing is sent to a host that is not verified."""
    seen: list[bytes] = []

    class Peeking(ssl.SSLObject):
        def do_handshake(self) -> None:
            super().do_handshake()
            seen.append(self.getpeercert(binary_form=True) or b"")
            raise ssl.SSLError("only the certificate was wanted")

    context = _unverified()
    context.sslobject_class = Peeking
    with suppress(aiohttp.ClientError, OSError):
        await shake(context)
    return b"".join(seen[:1])


@cache
def _roots() -> list[x509.Certificate]:
    stored = ssl.create_default_context().get_ca_certs(binary_form=True)
    return [root for der in stored for root in _certificates_in(der)]


def _issuer_among(candidates: list[x509.Certificate], certificate: x509.Certificate) -> x509.Certificate | None:
    for candidate in candidates:
        with suppress(*_UNREADABLE):
            if candidate.subject == certificate.issuer:
                certificate.verify_directly_issued_by(candidate)
                if candidate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca:
                    return candidate
    return None


def _issuers_url(certificate: x509.Certificate) -> str:
    places = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    named = (place for place in places if place.access_method == x509.AuthorityInformationAccessOID.CA_ISSUERS)
    return next((url for place in named if (url := str(place.access_location.value)).startswith("http://")), "")


def _certificates_in(data: bytes) -> list[x509.Certificate]:
    """Authorities publish theirs in any of these forms."""
    for load in (x509.load_der_x509_certificate, x509.load_pem_x509_certificates, pkcs7.load_der_pkcs7_certificates):
        with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):  # old roots break newer rules
            return found if isinstance(found := load(data), list) else [found]
    return []
