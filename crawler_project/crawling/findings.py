"""Reads a response into `Findings` (its links and metadata), and derives the URL's outcome from them."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import blake2b

from scrapy.http import Response

from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.media_types import is_sitemap, media_type_of
from crawler_project.crawling.visit import Findings, Visit
from crawler_project.extract import fingerprints
from crawler_project.extract.extractor import PageFacts
from crawler_project.extract.registry import extractor_for
from crawler_project.extract.scan import Order
from crawler_project.items import SavedFile
from crawler_project.net.faults import status_cause
from crawler_project.net.messages import as_pairs
from crawler_project.store.body import Body
from crawler_project.store.captures import Capture
from crawler_project.store.frontier import memory
from crawler_project.store.names import DOM_TYPE, file_name
from crawler_project.store.recent import Recent
from crawler_project.store.records import RENDERED, Outcome, State, Task
from crawler_project.version import __version__
from crawler_project.web import media, urls
from crawler_project.web.links import Links
from crawler_project.web.reasons import NOTES, Cause, Reason
from crawler_project.web.robots import robots_words
from crawler_project.web.roles import DATA, PAGE, REDIRECT, SEED, SITEMAP
from crawler_project.web.secrets import concealed, stand_ins_in
from crawler_project.web.text import as_lines, language_tag, printable

_REDIRECTS = (300, 301, 302, 303, 307, 308)


def has_content(status: int) -> bool:
    return status < 300 and status not in (204, 205, 206)


def location_of(capture: Capture) -> str:
    """Where a redirect leads, as it is written; empty for any other answer."""
    return urls.from_header(capture.header("Location").encode("latin-1")) if capture.status in _REDIRECTS else ""


class Reader:
    may_reuse = True  # an unchanged page's stored links and facts; false if a plug-in may have altered them

    def __init__(self, crawl: Crawl) -> None:
        self._options, self.worker, self._scanning = crawl.options, crawl.worker, crawl.scanning
        self._scanner = scanner = crawl.scanning.scanner
        self._views = crawl.rules.views
        self._is_refresh = crawl.worker.frontier.run > 1
        self._import_maps: Recent[dict[str, str]] = Recent(1000)
        identity = crawl.options.tracking_parameters, crawl.options.session_parameters
        self._settings = blake2b(ascii((__version__, scanner.reading, identity, scanner[2:])).encode(), digest_size=8)

    async def read(self, visit: Visit, response: Response) -> Findings:
        task, body = visit.task, visit.body_of(response)
        kind = media_type_of(task, response.headers, body) if has_content(response.status) else ""
        capture = Capture(response.url, response.status, as_pairs(response.headers), kind, body)
        links = self._scanner.new_links(is_limited=not task.roles & SITEMAP)
        links.source = task.url
        if location := location_of(capture):
            links.add([location], REDIRECT, capture.url, text_of=lambda href: "")  # keep the fragment
            target = next(iter(links.kinds), "")
            leaves = task.path and target.startswith(urls.WEB) and target != task.url
            return Findings(capture, links, PageFacts(), fingerprints.of_redirect(task.url, target) if leaves else None)
        links.page = task.referrer or ""
        facts, read_as = await self._extract(task, capture, links) if kind else (PageFacts(), None)
        self._views.add_originals(links)
        if task.roles & SEED and self._options.sitemaps:
            links.add(visit.host.sitemaps(task.url), SITEMAP, urls.origin_of(task.url))
        return Findings(capture, links, facts, self._answer(task, capture, facts), read_as=read_as)

    async def with_dom(self, task: Task, found: Findings, dom: bytes) -> Findings:
        """Adds the findings of a page's rendered DOM. The `answer` fingerprint is then taken from the DOM."""
        headers = [
            ("Content-Type", DOM_TYPE),
            *(h for h in found.capture.headers if h[0] == "X-Robots-Tag"),
        ]
        capture = Capture(found.capture.url, found.capture.status, headers, media.HTML[0], Body.of(dom), RENDERED)
        facts, _ = await self._extract(task, capture, found.links)
        answer = self._answer(task._replace(sha256=task.dom_sha256, size=len(dom)), capture, facts)
        return found._replace(dom=Findings(capture, found.links, facts), answer=answer)

    async def _import_map(self, page: str, *, for_script: bool) -> dict[str, str]:
        """The import map of the page's host. Scripts also get the stored one: another process may have read it."""
        known = self._import_maps.get(host := urls.host_of(page))
        if known is None:
            self._import_maps.put(host, known := {})
        if for_script:
            known |= await self.worker.in_store(memory.import_map, self.worker.db, host) | known
        return known

    async def _scan(self, order: Order, size: int, links: Links) -> PageFacts:
        before = dict(links.import_map)
        facts = await self._scanning.scan(order, size, links)
        added = links.import_map.items() - before.items() if order.media_type in media.HTML else ()
        self.worker.batch.imports += [(urls.host_of(order.name), printable(name), url) for name, url in added]
        return facts

    def _answer(self, task: Task, capture: Capture, facts: PageFacts) -> str | None:
        """A fingerprint of a changed response, used to notice many URLs turning into one page, such as a notice."""
        body = capture.body
        if body.sha256 == task.sha256 or not capture.media_type:
            return None
        if capture.media_type not in media.HTML:  # many pictures may turn into one placeholder
            return body.sha256 if task.path and not task.roles & DATA else None
        if not task.path:  # it may be where saved pages now lead
            landing = self._is_refresh and task.hops
            return fingerprints.of_notice(body.read(), task.url, facts.title, numbers=True) if landing else None
        # Real pages may differ only in numbers, so ignore numbers only after a new title or a twofold change in size.
        transformed = facts.title != task.title or not 0.5 < body.size / (task.size or 1) < 2
        return fingerprints.of_notice(body.read(), task.url, facts.title, numbers=False) if transformed else body.sha256

    async def _extract(self, task: Task, capture: Capture, links: Links) -> tuple[PageFacts, str | None]:
        """Adds to `links`. A page that is the same as ever, and would be read in the same way, is not read again."""
        kind, body, headers = capture.media_type, capture.body, dict(capture.headers)
        tags = capture.values("X-Robots-Tag") if "X-Robots-Tag" in headers else ()
        directives = robots_words(tags, self._scanner.reading.agent)
        facts, read_as, as_sitemap = PageFacts(), None, is_sitemap(task, kind)
        if as_sitemap or extractor_for(kind).has_links:
            order = Order(
                body.file or body.read(), capture.url, task.url, kind, headers.get("Content-Type", ""),
                headers.get("Refresh", ""), nofollow=bool(directives & {"nofollow", "none"}),
                as_page=bool(task.roles & (PAGE | SEED)), as_sitemap=as_sitemap, is_limited=not task.roles & SITEMAP,
            )  # fmt: skip
            page = task.url if kind in media.HTML else links.page
            links.import_map = await self._import_map(page, for_script=kind == media.SCRIPT)
            read_as = self._digest(task, order, (body.sha256, tags, headers.get("Content-Language")))
            if read_as and read_as == task.read_as and body.sha256 == task.sha256:
                links.kinds, facts = await self.worker.in_store(self.worker.frontier.findings_of, task.id, links.texts)
                links.are_stored = True
                return facts, read_as
            body.close()
            facts = await self._scan(order, body.size, links)
        facts.noindex |= bool(directives & {"noindex", "none"})
        facts.language = facts.language or language_tag(headers.get("Content-Language", ""))
        return facts, read_as if links.is_plain and not facts.problem else None

    def _digest(self, task: Task, order: Order, more: tuple[object, ...]) -> str | None:
        """A digest of all that decides a page's findings, or None if they must not be reused."""
        # A seed's links include the sitemaps, and a script's links depend on the page that loads it.
        is_rendered = self._scanner.renders or task.dom_sha256 or "#" in task.url
        must_be_read = task.roles & (SEED | SITEMAP) or is_rendered or order.media_type not in media.HTML
        if must_be_read or not self.may_reuse:
            return None
        digest = self._settings.copy()
        digest.update(ascii((order[1:], more)).encode())
        return digest.hexdigest()


def outcome_of(task: Task, found: Findings, elapsed: float | None, *, kept: bool) -> Outcome:
    """Builds the URL's outcome from the response. The pipelines add the saved file later."""
    capture, links = found.capture, found.links
    # An error page must not replace the links of the saved copy.
    kinds = links.kinds if capture.status < 400 or not task.path else None
    outcome = Outcome(
        task, *_verdict(task, found, kept), capture.status, elapsed, capture.media_type or None, links=kinds,
        answer=found.answer if kept or not capture.media_type else None, texts=links.texts, read_as=found.read_as,
        has_stored_links=links.are_stored,
        fragments={url: as_lines(names) for url, names in links.fragments.items() if names},
    )  # fmt: skip
    if outcome.state != State.REDIRECT:
        return outcome
    target = next(iter(links.kinds))
    spelling = urls.without_userinfo(urls.resolve(location_of(capture), capture.url) or "").partition("#")[0]
    spelling = concealed(spelling) if stand_ins_in(target) else spelling
    return replace(outcome, location=target, href=spelling if target == task.url else None)


def _verdict(task: Task, found: Findings, kept: bool) -> tuple[State, Cause | None]:
    capture, status = found.capture, found.capture.status
    if has_content(status):
        return _of_content(task, found, kept)
    if location_of(capture):
        if not found.links.kinds:
            return State.BROKEN, Cause(Reason.INVALID, "it redirects to a script or to data")
        return State.REDIRECT, Cause(Reason.SETS_COOKIE) if capture.values("Set-Cookie") else None
    if status in (204, 205):
        return State.SKIPPED, Cause(Reason.NO_CONTENT)
    if task.roles == SITEMAP:
        return State.SKIPPED, Cause(Reason.NO_SITEMAP, status_cause(status).detail)
    return State.FAILED if status >= 500 else State.BROKEN, status_cause(status)


def _of_content(task: Task, found: Findings, kept: bool) -> tuple[State, Cause | None]:
    if found.facts.problem:
        return State.READ if kept or found.facts.problem.reason in NOTES else State.SKIPPED, found.facts.problem
    if task.roles == SITEMAP and not found.links.kinds:
        return State.SKIPPED, Cause(Reason.NO_SITEMAP)
    if found.links.overflowed:
        return State.READ, Cause(Reason.LINK_COUNT)
    return State.READ, None if kept or task.roles & SITEMAP else Cause(Reason.TYPE, found.capture.media_type)


def item_of(task: Task, capture: Capture, title: str | None, fields: Iterable[str]) -> SavedFile:
    return SavedFile(
        url=task.url,
        status=capture.status,
        content_type=capture.media_type,
        depth=task.depth,
        path=file_name(task.url, capture.media_type),
        size=capture.body.size,
        sha256=capture.body.sha256,
        title=title,
        fetched_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
        fields={name: [] for name in fields},
    )
