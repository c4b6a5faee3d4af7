"""Keeps requests within the crawl's URL prefixes."""

from scrapy import Request

from crawler_project.crawling.crawl import Component
from crawler_project.crawling.visit import visit_of
from crawler_project.net.context import Purpose, context_of
from crawler_project.net.errors import Refused
from crawler_project.web import urls
from crawler_project.web.roles import ASSET, PAGE

_ANYWHERE = (Purpose.ROBOTS, Purpose.PROBE, Purpose.CHECK, Purpose.LOGIN, Purpose.SESSION, Purpose.VISITOR)


class DomainMiddleware(Component):
    """Reads INCLUDE_PREFIXES, EXCLUDE_PREFIXES, EXCLUDE_PATTERNS, OFFSITE_ASSETS and the limits on traps.

    Links meet the same rules before they are queued. Here they stop what the browser or a plug-in asks for.
    """

    def process_request(self, request: Request) -> None:
        if (context := context_of(request)) and (context.is_judged or context.purpose in _ANYWHERE):
            return
        visit = visit_of(request)
        is_as_queued = visit and request.url == (visit.task.href or visit.task.url)
        url = visit.task.url if visit and is_as_queued else urls.plain(request.url)
        roles = visit.task.roles if visit else ASSET if context and context.purpose == Purpose.BROWSER else PAGE
        if cause := self.crawl.rules.refuse_place(url, roles):
            raise Refused(cause)
        if visit and (cause := self.crawl.rules.traps.refuse(url, request.meta.get("depth", 0), roles)):
            raise Refused(cause)
        if context and context.purpose == Purpose.BROWSER and (cause := self.crawl.rules.actions.refuse_load(url)):
            raise Refused(cause)
