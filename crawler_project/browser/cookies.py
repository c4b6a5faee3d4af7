"""One page's cookies. The crawl's jar holds them, and the browser gets a copy of those that scripts may read.

Only the browser knows a request's credentials mode, and whether it is same-site. It tells us through two marker
cookies, which no script or server sees: the jar's cookies go where the browser would send a marker.
"""

import asyncio
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from playwright import async_api as playwright

from crawler_project.browser.state import for_browser
from crawler_project.net.admission import Admission
from crawler_project.net.browser_requests import Access, BrowserRequest, Pair
from crawler_project.web import urls
from crawler_project.web.cookies import Cookie, Jar, domain_of, domains_of, parse_cookie, place, site_of_url

_SECRET = secrets.token_hex(8).encode()
_SAME_SITE, _CROSS_SITE = (b"sitecrawl-same-site", _SECRET), (b"sitecrawl-cross-site", _SECRET)
_MOST_OTHER_SITES = 50


class PageCookies:
    def __init__(self, url: str, admission: Admission) -> None:
        self._url, self._admission, self._site = url, admission, site_of_url(url)
        self._jar, self._given = admission.jars[None], Jar()  # the browser's copies, as we gave them
        self._kept: set[bytes] = set()  # names of the cookies that this page's scripts have added to the jar

    def readable(self) -> list[Cookie]:
        return [cookie for cookie in self._jar.all() if self._is_readable(cookie)]

    def _is_readable(self, cookie: Cookie) -> bool:
        text = cookie.name + cookie.value
        is_text = text.decode(errors="ignore").encode() == text
        return f".{cookie.domain}".endswith(f".{self._site}") and is_text and not cookie.http_only

    async def begin(self, context: playwright.BrowserContext) -> None:
        await context.clear_cookies()
        await self._give(context, [*self._markers(), *self.readable()])

    def _markers(self) -> Iterator[Cookie]:
        # Chromium's list of public suffixes may differ from ours, so the page's own host gets a marker of its own.
        for domain in {self._site, place(self._url)[0]}:
            yield Cookie(*_SAME_SITE, domain, host_only=_is_one_host(domain), http_only=True, same_site="Strict")
        for site in self._open_to_other_sites():
            yield Cookie(*_CROSS_SITE, site, "/", _is_one_host(site), secure=True, http_only=True, same_site="None")

    def _open_to_other_sites(self) -> set[str]:
        """The crawl's sites to which a cross-site request would carry cookies or credentials."""
        shared = {domain_of(cookie.domain) for cookie in self._jar.all() if cookie.same_site == "None"}
        if not (shared or self._admission.credentials.any):
            return set()
        sites = (site_of_url(f"http://{host}/") for host in self._admission.rules.scope.scope.sites)
        return set(islice((s for s in sites if s in shared or self._admission.credentials.any), _MOST_OTHER_SITES))

    async def _give(self, context: playwright.BrowserContext, cookies: Iterable[Cookie]) -> None:
        async def give(cookie: Cookie) -> None:
            with suppress(playwright.Error):  # the jar takes some that Chromium refuses; they are sent all the same
                await context.add_cookies([as_copy(cookie)])
                self._given.add(cookie)

        await asyncio.gather(*map(give, cookies))

    def is_foreign(self, url: str) -> bool:
        return site_of_url(url) != self._site and not self._admission.rules.scope.scope.has_host(urls.host_of(url))

    def terms(self, url: str, header: str, *, by_script: bool, is_repeat: bool) -> BrowserRequest:
        """`header` is the Cookie header that the browser would send."""
        sent = list(_pairs(header))
        if self.is_foreign(url):
            access = Access.FOREIGN
        elif _SAME_SITE in sent:
            access = Access.SAME_SITE
        else:
            access = Access.CROSS_SITE if _CROSS_SITE in sent else Access.ANONYMOUS
        given = [(cookie.name, cookie.value) for cookie in self._given.cookies_for(url)]
        own = [pair for pair in sent if pair not in given and pair[1] != _SECRET]
        if access == Access.SAME_SITE:
            self._keep(url, own)
        removed = {name for name, value in given if (name, value) not in sent}
        removed |= self._kept - {name for name, _ in sent}
        return BrowserRequest(access, by_script, is_repeat, own, removed)

    def _keep(self, url: str, own: list[Pair]) -> None:
        """Other pages may need a cookie that a script has set. It does not replace one of the jar's."""
        known = {cookie.name for cookie in self._jar.cookies_for(url)}
        for name, value in own:
            if name not in known:
                self._kept.add(name)
                self._jar.add(Cookie(name, value, place(url)[0]))

    async def follow(self, context: playwright.BrowserContext, url: str, set_cookies: list[bytes]) -> None:
        """Copies to the browser the jar's current value of each cookie that a response set, even a cached response."""
        named = [cookie for value in set_cookies if (cookie := parse_cookie(value, url))]
        present = [self._jar.namesake(cookie) or cookie._replace(expires=1) for cookie in named]
        await self._give(context, filter(self._is_readable, present))


def as_copy(cookie: Cookie) -> Any:
    """For the browser, which wants an IPv6 address in brackets, and takes SameSite=None only with Secure."""
    domain = f"[{cookie.domain}]" if ":" in cookie.domain else cookie.domain
    same_site = "" if cookie.same_site == "None" and not cookie.secure else cookie.same_site
    expires = cookie.expires and min(cookie.expires, 2**33)
    return for_browser(cookie._replace(domain=domain, same_site=same_site, expires=expires))


def _is_one_host(domain: str) -> bool:
    """An address, or a name such as `localhost`, has no subdomains to share cookies with."""
    return len(domains_of(domain)) == 1


def _pairs(header: str) -> Iterator[Pair]:
    for pair in filter(None, header.encode(errors="replace").split(b"; ")):
        name, mark, value = pair.partition(b"=")
        yield (name, value) if mark else (b"", name)
