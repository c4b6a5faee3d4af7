"""URLs and prefixes as people type them."""

import ipaddress
import re
from typing import Any

from crawler_project.config.values import addresses, shown
from crawler_project.web import urls
from crawler_project.web.scope import Prefix

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?![0-9]*(?:[/?#]|$))|[a-z][a-z0-9+.-]*:/", re.I)
_HOST = re.compile(r"\[[0-9a-f:.]+\]|[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?")


def seed(text: str) -> str:
    """A resolved URL. Without a scheme it is https, but http for an address, a port or a local name."""
    typed_scheme = bool(_SCHEME.match(text)) and not re.match(r"[^/:@]+:[^/@]+@", text)
    url = urls.resolve(text if typed_scheme else f"http://{text}")
    if url and not url.startswith(urls.WEB):
        raise ValueError(f"{shown(text)} is not an http or https URL")
    host = urls.host_of(url or "").rpartition("@")[2]
    name = host[: host.find("]") + 1] if host.startswith("[") else urls.hostname_of(host)
    if not url or not _HOST.fullmatch(name) or (not typed_scheme and re.match(r"/(?!/)|\.", text)):
        raise ValueError(f"{shown(text)} is not a URL")
    if typed_scheme or (_is_plain_http(host) or re.match(r"[^/]*:80(/|$)", text)):
        return url
    return urls.resolve(f"https://{text}") or url


def _is_plain_http(host: str) -> bool:
    name = urls.hostname_of(host)
    if host.endswith(":443"):
        return False
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name != host or "." not in name or name.endswith((".localhost", ".local"))
    return True


def seeds(value: Any) -> tuple[str, ...]:
    return tuple(map(seed, addresses(value)))


def _prefix(text: str, *, exact: bool) -> Prefix:
    if text.endswith("*"):
        text = text.rstrip("*")
    if "*" in text:
        raise ValueError(f"{shown(text)} holds a *, but a prefix is plain text; EXCLUDE_PATTERNS takes patterns")
    if text.startswith("/") and not text.startswith("//"):
        return _prefix("http://any" + text, exact=False)._replace(site="")
    url = urls.normal_escapes(urls.without_userinfo(seed(text)).partition("#")[0])
    return Prefix.of(url, exact=exact and "://" in text)


def included(value: Any) -> tuple[Prefix, ...]:
    return tuple(_prefix(text, exact=True) for text in addresses(value))


def excluded(value: Any) -> tuple[Prefix, ...]:
    """An exclusion applies to http and https, with and without `www.`."""
    return tuple(_prefix(text, exact=False) for text in addresses(value))
