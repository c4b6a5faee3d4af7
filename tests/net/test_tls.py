"""Servers that a browser accepts are accepted, with verification on, and no others."""

import datetime
import ipaddress
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs7

from tests.support.server import Reply, page, redirect

KEYS = {name: rsa.generate_private_key(65537, 2048) for name in ("root", "middle", "127.0.0.1", "impostor")}


def certificate(name, issuer, *, signer=None, issuer_url=None):
    def named(text):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])

    now, day, is_authority = datetime.datetime.now(datetime.UTC), datetime.timedelta(1), name != "127.0.0.1"
    key, signing = KEYS[name].public_key(), KEYS[signer or issuer]
    made = x509.CertificateBuilder(named(issuer), named(name), key, x509.random_serial_number(), now - day, now + day)
    made = made.add_extension(x509.BasicConstraints(is_authority, None), True)
    if not is_authority:
        made = made.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(name))]), False)
    if issuer_url:
        place = x509.UniformResourceIdentifier(issuer_url)
        access = x509.AccessDescription(x509.AuthorityInformationAccessOID.CA_ISSUERS, place)
        made = made.add_extension(x509.AuthorityInformationAccess([access]), False)
    return made.sign(signing, hashes.SHA256())


MIDDLE = certificate("middle", "root")


@pytest.fixture
def secure(crawl, serve):
    """Starts a site that sends these certificates. The crawl trusts the root alone."""
    (roots := crawl.work / "roots.pem").write_bytes(certificate("root", "root").public_bytes(Encoding.PEM))
    crawl.environment["SSL_CERT_FILE"] = str(roots)

    def start(*chain, ciphers=None):
        key = KEYS["127.0.0.1"].private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (file := crawl.work / "site.pem").write_bytes(b"".join(one.public_bytes(Encoding.PEM) for one in chain) + key)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file)
        if ciphers:
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            context.set_ciphers(ciphers)
        return serve({"/": page("/a"), "/a": "A"}, tls=context)

    return start


def test_an_old_cipher_is_accepted(crawl, secure):
    site = secure(certificate("127.0.0.1", "middle"), MIDDLE, ciphers="AES128-SHA")
    crawl(site)
    assert crawl.saved(site) == {"/", "/a"}


def test_an_old_cipher_is_no_way_around_verification(crawl, secure):
    site = secure(certificate("127.0.0.1", "impostor"), certificate("impostor", "impostor"), ciphers="AES128-SHA")
    assert "the certificate is not trusted" in crawl(site, status=1).log
    assert not site.hits


@pytest.mark.parametrize(
    "packed",
    [MIDDLE.public_bytes(Encoding.DER), pkcs7.serialize_certificates([MIDDLE], Encoding.DER)],
    ids=["der", "pkcs7"],
)
def test_a_missing_intermediate_is_fetched_once_and_anonymously(crawl, serve, secure, packed):
    authority = serve({"/ca": redirect("/ca.cer"), "/ca.cer": Reply(packed, "application/pkix-cert")})
    site = secure(certificate("127.0.0.1", "middle", issuer_url=authority.url("/ca")))
    crawl(site, DEFAULT_REQUEST_HEADERS={"Authorization": "Bearer word"})
    assert crawl.saved(site) == {"/", "/a"}
    assert [(hit.path, hit.headers["Authorization"]) for hit in authority.hits] == [("/ca", None), ("/ca.cer", None)]


@pytest.mark.parametrize("issuer", ["impostor", "root"], ids=["its own root", "a forged signature"])
def test_a_fetched_certificate_vouches_for_nothing(crawl, serve, secure, issuer):
    fetched = certificate("impostor", issuer, signer="impostor")
    authority = serve({"/ca": Reply(fetched.public_bytes(Encoding.DER))})
    site = secure(certificate("127.0.0.1", "impostor", issuer_url=authority.url("/ca")))
    assert "the certificate is not trusted" in crawl(site, status=1).log
    assert authority.hits
    assert not site.hits


def test_a_certificate_is_not_fetched_from_a_private_address(crawl, serve, secure):
    authority = serve({"/ca": Reply(MIDDLE.public_bytes(Encoding.DER))}, "127.0.0.2")
    site = secure(certificate("127.0.0.1", "middle", issuer_url=authority.url("/ca")))
    assert "the certificate is not trusted" in crawl(site, ALLOW_PRIVATE_ADDRESSES=False, status=1).log
    assert not authority.hits
