"""From a capture to its findings: what it links to, and what it says of itself."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from scrapy.http import Response

from crawler_project.content import likeness
from crawler_project.content.attributes import refresh_targets
from crawler_project.content.extractor import PageFacts, Source
from crawler_project.content.registry import extractor_for
from crawler_project.content.shells import looks_like_shell
from crawler_project.content.sitemap import SitemapExtractor
from crawler_project.net.headers import as_pairs
from crawler_project.run.crawl import Crawl
from crawler_project.run.media_types import is_sitemap, media_type_of
from crawler_project.run.tickets import Visit
from crawler_project.store.body import Body
from crawler_project.store.captures import Capture
from crawler_project.store.recent import Recent
from crawler_project.store.records import RENDERED, Task
from crawler_project.threads import off_reactor
from crawler_project.web import media, urls
from crawler_project.web.links import Links
from crawler_project.web.nesting import nesting_links
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.robots import robots_words
from crawler_project.web.roles import ASSET, ENDORSED, PAGE, REDIRECT, REFRESH, SEED, SITEMAP
from crawler_project.web.text import language_tag

_REDIRECTS = (300, 301, 302, 303, 307, 308)
_MENU, _LARGEST_SHELL = 12, 1_000_000  # links and bytes; a page with more is not looked at
_LARGE = 24_000  # bytes; for a smaller body, passing it to a thread costs more than it saves


class Findings(NamedTuple):
    capture: Capture
    links: Links
    facts: PageFacts
    answer: str | None = None  # a fingerprint, if it may be one of many URLs' one answer
    dom: "Findings | None" = None  # of the page as a browser built it; its links are among `links`


def has_content(status: int) -> bool:
    return status < 300 and status not in (204, 205, 206)


def location_of(capture: Capture) -> str:
    """Where a redirect leads, as it is written; empty for any other answer."""
    return urls.from_header(capture.header("Location").encode("latin-1")) if capture.status in _REDIRECTS else ""


def _looks_like_shell(capture: Capture, links: Links) -> bool:
    if capture.media_type not in media.HTML or capture.body.size > _LARGEST_SHELL or len(links.texts) > _MENU:
        return False
    only_leads_on = not links.texts and any(kind & PAGE for kind in links.kinds.values()) and capture.body.size < 1000
    return not only_leads_on and looks_like_shell(capture.body.read())


class Reader:
    def __init__(self, crawl: Crawl) -> None:
        self._options, self._reading = crawl.options, crawl.options.reading()
        self._identity = crawl.options.identity()
        self._is_refresh = crawl.worker.frontier.run > 1
        self._import_maps: Recent[dict[str, str]] = Recent(1000)
        self._threads = ThreadPoolExecutor(2, "reader")

    async def read(self, visit: Visit, response: Response) -> Findings:
        task, body = visit.task, visit.body_of(response)
        kind = media_type_of(task, response.headers, body) if has_content(response.status) else ""
        capture = Capture(response.url, response.status, as_pairs(response.headers), kind, body)
        sitemaps = visit.host.sitemaps(task.url) if task.roles & SEED and self._options.sitemaps else []
        is_read = is_sitemap(task, kind) or extractor_for(kind, self._reading).has_links
        if not is_read or (body.size < _LARGE and kind != media.SCRIPT):
            return self.findings(task, capture, sitemaps)
        # Parsing releases the GIL, so another core does it while the reactor goes on.
        return await asyncio.get_running_loop().run_in_executor(self._threads, self.findings, task, capture, sitemaps)

    async def with_dom(self, task: Task, found: Findings, dom: bytes) -> Findings:
        """Adds the findings of a page's rendered DOM, which then decide what its answer is like."""
        headers = [
            ("Content-Type", "text/html; charset=utf-8"),
            *(h for h in found.capture.headers if h[0] == "X-Robots-Tag"),
        ]
        capture = Capture(found.capture.url, found.capture.status, headers, media.HTML[0], Body.of(dom), RENDERED)
        facts = await off_reactor(len(dom), self._extract, task, capture, found.links)
        answer = self._answer(task._replace(sha256=task.dom_sha256, size=len(dom)), capture, facts)
        return found._replace(dom=Findings(capture, found.links, facts), answer=answer)

    def findings(self, task: Task, capture: Capture, sitemaps: list[str]) -> Findings:
        """`sitemaps` are those that a seed asks for, unless it redirects."""
        limit = 0 if task.roles & SITEMAP else self._options.max_links_per_page
        links = Links(self._identity, limit, self._options.urllength_limit, routes=self._options.render != "off")
        links.page = task.referrer or ""
        links.import_map = self._import_map(task.url if capture.media_type in media.HTML else links.page)
        if location := location_of(capture):
            links.add([location], REDIRECT, capture.url, text_of=lambda href: "")  # its fragment counts
            target = next(iter(links.kinds), "")
            leaves = task.path and target.startswith(urls.WEB) and target != task.url
            return Findings(capture, links, PageFacts(), likeness.of_redirect(task.url, target) if leaves else None)
        facts = self._extract(task, capture, links) if has_content(capture.status) else PageFacts()
        if self._options.render == "off" and not facts.problem and _looks_like_shell(capture, links):
            facts.problem = Refusal(Reason.SHELL)
        if sitemaps:
            links.add(sitemaps, SITEMAP, urls.origin_of(task.url))
        return Findings(capture, links, facts, self._answer(task, capture, facts))

    def _import_map(self, page: str) -> dict[str, str]:
        known = self._import_maps.get(host := urls.host_of(page))
        if known is None:
            self._import_maps.put(host, known := {})
        return known

    def _answer(self, task: Task, capture: Capture, facts: PageFacts) -> str | None:
        body = capture.body
        if capture.media_type not in media.HTML or body.sha256 == task.sha256:
            return None
        if not task.path:  # it may be where saved pages now lead
            landing = self._is_refresh and task.hops
            return likeness.of_notice(body.read(), task.url, facts.title, numbers=True) if landing else None
        # Pages that differ only in their numbers are honest, unless they have just become something else.
        transformed = facts.title != task.title or not 0.5 < body.size / (task.size or 1) < 2
        return likeness.of_notice(body.read(), task.url, facts.title, numbers=False) if transformed else body.sha256

    def _extract(self, task: Task, capture: Capture, links: Links) -> PageFacts:
        kind, directives = capture.media_type, robots_words(capture.values("X-Robots-Tag"), self._reading.agent)
        extractor = SitemapExtractor(self._reading) if is_sitemap(task, kind) else extractor_for(kind, self._reading)
        is_document = kind in (*media.HTML, media.SVG) and not is_sitemap(task, kind)
        if is_document and (refresh := capture.header("Refresh")):
            links.add(
                refresh_targets([urls.from_header(refresh.encode("latin-1"))]), PAGE | REFRESH | ENDORSED, capture.url
            )
        facts = PageFacts()
        if extractor.has_links:
            source = Source(capture.body.read(), f"{kind}; {capture.header('Content-Type')}", capture.url)
            facts = extractor.extract(source, links, nofollow=bool(directives & {"nofollow", "none"}))
        facts.noindex |= bool(directives & {"noindex", "none"})
        facts.language = facts.language or language_tag(capture.header("Content-Language"))
        if is_document and self._options.max_path_repeats:
            links.refusals |= dict.fromkeys(nesting_links(task.url, links.kinds), Refusal(Reason.RELATIVE))
        # The anchors of a shown image, or of markup that a script fetched, cannot be clicked there.
        if is_document and not task.roles & (PAGE | SEED):
            links.kinds = {url: ASSET for url, kind in links.kinds.items() if kind & ASSET}
        return facts
