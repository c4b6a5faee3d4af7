"""The one generic spider."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from crawler_project.auth.session import Session
from crawler_project.config.load import load_options
from crawler_project.config.prepare import ready_to_crawl
from crawler_project.crawling.absent_page import AbsentPages
from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.dispatch import QuickSignals
from crawler_project.crawling.failures import Failures
from crawler_project.crawling.findings import Reader, has_content, item_of, outcome_of
from crawler_project.crawling.following import Following
from crawler_project.crawling.hold_back import HoldBack
from crawler_project.crawling.media_types import Wants
from crawler_project.crawling.noise import compare_answers
from crawler_project.crawling.rendering import Rendering
from crawler_project.crawling.requests import request_for
from crawler_project.crawling.session_ids import SessionIds
from crawler_project.crawling.visit import Findings, Unsaved, Visit, visit_of
from crawler_project.crawling.wiring import wire
from crawler_project.items import SavedFile
from crawler_project.store.records import Candidate, Outcome
from crawler_project.web.roles import PAGE, SEED

# A step passes on the findings, with anything that it adds, or ends the visit with an outcome.
Step = Callable[[Visit, Findings], Awaitable[Findings | Outcome]]


class SiteSpider(Spider):
    name = "site"

    def __init__(self, crawl: Crawl, **arguments: Any) -> None:
        super().__init__()
        self.crawl, self.reader, self.failures = crawl, Reader(crawl), Failures(crawl)
        self._wants, self._absent_pages = Wants(crawl.options, crawl.rules), AbsentPages(crawl)
        self._following, self._session = Following(crawl), Session(crawl)
        self._steps = self._steps_for(crawl)
        vars(self).update({name: value for name, value in arguments.items() if not hasattr(self, name)})

    def _steps_for(self, crawl: Crawl) -> list[Step]:
        """What a response goes through before it is saved. A step that is switched off is absent."""
        hold_back = HoldBack(crawl)
        steps: list[Step] = [hold_back.stop_at_bot_check]  # first, so that a bot check's scripts never run
        if crawl.renderer:
            steps.append(Rendering(crawl, crawl.renderer, self.reader).render)
        if crawl.options.has_session:
            steps += [self._session.check, crawl.backstop.stop_at_action]
        return [*steps, partial(compare_answers, crawl), hold_back.stop_at_stand_in, SessionIds(crawl).drop]

    @classmethod
    def from_crawler(cls, crawler: Crawler, crawl: Crawl | None = None, **arguments: Any) -> Self:
        """The `crawl` command opens the crawl itself; a script leaves that to the spider."""
        if crawl is None:
            crawl = Crawl(ready_to_crawl(load_options(crawler.settings, arguments)))
            crawler.signals.connect(crawl.close, signals.engine_stopped)
        crawler.signals = QuickSignals(crawler)
        spider = super().from_crawler(crawler, crawl, **arguments)
        crawl.attach(crawler)
        spider.failures.listen(crawler)
        spider.reader.may_reuse = not any(map(crawler.settings.get, ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES")))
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
        await self._session.sign_in()
        for name, spelling in self.crawl.options.seed_names().items():
            yield request_for(Candidate(name, 0, SEED | PAGE, href=spelling if spelling != name else None))

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Request | SavedFile]:
        visit = response.request and visit_of(response.request)
        if not visit or not visit.recorded:
            return
        found = await self.reader.read(visit, response)
        for step in self._steps:
            result = await step(visit, found)
            if isinstance(result, Outcome):
                visit.outcome = result
                return
            found = result
        visit.outcome, visit.unsaved = self._decide(visit, found)
        self._note(visit.outcome, found)
        candidates = await self._following.new_links(visit.outcome, found)
        item = visit.unsaved and item_of(visit.task, found.capture, found.seen.facts.title, self.crawl.options.extract)
        for candidate in candidates:
            yield request_for(candidate, visit)
        if item:
            yield item
        if visit.task.roles & SEED and has_content(response.status):
            await self._absent_pages.probe(visit.host, visit.task.url)

    def _decide(self, visit: Visit, found: Findings) -> tuple[Outcome, Unsaved | None]:
        """What becomes of the URL, and what the pipelines are to save of it."""
        task, capture = visit.task, found.capture
        kept = has_content(capture.status) and self._wants.keeps(task, capture.media_type)
        outcome = outcome_of(task, found, visit.elapsed, kept=kept)
        outcome.loses_text, outcome.swap = found.loses_text, found.swap
        if outcome.location and task.hops >= self.crawl.options.redirect_max_times:
            outcome = replace(outcome, links={}, has_stored_links=False)  # the catalogue records it as a loop
        dom = found.dom and Unsaved(found.dom.capture, found.dom.facts)
        return outcome, Unsaved(capture, found.facts, dom, found.screenshot) if kept else None

    def _note(self, outcome: Outcome, found: Findings) -> None:
        """Records facts about the whole site: URL aliases, its "not found" page, and a seed's cookie or redirect."""
        task, seeds = outcome.task, self.crawl.seeds
        if found.links.tracked and (recorder := self.crawl.admission.recorder):
            recorder.record_aliases(found.links.tracked.items())
        self._absent_pages.observe(task, found.capture)
        if task.roles & SEED and found.capture.values("Set-Cookie"):
            seeds.set_cookie(task.url)
        if task.roles & SEED and outcome.location and outcome.location != task.url:
            seeds.redirected(task.url, outcome.location)

    def failed(self, failure: Failure) -> None:
        self.failures.download_failed(failure.request, failure.value)  # type: ignore[attr-defined]
