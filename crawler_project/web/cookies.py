"""A cookie jar by RFC 6265. Names and values stay the bytes that came.

The standard library's jar follows the older Netscape rules: it sends a host's cookie to its
subdomains, renames hosts that have no dot, and drops a cookie for one bad attribute.
"""

import ipaddress
import re
import time
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from crawler_project.web import urls
from crawler_project.web.headers import moment_of

_MOST_FOR_A_DOMAIN, _LONGEST = 180, 4096  # as in Chromium
_CONTROLS = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")

Storage = dict[str, dict[str, dict[str, str]]]  # by origin, then `localStorage` or `sessionStorage`, then name


class Cookie(NamedTuple):
    name: bytes
    value: bytes
    domain: str
    path: str = "/"
    host_only: bool = True
    secure: bool = False
    expires: float | None = None
    http_only: bool = False
    same_site: str = ""  # Strict, Lax or None; empty counts as Lax


@cache
def _suffix_list() -> Any:
    from tldextract import TLDExtract  # slow to import

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def domains_of(host: str) -> list[str]:
    """The domains whose cookies may go to a host, its own first."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return [host, *(host[dot.end() :] for dot in re.finditer(r"\.", host))]
    return [host]


def place(url: str) -> tuple[str, str]:
    _, host, target = urls.split(url)
    return urls.hostname_of(host.rpartition("@")[2]).lower(), re.split("[?#]", target)[0] or "/"


@lru_cache(maxsize=4096)
def domain_of(host: str) -> str:
    """The registrable domain: `example.co.uk` for `api.example.co.uk`. An address stands for itself."""
    domains = domains_of(host)
    if len(domains) == 1:
        return host
    return domains[max(-2 - _suffix_list()(host).suffix.count("."), -len(domains))]


def site_of_url(url: str) -> str:
    return domain_of(place(url)[0])


def as_header(pairs: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"; ".join(b"%b=%b" % (name, value) if name else value for name, value in pairs)


def parse_cookie(header: bytes, url: str) -> Cookie | None:
    """The cookie that a Set-Cookie value gives, if `url` may set it."""
    pair, *rest = header.split(b";")
    name, mark, value = (part.strip(b" \t") for part in pair.partition(b"="))
    if not (name or value) or len(pair) > _LONGEST or _CONTROLS.search(pair):
        return None
    host, path = place(url)
    cookie = Cookie(*((name, value) if mark else (b"", name)), host, path[: path.rfind("/")] or "/")
    given = {key.strip().lower(): text.strip() for key, _, text in (a.decode("latin-1").partition("=") for a in rest)}
    if domain := given.get("domain", "").removeprefix(".").lower():
        # A public suffix, or a name such as `localhost`, can stand only for the host itself.
        shared = "." in domain and _suffix_list()(domain).suffix != domain
        if domain not in domains_of(host)[: None if shared else 1]:
            return None
        cookie = cookie._replace(domain=domain, host_only=not shared)
    if given.get("path", "").startswith("/"):
        cookie = cookie._replace(path=given["path"])
    same_site = given.get("samesite", "").title()
    return cookie._replace(
        secure="secure" in given, expires=_expiry(given), http_only="httponly" in given,
        same_site=same_site if same_site in ("Strict", "Lax", "None") else "",
    )  # fmt: skip


def _expiry(given: dict[str, str]) -> float | None:
    if re.fullmatch("-?[0-9]+", given.get("max-age", "")):
        return time.time() + float(given["max-age"])
    return moment_of(given.get("expires", ""))


class Jar:
    def __init__(self) -> None:
        self._by_domain: dict[str, dict[tuple[bytes, str, bool], Cookie]] = {}

    def add(self, cookie: Cookie) -> None:
        """Adding an expired cookie deletes the stored one of the same name, domain and path."""
        held, key = self._by_domain.setdefault(cookie.domain, {}), (cookie.name, cookie.path, cookie.host_only)
        held[key] = cookie
        if cookie.expires is not None and cookie.expires <= time.time():
            del held[key]
        elif len(held) > _MOST_FOR_A_DOMAIN:
            del held[next(iter(held))]

    def namesake(self, cookie: Cookie) -> Cookie | None:
        return self._by_domain.get(cookie.domain, {}).get((cookie.name, cookie.path, cookie.host_only))

    def all(self) -> list[Cookie]:
        return [cookie for held in self._by_domain.values() for cookie in held.values()]

    def cookies_for(self, url: str) -> list[Cookie]:
        """Those with longer paths first."""
        if not self._by_domain:
            return []
        (host, path), now = place(url), time.time()
        found = [
            cookie
            for domain in domains_of(host)
            for cookie in self._by_domain.get(domain, {}).values()
            if (domain == host or not cookie.host_only)
            and (path == cookie.path or path.startswith(cookie.path.removesuffix("/") + "/"))
            and (url.startswith("https:") or not cookie.secure)
            and (cookie.expires is None or cookie.expires > now)
        ]
        return sorted(found, key=lambda cookie: -len(cookie.path))
