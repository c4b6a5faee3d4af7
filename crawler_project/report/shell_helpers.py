"""What `scrapy shell` gains: the page as a crawl reads it, and helpers to try selectors and rules on it."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from parsel import Selector
from scrapy import Request
from scrapy.http import HtmlResponse, Response
from scrapy.settings import BaseSettings

from crawler_project.config.load import load_options
from crawler_project.config.options import Options
from crawler_project.errors import CrawlError
from crawler_project.extract.html_links import HtmlReader
from crawler_project.net.cookies import Cookies, load_jars
from crawler_project.net.messages import header_text
from crawler_project.policy.rules import Rules
from crawler_project.store.readers.copies import Origin, origin_of
from crawler_project.web import media, roles, urls
from crawler_project.web.encoding import codec_of, decode_html, html_encoding
from crawler_project.web.links import Links
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.robots import Robots
from crawler_project.web.selectors import compile_selector, extract, parse_page

_NOWHERE = "http://localhost"  # the site of a file that is from no crawl
_SCRAPYS_COOKIES = "scrapy.downloadermiddlewares.cookies.CookiesMiddleware"


@dataclass(frozen=True, repr=False)
class Helper:
    """Wraps a function so that the shell's banner lists it. The banner lists items, and a dataclass counts as one."""

    function: Callable[..., Any]
    usage: str

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def __repr__(self) -> str:
        return self.usage


class Link(NamedTuple):
    url: str
    kind: str  # page or asset
    verdict: str  # follow, or the reason for leaving it
    setting: str


class LinkList(list[Link]):
    def __repr__(self) -> str:
        width = max((len(link.verdict) for link in self), default=0)
        return "\n".join(f"{link.verdict:<{width}}  {link.kind:<5}  {link.url}" for link in self) or "[]"


class ShellPage(HtmlResponse):
    """A response that is decoded and parsed as a crawl would."""

    @cached_property
    def text(self) -> str:
        return decode_html(self.body, _content_type(self), self.url)

    @cached_property
    def selector(self) -> Selector:  # type: ignore[override]
        return parse_page(self.text, self.url)


def _content_type(response: Response) -> str:
    return header_text(response.headers, "Content-Type")


class RobotsListener:
    """A downloader middleware that keeps each robots.txt which Scrapy fetches, by origin."""

    def __init__(self) -> None:
        self.bodies: dict[str, bytes] = {}

    def process_response(self, request: Request, response: Response) -> Response:
        asked = request.meta.get("redirect_urls", [request.url])[0]
        if request.meta.get("dont_obey_robotstxt") and response.status == 200:
            self.bodies[urls.origin_of(asked)] = response.body
        return response


class ShellHelpers:
    """Reads CONFIG into `settings`, and adds its listener and the crawl's cookie jar to them. Raises BadSetting."""

    def __init__(self, settings: BaseSettings, render: Callable[[str], bytes | None] | None = None) -> None:
        self._settings, self._render = settings, render
        self._options = load_options(settings, {})
        settings["DOWNLOADER_MIDDLEWARES"].set(RobotsListener, 101, "cmdline")
        if settings.getbool("COOKIES_ENABLED"):
            ours = type(
                "Cookies",
                (Cookies,),
                {"from_crawler": lambda crawler: Cookies(self._options, load_jars(self._options))},
            )
            settings["DOWNLOADER_MIDDLEWARES"].update({ours: 700, _SCRAPYS_COOKIES: None}, "cmdline")
        self._robots_files: dict[str, bytes] = {}
        self._origin: Origin | None = None
        self._response: Response | None = None

    def update(self, variables: dict[str, Any]) -> None:
        """Called at the start and after each fetch."""
        response = variables["response"]
        self._robots_files = variables["crawler"].get_downloader_middleware(RobotsListener).bodies
        self._response = variables["response"] = response and self._as_crawled(response)
        variables["select"] = Helper(self._select, "select(selector): its matches, as EXTRACT reads CSS or XPath")
        variables["extract"] = Helper(self._extract, "extract(): the fields that EXTRACT gives for this page")
        variables["links"] = Helper(self._links, "links(): the page's links, with the crawl's verdict on each")

    def _as_crawled(self, response: Response) -> Response:
        self._origin, url, headers = None, response.url, response.headers.copy()
        if url.startswith("file:"):
            self._origin = origin_of(Path(url2pathname(urlsplit(url).path)).resolve(), self._options.database_url)
        if self._origin:
            if sha256(response.body).hexdigest() != self._origin.sha256 and response.body != self._origin.dom:
                print("This file is no longer as the crawl saved it. Crawl again to repair it.", file=sys.stderr)
            url, headers["Content-Type"] = self._origin.url, self._origin.content_type.encode("latin-1")
        response = response.replace(url=url, headers=headers)
        if (dom := self._dom(url)) is not None:
            headers["Content-Type"] = "text/html; charset=utf-8"
            response = response.replace(cls=HtmlResponse, body=dom, headers=headers, encoding="utf-8")
        kind = media.media_type(media.declared_type(_content_type(response)), response.body, url, asset=False)
        if kind not in media.HTML and not isinstance(response, HtmlResponse):
            return response
        return response.replace(
            cls=ShellPage, encoding=codec_of(html_encoding(response.body, _content_type(response), url))
        )

    def _dom(self, url: str) -> bytes | None:
        if self._origin:
            return self._origin.dom
        return (
            self._render(url) if self._render and self._options.runs_all_scripts and url.startswith(urls.WEB) else None
        )

    @property
    def _page(self) -> ShellPage:
        if not isinstance(self._response, ShellPage):
            raise CrawlError("There is no HTML page to look at. Try fetch(URL).")
        return self._response

    def _select(self, selector: str) -> list[str]:
        return compile_selector(selector).matches(self._page.selector)

    def _extract(self) -> dict[str, list[str]]:
        return extract(self._options.extract, self._page.text, self._page.url)

    def _links(self) -> LinkList:
        """By the rules of the saved file's crawl, or as if the page were a seed. Given settings win."""
        page = self._page
        url = page.url if page.url.startswith(urls.WEB) else f"{_NOWHERE}/{page.url.rpartition('/')[2]}"
        plan = self._origin.plan if self._origin else {"SEEDS": [] if self._options.seeds else [url]}
        options = _options_of(plan, self._settings)
        links = Links(
            options.identity(), options.max_links_per_page, options.urllength_limit, routes=options.runs_all_scripts
        )
        HtmlReader(options.lazy_attributes).read(page.body, url, _content_type(page), links)
        rules, depth = options.plan().rules, self._origin.depth if self._origin else 0
        robots = {
            origin: Robots(body, options.agent, options.max_robots_size) for origin, body in self._robots_files.items()
        }
        return LinkList(_judged(rules, robots, target, depth, kind) for target, kind in links.kinds.items())


def _judged(rules: Rules, robots: dict[str, Robots], url: str, depth: int, kind: int) -> Link:
    cause = rules.refuse(url, depth + roles.cost(kind), kind & roles.ROLES)
    if not cause and (known := robots.get(urls.origin_of(url))) and not known.allows(url):
        cause = Cause(Reason.ROBOTS)
    verdict, setting = (cause.reason.value, cause.reason.setting) if cause else ("follow", "")
    return Link(url, "asset" if kind & roles.LOADED else "page", verdict, setting)


def _options_of(plan: Mapping[str, Any], given: BaseSettings) -> Options:
    """What the user has `given` wins over the plan of the crawl's last run."""
    settings = given.copy()
    settings.frozen = False
    settings.setdict(dict(plan), "spider")
    return load_options(settings, {})
