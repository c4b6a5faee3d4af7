"""Cookies on Scrapy's requests, for the crawl and the shell alike."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from http import cookiejar

from scrapy import Request
from scrapy.http import Response

from crawler_project.config.options import Options
from crawler_project.net.browser_requests import Pair, browser_request
from crawler_project.net.credentials import Credentials
from crawler_project.net.messages import has_header
from crawler_project.web.cookies import Cookie, Jar, as_header, parse_cookie

logger = logging.getLogger(__name__)

STRANGERS_JAR = "link checks"  # none of the user's cookies; only those that other sites set and then require
CROSS_SITE = "cross_site"  # in a request's meta: it also gets those of the user's cookies that are meant for embedding


def _as_bytes(text: object) -> bytes:
    return text if isinstance(text, bytes) else str(text).encode(errors="surrogateescape")


def _from_file(line: cookiejar.Cookie) -> Cookie:
    name, value, domain = _as_bytes(line.name), _as_bytes(line.value), line.domain.lstrip(".")
    return Cookie(
        name,
        value,
        domain,
        line.path,
        not line.domain_specified,
        line.secure,
        line.expires,
        line.has_nonstandard_attr("HttpOnly"),
        line.get_nonstandard_attr("SameSite", ""),
    )


def load_jars(options: Options) -> defaultdict[object, Jar]:
    """By the `cookiejar` of a request's meta. The usual one starts with COOKIES_FILE."""
    jars: defaultdict[object, Jar] = defaultdict(Jar)
    given = options.cookies_file or ()
    for line in given:
        jars[None].add(_from_file(line))
    if len(given) and all(line.is_expired() for line in given):
        logger.warning("COOKIES_FILE: every cookie in it has expired.")
    return jars


def _from_request(request: Request) -> Iterator[bytes]:
    """`Request(cookies=...)`, as Set-Cookie values."""
    given = request.cookies
    for cookie in [{"name": n, "value": v} for n, v in given.items()] if isinstance(given, dict) else given:
        fields: dict[str, object] = {"path": "/", **cookie}
        if fields.get("name") is not None and fields.get("value") is not None:
            pairs = [
                (fields["name"], fields["value"]),
                *((k, fields[k]) for k in ("path", "domain", "secure") if fields.get(k)),
            ]
            yield b"; ".join(b"%b=%b" % (_as_bytes(name), _as_bytes(value)) for name, value in pairs)


def to_send(request: Request, jar: Jar) -> list[Pair]:
    held, terms = jar.cookies_for(request.url), browser_request(request)
    return terms.cookies(held) if terms else [cookie[:2] for cookie in held]


class Cookies:
    """A downloader middleware that reads `cookiejar` and `dont_merge_cookies` as Scrapy's does."""

    def __init__(self, options: Options, jars: defaultdict[object, Jar], *, debug: bool = False) -> None:
        self.jars, self._credentials, self._debug = jars, Credentials(options), debug

    def process_request(self, request: Request) -> None:
        if not (self.jars or request.cookies) or request.meta.get("dont_merge_cookies"):
            return
        jar = self._keep(request, _from_request(request), request.url)
        # The user's own Cookie header stays; any other is left from the request that was redirected.
        own = {} if request.meta.get("cookiejar") == STRANGERS_JAR else self._credentials.headers_for(request.url)
        if terms := browser_request(request):
            own = terms.headers(own, request)
        pairs = to_send(request, jar)
        if request.meta.get(CROSS_SITE):
            held, names = self.jars[None].cookies_for(request.url), {name for name, _ in pairs}
            pairs += [cookie[:2] for cookie in held if cookie.same_site == "None" and cookie.name not in names]
        parts = as_header(pairs), own.get("Cookie", "").encode()
        request.headers.pop("Cookie", None)
        if header := b"; ".join(filter(None, parts)):
            request.headers["Cookie"] = header
            if self._debug:
                logger.debug("Sending cookies to: %s\nCookie: %r", request, header)

    def process_response(self, request: Request, response: Response) -> Response:
        if has_header(response.headers, b"Set-Cookie") and not request.meta.get("dont_merge_cookies"):
            values = response.headers.getlist(b"Set-Cookie")
            self._keep(request, iter(values), response.url)
            if self._debug:
                logger.debug("Received cookies from: %s\nSet-Cookie: %r", response, values)
        return response

    def _keep(self, request: Request, values: Iterator[bytes], url: str) -> Jar:
        jar, terms = self.jars[request.meta.get("cookiejar")], browser_request(request)
        for value in values:
            if (cookie := parse_cookie(value, url)) and (not terms or terms.allows(cookie)):
                jar.add(cookie)
        return jar
