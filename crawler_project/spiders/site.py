"""The one generic spider."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from crawler_project.items import SavedFile
from crawler_project.options import Options
from crawler_project.run.crawl import Crawl
from crawler_project.run.mishaps import Mishaps
from crawler_project.run.reading import Reader
from crawler_project.run.requests import offering
from crawler_project.run.visit import visit_of
from crawler_project.store.records import Offer
from crawler_project.web.roles import PAGE, SEED
from crawler_project.wiring import wire


class SiteSpider(Spider):
    name = "site"

    def __init__(self, crawl: Crawl, **arguments: Any) -> None:
        super().__init__()
        self.crawl, self._reader, self._mishaps = crawl, Reader(crawl), Mishaps(crawl)
        vars(self).update({name: value for name, value in arguments.items() if not hasattr(self, name)})

    @classmethod
    def from_crawler(cls, crawler: Crawler, crawl: Crawl | None = None, **arguments: Any) -> Self:
        """The `crawl` command opens the crawl itself; a script leaves that to the spider."""
        if crawl is None:
            crawl = Crawl(Options.read(crawler.settings, arguments))
            crawler.signals.connect(crawl.close, signals.engine_stopped)
        spider = super().from_crawler(crawler, crawl, **arguments)
        crawl.attach(crawler)
        spider._mishaps.listen(crawler)
        return spider

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        wire(settings)

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        """Keeps `scrapy shell` from taking this spider for a host under the .site domain."""
        return False

    async def start(self) -> AsyncIterator[Request]:
        for name, spelling in self.crawl.options.seed_names().items():
            yield offering(Offer(name, 0, SEED | PAGE, href=spelling if spelling != name else None))

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Request | SavedFile]:
        visit = response.request and visit_of(response.request)
        if not visit or not visit.recorded:
            return
        links, item = await self._reader.read(visit, response)
        admitted, refused = await self.crawl.dupefilter.sift(visit.task, links)
        for offer in refused:
            self.crawl.offer(offer)
        for request in [offering(offer, visit) for offer in admitted]:
            yield request
        if item:
            yield item

    def failed(self, failure: Failure) -> None:
        self._mishaps.download_failed(failure.request, failure.value)  # type: ignore[attr-defined]
