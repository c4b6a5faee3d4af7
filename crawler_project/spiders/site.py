"""The one generic spider."""

from collections.abc import AsyncIterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from crawler_project.config.options import Options
from crawler_project.items import SavedFile
from crawler_project.run._dispatch import QuickSignals
from crawler_project.run._wiring import wire
from crawler_project.run.absent_page import AbsentPages
from crawler_project.run.breeding import Breeding
from crawler_project.run.crawl import Crawl
from crawler_project.run.failures import Failures
from crawler_project.run.media_types import Wants
from crawler_project.run.outcomes import item_of, outcome_of
from crawler_project.run.reader import Findings, Reader, has_content
from crawler_project.run.rendering import Rendering
from crawler_project.run.requests import offering
from crawler_project.run.tickets import Unsaved, Visit, visit_of
from crawler_project.store.records import Offer, Outcome
from crawler_project.web.media import HTML
from crawler_project.web.roles import PAGE, SEED


class SiteSpider(Spider):
    name = "site"

    def __init__(self, crawl: Crawl, **arguments: Any) -> None:
        super().__init__()
        self.crawl, self._reader, self._failures = crawl, Reader(crawl), Failures(crawl)
        self._wants, self._breeding = Wants(crawl.options, crawl.rules), Breeding(crawl.options.max_query_repeats)
        self._absent_pages = AbsentPages(crawl)
        scope, always = crawl.rules.scope.scope, crawl.options.render == "always"
        self._rendering = crawl.renderer and Rendering(crawl.renderer, self._reader, scope, always=always)
        vars(self).update({name: value for name, value in arguments.items() if not hasattr(self, name)})

    @classmethod
    def from_crawler(cls, crawler: Crawler, crawl: Crawl | None = None, **arguments: Any) -> Self:
        """The `crawl` command opens the crawl itself; a script leaves that to the spider."""
        if crawl is None:
            crawl = Crawl(Options.read(crawler.settings, arguments))
            crawler.signals.connect(crawl.close, signals.engine_stopped)
        crawler.signals = QuickSignals(crawler)
        spider = super().from_crawler(crawler, crawl, **arguments)
        crawl.attach(crawler)
        spider._failures.listen(crawler)
        spider._reader.may_reuse = not any(map(crawler.settings.get, ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES")))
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
        task, found = visit.task, await self._reader.read(visit, response)
        kept = has_content(response.status) and self._wants.keeps(task, found.capture.media_type)
        if self._rendering and found.capture.media_type in HTML and self.crawl.rules.is_page(task.url, task.roles):
            found = await self._rendering.complete(task, found)
        dom = found.dom and Unsaved(found.dom.capture, found.dom.facts)
        visit.outcome = outcome = outcome_of(task, found, visit.elapsed, kept=kept)
        if found.capture.media_type in HTML and self.crawl._sampling.is_on_trial(task):
            seen = found.dom or found
            outcome.score = await self.crawl._sampling.score_page(task, seen.capture, seen.facts, found.links)
        visit.unsaved = Unsaved(found.capture, found.facts, dom) if kept else None
        if found.links.tracked and (recorder := self.crawl.door.recorder):
            recorder.record_aliases(found.links.tracked.items())
        self._absent_pages.overhear(task, found.capture)
        if task.roles & SEED:
            self._note_seed(found, outcome)
        if outcome.location and task.hops >= self.crawl.options.redirect_max_times:
            visit.outcome = replace(outcome, links={}, has_stored_links=False)  # the catalogue records it as a loop
            return
        admitted, refused = await self.crawl.dupefilter.sift(task, found.links)
        self.crawl._sampling.give_shapes(outcome, found.links, admitted)
        bred = self._breeding.refuse(task.url, found, admitted)
        for offer in refused + [replace(offer, refusal=bred[offer.url]) for offer in admitted if offer.url in bred]:
            self.crawl.offer(offer)
        for request in self._follow([offer for offer in admitted if offer.url not in bred], visit):
            yield request
        if kept:
            yield item_of(task, found.capture, (found.dom or found).facts.title, self.crawl.options.extract)
        if task.roles & SEED and has_content(response.status):
            await self._absent_pages.probe(visit.host, task.url)

    def _follow(self, offers: list[Offer], visit: Visit) -> list[Request]:
        """Requests are made only if a middleware or a receiver could tell. Else the offers go to the frontier."""
        if offers and not self._are_requests_watched:
            for offer in offers:
                if not self.crawl.dupefilter.seen(offer):
                    self.crawl.offer(offer)
            return []
        return [offering(offer, visit) for offer in offers]

    @cached_property
    def _are_requests_watched(self) -> bool:
        heard = map(QuickSignals(self.crawler).is_heard, (signals.request_scheduled, signals.request_dropped))
        return any(heard) or bool(self.crawler.engine.scraper.spidermw.middlewares)

    def _note_seed(self, found: Findings, outcome: Outcome) -> None:
        seed = outcome.task.url
        if found.capture.values("Set-Cookie"):
            self.crawl.seeds.set_cookie(seed)
        if outcome.location and outcome.location != seed:
            self.crawl.seeds.redirected(seed, outcome.location)

    def failed(self, failure: Failure) -> None:
        self._failures.download_failed(failure.request, failure.value)  # type: ignore[attr-defined]
