"""Turns an exception raised while handling a URL into that URL's outcome, so that the crawl can continue."""

import logging

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.visit import Visit, visit_of
from crawler_project.errors import CrawlError
from crawler_project.net.errors import Aborted, Refused
from crawler_project.net.faults import verdict_on
from crawler_project.web.reasons import Reason

logger = logging.getLogger(__name__)


def _visit_behind(response: Response | Failure | None) -> Visit | None:
    return visit_of(response.request) if isinstance(response, Response) and response.request else None


class Failures:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    def listen(self, crawler: Crawler) -> None:
        crawler.signals.connect(self.output_failed, signals.spider_error)
        crawler.signals.connect(self.output_failed, signals.item_error)
        crawler.signals.connect(self.item_dropped, signals.item_dropped)

    def download_failed(self, request: Request, error: BaseException | None) -> None:
        visit = visit_of(request)
        if not visit or visit.outcome or not error:
            return
        if isinstance(error, CrawlError):
            self._crawl.worker.fail(error)
        if isinstance(error, CloseSpider | Aborted | CrawlError):
            visit.put_back()
            if isinstance(error, CloseSpider):
                raise error
            return
        verdict = verdict_on(error)
        visit.conclude(*verdict, error.media_type if isinstance(error, Refused) else None)
        if verdict.cause.reason == Reason.ERROR:
            logger.debug("Where %s failed:", visit.task.url, exc_info=error)

    def output_failed(self, failure: Failure, response: Response | Failure | None) -> None:
        visit = _visit_behind(response)
        error = failure.value
        if isinstance(error, CrawlError):
            self._crawl.worker.fail(error)
        if not visit or not error or (visit.outcome and visit.outcome.state is None):
            return
        if isinstance(error, CrawlError | Aborted):
            visit.put_back()
        else:
            visit.conclude(*verdict_on(error))

    def item_dropped(self, response: Response | None, exception: BaseException) -> None:
        visit = _visit_behind(response)
        if visit and visit.unsaved:
            visit.conclude(*verdict_on(exception))
