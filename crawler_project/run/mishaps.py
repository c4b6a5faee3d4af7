"""An exception anywhere on a URL's way is that URL's outcome, and no harm to the crawl."""

import logging

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler_project.errors import CrawlError
from crawler_project.run.crawl import Crawl
from crawler_project.run.faults import verdict_on
from crawler_project.run.visit import Visit, visit_of
from crawler_project.store.records import State
from crawler_project.web.reasons import Reason

logger = logging.getLogger(__name__)


def _visit_behind(response: Response | Failure | None) -> Visit | None:
    return visit_of(response.request) if isinstance(response, Response) and response.request else None


class Mishaps:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    def listen(self, crawler: Crawler) -> None:
        crawler.signals.connect(self.output_failed, signals.spider_error)
        crawler.signals.connect(self.output_failed, signals.item_error)
        crawler.signals.connect(self.item_dropped, signals.item_dropped)

    def download_failed(self, request: Request, error: BaseException | None) -> None:
        visit = visit_of(request)
        if not visit or visit.decided or not error:
            return
        if isinstance(error, CloseSpider):
            visit.put_back()
            raise error
        verdict = verdict_on(error)
        visit.conclude(*verdict)
        if verdict.refusal.reason == Reason.ERROR:
            logger.debug("Where %s failed:", visit.task.url, exc_info=error)

    def output_failed(self, failure: Failure, response: Response | Failure | None) -> None:
        visit = _visit_behind(response)
        error = failure.value
        if isinstance(error, CrawlError):
            self._crawl.fail(error)
        if not visit or not error or (visit.decided and visit.outcome.state is None):
            return
        if isinstance(error, CrawlError):
            visit.put_back()
        else:
            visit.conclude(*verdict_on(error))

    def item_dropped(self, response: Response | None, exception: BaseException) -> None:
        visit = _visit_behind(response)
        if visit and visit.outcome.state == State.READ:
            visit.conclude(*verdict_on(exception))
