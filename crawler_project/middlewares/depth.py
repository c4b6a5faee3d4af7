"""Keeps requests within reach of a seed."""

from scrapy import Request

from crawler_project.crawling.crawl import Component
from crawler_project.crawling.visit import visit_of
from crawler_project.net.context import Purpose
from crawler_project.net.errors import Refused


class DepthMiddleware(Component):
    """Reads MAX_DEPTH, MAX_LINK_CHAIN and MAX_PATH_REPEATS.

    A refusal here is not final: the catalogue admits the URL if a shorter path to it turns up.
    """

    def process_request(self, request: Request) -> None:
        rules, depth, visit = self.crawl.rules, request.meta.get("depth", 0), visit_of(request)
        if visit and visit.purpose == Purpose.CHECK:
            return  # it leads no deeper
        cause = rules.depth.refuse(request.url, depth, 0)
        if visit and not cause:
            cause = rules.traps.refuse(visit.task.url, depth, visit.task.roles)
        if cause:
            raise Refused(cause)
