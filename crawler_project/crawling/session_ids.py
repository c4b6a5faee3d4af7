"""Finds out whether `sid` and its like hold a session id, which is no part of a page's name, or name the page."""

import asyncio
from collections import Counter

from scrapy.http import Response

from crawler_project.classify.sample import noise_between, without_noise
from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.visit import Findings, Visit
from crawler_project.extract.content import Content, content_of
from crawler_project.extract.html_links import HtmlReader
from crawler_project.net.host import Host
from crawler_project.net.messages import header_text
from crawler_project.policy.url_patterns import kind_of_page
from crawler_project.store.recent import Recent
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.links import Links
from crawler_project.web.roles import PAGE, REDIRECT

_VALUES_NEEDED = 3  # that left their pages the same, before all are trusted. One alone may be a default.
_REMEMBERED = 10_000
_LARGEST = 1_000_000  # bytes of a page


class SessionIds:
    """A value is a session id if the page is the same without it. Until that is shown, it stays in the URL."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._asking = crawl, asyncio.Lock()
        self._sessions: Recent[bool] = Recent(_REMEMBERED)  # by host and `name=value`
        self._naming: Recent[bool] = Recent(_REMEMBERED)  # by kind of page and name
        self._proofs: Counter[tuple[str, str]] = Counter()  # by host and name

    async def drop(self, visit: Visit, found: Findings) -> Findings:
        links = found.links
        ours = {url: pair for url, pair in links.with_session.items() if urls.host_of(url) == visit.host.name}
        for url, pair in ours.items():
            if self._is_open(url, pair) and self._may_ask(url, visit, links):
                async with self._asking:
                    await self._try(url, pair, visit.host)
        for url, pair in ours.items():
            if url in links.kinds and self._is_session(url, pair):
                links.rename(url, urls.without_possible_session(url))
        return found

    def _is_session(self, url: str, pair: str) -> bool:
        host, name = urls.host_of(url), pair.partition("=")[0]
        is_trusted = self._proofs[host, name] >= _VALUES_NEEDED and not self._naming.get(_kind(url, pair))
        return is_trusted or bool(self._sessions.get(f"{host} {pair}"))

    def _is_open(self, url: str, pair: str) -> bool:
        return not (self._is_session(url, pair) or self._naming.get(_kind(url, pair)))

    def _may_ask(self, url: str, visit: Visit, links: Links) -> bool:
        """Only what the crawl would fetch anyway, with no doubt that it only reads."""
        rules, kind = self._crawl.rules, links.kinds.get(url, 0)
        if (
            not kind & (PAGE | REDIRECT)
            or rules.refuse_place(url, PAGE)
            or rules.refuse(url, visit.task.depth + 1, PAGE)
        ):
            return False
        if rules.refuse_link(url, PAGE, links, from_seed=False) or rules.actions.kind_to_probe(url, links.label(url)):
            return False
        both = url, urls.without_possible_session(url)
        return not self._crawl.options.robotstxt_obey or all(map(visit.host.allows, both))

    async def _try(self, url: str, pair: str, host: Host) -> None:
        if not self._is_open(url, pair):  # another page has tried it meanwhile
            return
        if await self._is_needless(url, host):
            self._sessions.put(f"{host.name} {pair}", True)
            self._proofs[host.name, pair.partition("=")[0]] += 1
        else:
            self._naming.put(_kind(url, pair), True)

    async def _is_needless(self, url: str, host: Host) -> bool:
        bare = urls.without_possible_session(url)
        if not (given := await self._answer(url, host)):
            return False
        if (without := await self._answer(bare, host)) in (None, given):
            return without is not None
        again = await self._answer(bare, host)
        if not (without and again) or given[1] != without[1]:
            return False
        noise = noise_between(without[0], again[0])
        return without_noise(given[0], noise) == without_noise(without[0], noise)

    async def _answer(self, url: str, host: Host) -> tuple[Content, set[str]] | None:
        """What the page shows, and what it links to. A site may redirect in order to give a session."""
        crawl = self._crawl
        response = await crawl.admission.prober.fetch(host, url, _LARGEST, crawl.options.download_timeout)
        if isinstance(response, Response) and (location := header_text(response.headers, "Location")):
            target = urls.resolve(location, url) or ""
            if urls.without_possible_session(target) == url != target:
                response = await crawl.admission.prober.fetch(host, target, _LARGEST, crawl.options.download_timeout)
        if not isinstance(response, Response) or response.status != 200 or len(response.body) >= _LARGEST:
            return None
        bare, content_type = urls.without_possible_session(url), header_text(response.headers, "Content-Type")
        HtmlReader().read(response.body, bare, content_type, links := Links(crawl.options.identity()))
        content = content_of(decode_html(response.body, content_type, url), bare)
        lines = content and [line._replace(is_control=False) for line in content.lines]
        return content and (content._replace(lines=lines or []), set(map(urls.without_possible_session, links.kinds)))


def _kind(url: str, pair: str) -> str:
    return f"{kind_of_page(url)} {pair.partition('=')[0]}"
