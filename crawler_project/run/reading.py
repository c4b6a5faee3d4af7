"""What a response holds: its links, and the item if it is to be kept."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from hashlib import sha256

from scrapy.http import Response

from crawler_project.items import SavedFile
from crawler_project.net.headers import header_text
from crawler_project.run.crawl import Crawl
from crawler_project.run.faults import status_refusal
from crawler_project.run.visit import Visit
from crawler_project.store.names import file_name
from crawler_project.store.records import State
from crawler_project.web import encoding, html, media, urls
from crawler_project.web.compression import Corrupt, TooLarge
from crawler_project.web.links import Links
from crawler_project.web.nesting import nesting_links
from crawler_project.web.reasons import Reason, Refusal
from crawler_project.web.roles import ASSET, ENDORSED, LISTED, PAGE, REDIRECT, REFRESH, SEED, SITEMAP
from crawler_project.web.sitemaps import sitemap_entries

_REDIRECTS = (300, 301, 302, 303, 307, 308)
_LARGE = 24_000  # bytes; for a smaller body, passing it to a thread costs more than it saves


class Reader:
    """Notes each response's meaning in its visit."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._options = crawl, crawl.options
        self._identity = crawl.options.identity()
        self._html = html.HtmlReader(crawl.options.lazy_attributes)
        self._thread = ThreadPoolExecutor(1, "reader")

    async def read(self, visit: Visit, response: Response) -> tuple[Links, SavedFile | None]:
        if visit.task.roles & SEED and b"Set-Cookie" in response.headers:
            self._crawl.seed_led(visit.task.url, visit.task.url)
        if len(response.body) < _LARGE or response.status >= 300:
            return self._read(visit, response)
        # Parsing and hashing release the GIL, so another core does them while the reactor goes on.
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._read, visit, response)

    def _read(self, visit: Visit, response: Response) -> tuple[Links, SavedFile | None]:
        task, status, item = visit.task, response.status, None
        limit = 0 if task.roles & SITEMAP else self._options.max_links_per_page
        links = Links(self._identity, limit, self._options.urllength_limit)
        visit.outcome.status = status
        if status in _REDIRECTS and (location := response.headers.get(b"Location")):
            self._redirect(visit, response, urls.from_header(location), links)
        elif status in (204, 205):
            visit.skip(Refusal(Reason.NO_CONTENT))
        elif status >= 300 or status == 206:
            self._error(visit, status)
        else:
            item = self._content(visit, response, links)
        if task.roles & SEED and self._options.sitemaps and visit.outcome.state != State.REDIRECT:
            links.add(visit.host.sitemaps(task.url), SITEMAP, urls.origin_of(task.url))
        # An error page says nothing of the links of the copy that is kept.
        visit.outcome.links = links.kinds if status < 400 or not task.path else None
        return links, item

    def _redirect(self, visit: Visit, response: Response, location: str, links: Links) -> None:
        task = visit.task
        links.add([location], REDIRECT, response.url)
        target = visit.outcome.location = next(iter(links.kinds), None)
        if not target:
            visit.conclude(State.BROKEN, Refusal(Reason.INVALID, "it redirects to a script or to data"))
            return
        if target == task.url:
            visit.outcome.href = urls.without_userinfo(urls.resolve(location, response.url) or "").partition("#")[0]
        if task.hops >= self._options.redirect_max_times:
            links.kinds.clear()  # the catalogue records it as a loop
        visit.conclude(State.REDIRECT, Refusal(Reason.SETS_COOKIE) if b"Set-Cookie" in response.headers else None)
        if task.roles & SEED and target != task.url:
            self._crawl.seed_led(task.url, target)

    @staticmethod
    def _error(visit: Visit, status: int) -> None:
        if visit.task.roles == SITEMAP:
            visit.skip(Refusal(Reason.NO_SITEMAP, status_refusal(status).detail))
        else:
            visit.conclude(State.FAILED if status >= 500 else State.BROKEN, status_refusal(status))

    def _content(self, visit: Visit, response: Response, links: Links) -> SavedFile | None:
        task, kind, title = visit.task, visit.media, None
        visit.is_page = kind in media.HTML and self._crawl.rules.is_page(task.url, task.roles)
        content_type = header_text(response.headers, "Content-Type")
        visit.conclude(State.READ)
        if visit.is_page or kind == media.SVG:
            title = self._document(visit, response, content_type, links)
        elif kind == media.CSS:
            css = encoding.decode(response.body, encoding.css_encoding(response.body, content_type))
            html.read_css(css, response.url, links)
        elif task.roles & SITEMAP or (task.roles & SEED and kind.endswith("xml")):
            self._sitemap(visit, response, links)
        if links.overflowed:
            visit.outcome.refusal = Refusal(Reason.LINK_COUNT)
        wanted = visit.is_page or (kind not in media.HTML and task.roles != SITEMAP)
        if not (wanted and self._crawl.types.keeps(kind)):
            if visit.outcome.state == State.READ and not task.roles & SITEMAP:
                visit.outcome.refusal = visit.outcome.refusal or Refusal(Reason.TYPE, kind)
            return None
        visit.response = response
        return self._item(visit, response, title)

    def _document(self, visit: Visit, response: Response, content_type: str, links: Links) -> str | None:
        directives = html.robots_words(value.decode("latin-1") for value in response.headers.getlist(b"X-Robots-Tag"))
        if refresh := response.headers.get(b"Refresh"):
            links.add(html.refresh_targets([urls.from_header(refresh)]), PAGE | REFRESH | ENDORSED, response.url)
        nofollow = bool(directives & {"nofollow", "none"})
        facts = self._html.read(response.body, response.url, content_type, links, nofollow=nofollow)
        visit.noindex = facts.noindex or bool(directives & {"noindex", "none"})
        if self._options.max_path_repeats:
            links.refusals = dict.fromkeys(nesting_links(visit.task.url, links.kinds), Refusal(Reason.RELATIVE))
        if not visit.is_page and not visit.task.roles & (PAGE | SEED):  # a shown image's anchors cannot be clicked
            links.kinds = {url: ASSET for url, kind in links.kinds.items() if kind & ASSET}
        return facts.title

    def _sitemap(self, visit: Visit, response: Response, links: Links) -> None:
        limit = self._options.max_sitemap_size
        try:
            if 0 < limit < len(response.body):
                raise TooLarge(f"more than {limit:,} bytes")
            for entry in sitemap_entries(response.body, limit):
                url = urls.resolve(entry.location, response.url) or f"invalid:{entry.location}"
                name = links.put(url, SITEMAP if entry.is_sitemap else PAGE | LISTED)
                if name and entry.lastmod is not None:
                    links.lastmods[name] = entry.lastmod
        except TooLarge as error:
            visit.skip(Refusal(Reason.SITEMAP_SIZE, str(error)))
        except Corrupt as error:
            visit.skip(Refusal(Reason.NO_SITEMAP, str(error)))
        else:
            if not links.kinds and visit.task.roles == SITEMAP:
                visit.skip(Refusal(Reason.NO_SITEMAP))

    def _item(self, visit: Visit, response: Response, title: str | None) -> SavedFile:
        task = visit.task
        return SavedFile(
            url=task.url,
            status=response.status,
            content_type=visit.media,
            depth=task.depth,
            path=file_name(task.url, visit.media),
            size=len(response.body),
            sha256=sha256(response.body).hexdigest(),
            title=title,
            fetched_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
            fields={name: [] for name in self._options.extract},
        )
