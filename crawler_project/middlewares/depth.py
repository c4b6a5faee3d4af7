"""Keeps requests within reach of a seed."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler_project.crawling.crawl import Component
from crawler_project.crawling.visit import visit_of
from crawler_project.net.context import Purpose
from crawler_project.net.errors import Refused


class DepthMiddleware(Component):
    """Reads MAX_DEPTH.

    A refusal here is not final: the catalogue admits the URL if a shorter path to it turns up.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if self.crawl.options.max_depth is None:
            raise NotConfigured

    def process_request(self, request: Request) -> None:
        if (visit := visit_of(request)) and visit.purpose == Purpose.CHECK:
            return  # it leads no deeper
        if cause := self.crawl.rules.depth.refuse(request.url, request.meta.get("depth", 0), 0):
            raise Refused(cause)
