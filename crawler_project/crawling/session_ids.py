"""Finds out whether `sid` and its like hold a session id, which is no part of a page's name, or name the page."""

import asyncio
from collections import Counter
from typing import NamedTuple

from scrapy.http import Response

from crawler_project.classify.noise import noise_between, without_noise
from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.visit import Findings, Visit
from crawler_project.extract.content import Content, content_of
from crawler_project.extract.html_links import HtmlReader
from crawler_project.extract.scan import looks_like_shell
from crawler_project.net.host import Host
from crawler_project.net.messages import header_text
from crawler_project.policy.url_patterns import kind_of_page
from crawler_project.store.recent import Recent
from crawler_project.web import urls
from crawler_project.web.encoding import decode_html
from crawler_project.web.links import Links
from crawler_project.web.roles import PAGE, REDIRECT
from crawler_project.web.urls import without_possible_session

_TRIES = 3  # values that agree, after which a kind of page is tried no more
_REMEMBERED = 10_000
_LARGEST = 1_000_000  # bytes of a page


class _Answer(NamedTuple):
    content: Content
    links: set[str]


class SessionIds:
    """A value is a session id if a page is the same without it. Until that is shown, it stays in the URL.

    A session id is the same in all of a page's links. So only such a value says anything of other values: a lone one
    may name the default story, or an empty one.
    """

    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._asking = crawl, asyncio.Lock()
        self._sessions: Recent[bool] = Recent(_REMEMBERED)  # by host and `name=value`
        self._balance: Recent[int] = Recent(_REMEMBERED)  # by kind of page and name: sessions less names

    async def drop(self, visit: Visit, found: Findings) -> Findings:
        links = found.links
        if not links.with_session:
            return found
        ours = {url: pair for url, pair in links.with_session.items() if urls.host_of(url) == visit.host.name}
        uses, values = Counter(ours.values()), Counter(map(without_possible_session, ours))
        # Several values for one URL are names, unless each link has a token of its own: `Following` ends that trap.
        ours = {
            url: pair for url, pair in ours.items() if url in links.kinds and values[without_possible_session(url)] == 1
        }
        tried = set()
        for url, pair in ours.items():
            if pair not in tried and self._is_open(url, pair) and self._may_ask(url, visit, links):
                tried.add(pair)
                async with self._asking:
                    await self._try(url, pair, visit.host, is_shared=uses[pair] > 1)
        trusted = {pair for url, pair in ours.items() if uses[pair] > 1 and self._balance_of(url, pair) >= _TRIES}
        for url, pair in ours.items():
            if pair in trusted or self._sessions.get(f"{visit.host.name} {pair}"):
                links.rename(url, without_possible_session(url))
        return found

    def _balance_of(self, url: str, pair: str) -> int:
        return self._balance.get(_kind(url, pair)) or 0

    def _is_open(self, url: str, pair: str) -> bool:
        return abs(self._balance_of(url, pair)) < _TRIES and not self._sessions.get(f"{urls.host_of(url)} {pair}")

    def _may_ask(self, url: str, visit: Visit, links: Links) -> bool:
        """Only what the crawl would fetch anyway, with no doubt that it only reads."""
        rules = self._crawl.rules
        is_wanted = not (rules.refuse_place(url, PAGE) or rules.refuse(url, visit.task.depth + 1, PAGE))
        if not (is_wanted and links.kinds[url] & (PAGE | REDIRECT)):
            return False
        if rules.refuse_link(url, PAGE, links, from_seed=False) or rules.actions.kind_to_probe(url, links.label(url)):
            return False
        both = url, without_possible_session(url)
        return not self._crawl.options.robotstxt_obey or all(map(visit.host.allows, both))

    async def _try(self, url: str, pair: str, host: Host, *, is_shared: bool) -> None:
        if not self._is_open(url, pair):  # another page has tried it meanwhile
            return
        if is_session := await self._is_needless(url, host):
            self._sessions.put(f"{host.name} {pair}", True)
        self._balance.put(_kind(url, pair), self._balance_of(url, pair) + (is_shared if is_session else -1))

    async def _is_needless(self, url: str, host: Host) -> bool:
        bare = without_possible_session(url)
        if not ((given := await self._answer(url, host)) and (without := await self._answer(bare, host))):
            return False
        if given == without:
            return True
        again = await self._answer(bare, host)
        return again is not None and _differs_no_more(given, without, again)

    async def _answer(self, url: str, host: Host) -> _Answer | None:
        """None if it is no page, or only its scripts could tell. A site may redirect in order to give a session."""
        crawl, bare = self._crawl, without_possible_session(url)
        response = await crawl.admission.prober.fetch(host, url, _LARGEST, crawl.options.download_timeout)
        if isinstance(response, Response) and (location := header_text(response.headers, "Location")):
            target = urls.resolve(location, url) or ""
            if without_possible_session(target) == url != target:
                response = await crawl.admission.prober.fetch(host, target, _LARGEST, crawl.options.download_timeout)
        if not isinstance(response, Response) or response.status != 200:
            return None
        body, content_type = response.body, header_text(response.headers, "Content-Type")
        if len(body) >= _LARGEST or looks_like_shell(body):
            return None
        HtmlReader().read(body, bare, content_type, links := Links(crawl.options.identity()))
        if not (content := content_of(decode_html(body, content_type, url), bare)):
            return None
        lines = [line._replace(is_control=False, link=None) for line in content.lines]  # these have the value in them
        return _Answer(content._replace(lines=lines), set(map(without_possible_session, links.kinds)))


def _differs_no_more(given: _Answer, without: _Answer, again: _Answer) -> bool:
    """Whether `given` is as close to a page as two answers for that page are to each other."""
    noise = noise_between(without.content, again.content)
    ours, first, second = (
        {*without_noise(answer.content, noise).lines, *answer.links} for answer in (given, without, again)
    )
    return first & second <= ours and len(ours - first) <= len(second - first)


def _kind(url: str, pair: str) -> str:
    return f"{kind_of_page(url)} {pair.partition('=')[0]}"
