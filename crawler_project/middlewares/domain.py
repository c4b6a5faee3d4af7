"""Keeps requests within the crawl's URL prefixes."""

from scrapy import Request

from crawler_project.net.errors import Refused
from crawler_project.run.component import Component
from crawler_project.run.visit import visit_of
from crawler_project.web import urls
from crawler_project.web.roles import PAGE


class DomainMiddleware(Component):
    """Reads INCLUDE_PREFIXES, EXCLUDE_PREFIXES, EXCLUDE_PATTERNS and OFFSITE_ASSETS.

    Links meet the same rules before they are queued. Here they stop what was queued under wider
    settings, and what a plug-in asks for.
    """

    def process_request(self, request: Request) -> None:
        if request.meta.get("errand"):
            return
        visit = visit_of(request)
        if visit and request.url == (visit.task.href or visit.task.url):
            url = visit.task.url
        else:
            url = urls.normal_escapes(urls.without_userinfo(urls.resolve(request.url) or "invalid:"))
        if refusal := self.crawl.rules.refuse_place(url, visit.task.roles if visit else PAGE):
            raise Refused(refusal)
