"""Learns what a seed's host answers for a page that does not exist. The report knows a soft 404 by that answer."""

import re
import secrets

from scrapy.http import Response

from crawler_project.crawling.crawl import Crawl
from crawler_project.extract import fingerprints
from crawler_project.extract.html_links import HtmlReader
from crawler_project.net.host import USUAL_SITEMAP, Host
from crawler_project.net.messages import header_text
from crawler_project.store.captures import Capture
from crawler_project.store.records import AbsentPage, Task
from crawler_project.web import urls
from crawler_project.web.links import Links
from crawler_project.web.media import HTML
from crawler_project.web.roles import SITEMAP

_READ_AT_MOST, _TIMEOUT = 2_000_000, 15.0  # bytes, seconds
_SITE_MAP = re.compile(r"site ?map(?!\.xml)", re.I)  # a real page, for people


class AbsentPages:
    """Reads CHECK_LINKS."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._asked: set[str] = set()

    def observe(self, task: Task, capture: Capture) -> None:
        """Without CHECK_LINKS no probe is sent, so an HTML answer for /sitemap.xml serves as the "not found" page."""
        is_guess = task.roles == SITEMAP and urls.split(task.url)[2] == USUAL_SITEMAP
        if is_guess and capture.media_type in HTML and not self._crawl.options.check_links:
            page = self._page(task.host, task.url, capture.body.read()[:_READ_AT_MOST], capture.header("Content-Type"))
            if page.title and not _SITE_MAP.search(page.title):
                self._crawl.worker.batch.absent_pages.append(page)

    async def probe(self, host: Host, seed: str) -> None:
        """Requests a made-up URL, once per host. Call before the seed is settled, so a kill cannot lose the answer."""
        crawl = self._crawl
        if not crawl.options.check_links or host.name in self._asked:
            return
        self._asked.add(host.name)
        url = urls.resolve(f"no-such-page-{secrets.token_hex(8)}", seed)
        if not url or (crawl.options.robotstxt_obey and not host.allows(url)):
            return
        response = await crawl.admission.prober.fetch(host, url, _READ_AT_MOST, _TIMEOUT)
        if isinstance(response, Response) and response.status < 400:
            crawl.worker.batch.absent_pages.append(self._read(host.name, url, response))

    def _read(self, host: str, url: str, response: Response) -> AbsentPage:
        if response.status >= 300:
            return AbsentPage(host, urls.resolve(urls.from_header(response.headers.get("Location") or b""), url))
        return self._page(host, url, response.body, header_text(response.headers, "Content-Type"))

    def _page(self, host: str, url: str, body: bytes, content_type: str) -> AbsentPage:
        title = HtmlReader().read(body, url, content_type, Links(self._crawl.options.identity())).title
        return AbsentPage(host, None, len(body), fingerprints.of_notice(body, url, title, numbers=False), title)
