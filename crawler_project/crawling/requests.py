"""Converts between the catalogue's records and Scrapy's requests."""

from dataclasses import dataclass

from scrapy import Request, Spider

from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.visit import Visit
from crawler_project.net.context import KEY, Purpose, RequestContext
from crawler_project.store.records import Candidate, Task
from crawler_project.web import urls
from crawler_project.web.roles import LOADED, PAGE

_OUR_META = {KEY, "verbatim_url", "depth"}


@dataclass(slots=True, eq=False, kw_only=True)
class CandidateContext(RequestContext):
    """The context of a new URL on its way to the frontier."""

    candidate: Candidate
    source: Visit | None


def purpose_of(roles: int) -> Purpose:
    if roles & PAGE:
        return Purpose.PAGE
    return Purpose.ASSET if roles & LOADED else Purpose.SITEMAP


def request_for(candidate: Candidate, source: Visit | None = None) -> Request:
    """A new URL as the spider middlewares see it. The frontier makes the request that is sent."""
    if source:
        source.candidates[candidate.url] = candidate
    request = Request(candidate.href or candidate.url, meta={"verbatim_url": True, "depth": candidate.depth})
    CandidateContext(purpose_of(candidate.roles), request, candidate=candidate, source=source)
    return request


def candidate_context_of(request: Request) -> CandidateContext | None:
    """Unlike `context_of`, this also works on a copy that a spider middleware made of the request."""
    context = request.meta.get(KEY)
    return context if isinstance(context, CandidateContext) else None


def is_plain(request: Request) -> bool:
    """Whether the request can be rebuilt from the catalogue: it has no extra headers, cookies or meta."""
    return not (request.headers or request.cookies) and request.meta.keys() <= _OUR_META


def is_plug_ins_own(request: Request, spider: Spider) -> bool:
    """Whether its response is not a page of the crawl, but for some other callback."""
    return request.method != "GET" or request.callback not in (None, spider.parse)


def candidate_in(request: Request, crawl: Crawl) -> Candidate:
    """The request's candidate, or a new one if a plug-in made the request or changed its URL."""
    candidate = context.candidate if (context := candidate_context_of(request)) else None
    if candidate and request.url == (candidate.href or candidate.url):
        return candidate
    name, href = crawl.options.identity()(urls.resolve(request.url) or f"invalid:{request.url}")
    depth = int(request.meta.get("depth", 1))
    roles, parent = (candidate.roles, candidate.parent) if candidate else (PAGE, None)
    cause = crawl.rules.refuse(name, depth, roles)
    return Candidate(name, depth, roles, parent, href if href != name else None, cause=cause)


def unrecorded_task(request: Request) -> Task:
    url, depth = urls.without_userinfo(urls.resolve(request.url) or request.url), request.meta.get("depth", 0)
    return Task(0, url, urls.host_of(url), None, depth, PAGE, 0, 0, 0, None, None, None, None, None)


def fetching(task: Task, spider: Spider, template: Request | None = None) -> Request:
    """`template` is the request as a plug-in left it, whose headers and meta carry over."""
    # Each hop of a redirect is a row of its own, which the rules and robots.txt judge afresh.
    meta = {"verbatim_url": True, "dont_redirect": True, "depth": task.depth}
    errback = spider.failed  # type: ignore[attr-defined]
    if template is None:
        return Request(task.href or task.url, meta=meta, errback=errback)
    return template.replace(url=task.href or task.url, meta=template.meta | meta, errback=errback)
