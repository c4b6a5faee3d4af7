"""Asks each seed's host for a page that cannot exist. The report knows a soft 404 by that answer."""

import secrets

from scrapy.http import Response

from crawler_project.content import likeness
from crawler_project.content.html_links import HtmlReader
from crawler_project.net.headers import header_text
from crawler_project.net.host import Host
from crawler_project.run.crawl import Crawl
from crawler_project.store.records import AbsentPage
from crawler_project.web import urls
from crawler_project.web.links import Links

_READ_AT_MOST, _TIMEOUT = 2_000_000, 15.0


class AbsentPages:
    """Reads CHECK_LINKS."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._asked: set[str] = set()

    async def probe(self, host: Host, seed: str) -> None:
        """Call it before the seed is settled, so that a kill cannot lose the answer."""
        crawl = self._crawl
        if not crawl.options.check_links or host.name in self._asked:
            return
        self._asked.add(host.name)
        url = urls.resolve(f"no-such-page-{secrets.token_hex(8)}", seed)
        if not url or (crawl.options.robotstxt_obey and not host.allows(url)):
            return
        response = await crawl.door.prober.fetch(host, url, _READ_AT_MOST, _TIMEOUT)
        if isinstance(response, Response) and response.status < 400:
            crawl.worker.batch.absent_pages.append(self._read(host.name, url, response))

    def _read(self, host: str, url: str, response: Response) -> AbsentPage:
        if response.status >= 300:
            return AbsentPage(host, urls.resolve(urls.from_header(response.headers.get("Location") or b""), url))
        body, links = response.body, Links(self._crawl.options.identity())
        title = HtmlReader().read(body, url, header_text(response.headers, "Content-Type"), links).title
        return AbsentPage(host, None, len(body), likeness.of_notice(body, url, title, numbers=False), title)
