"""DELTAFETCH_ENABLED: a later run requests only what is new."""

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy_deltafetch import DeltaFetch

from crawler_project.crawling.crawl import crawl_of
from crawler_project.crawling.requests import CandidateContext, candidate_context_of
from crawler_project.store.records import Candidate, Known, State
from crawler_project.web.reasons import Reason
from crawler_project.web.roles import PAGE, SEED, SITEMAP
from crawler_project.web.sitemaps import latest_meant


class DeltaMiddleware(DeltaFetch):
    """scrapy-deltafetch with the catalogue for its database. Reads DELTAFETCH_RESET and DELTAFETCH_DEPTH.

    The original marks a page before it is stored, and skips the hubs that reveal new pages. Here a
    page counts once its file is in place, and hubs are read again.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawl, self._stats = crawl_of(crawler), crawler.stats
        # The counts are kept below: the original passes Scrapy a deprecated argument with them.
        super().__init__(self._crawl.options.output_dir, self._crawl.options.deltafetch_reset, stats=None)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawl_of(crawler).options.deltafetch_enabled:
            raise NotConfigured
        return cls(crawler)

    @staticmethod
    def fingerprint(request: Request) -> str:
        return context.candidate.url if (context := candidate_context_of(request)) else request.url

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        output = [entry async for entry in result]
        contexts = {
            entry: context
            for entry in output
            if isinstance(entry, Request) and (context := candidate_context_of(entry))
        }
        keys = {request: self._get_key(request).decode(errors="replace") for request in contexts}
        known = {} if self.reset else await self._crawl.worker.look_up(list(keys.values()))
        self.db = {
            key.encode(): "" for r, key in keys.items() if self._is_stored(contexts[r].candidate, known.get(key))
        }
        passed = list(super().process_spider_output(response, output, spider=None))
        skipped = set(contexts).difference(entry for entry in passed if isinstance(entry, Request))
        for request in skipped:
            self._leave_as_it_is(contexts[request])
        self._stats.inc_value("deltafetch/skipped", len(skipped))
        self._stats.inc_value("deltafetch/stored", sum(not isinstance(entry, Request) for entry in passed))
        for entry in passed:
            yield entry

    def _is_stored(self, candidate: Candidate, row: Known | None) -> bool:
        if not row or row.run == self._crawl.worker.frontier.run or self._must_be_read(candidate, row):
            return False
        if row.state == State.SAVED and row.path:
            return self._crawl.bodies.has(row.path, row.size or 0)
        # URLs that wider settings now admit are queued at the end of the run, by store/frontier/sweep.py.
        return row.state in (State.READ, State.REDIRECT, State.GONE) or row.status == 200

    def _must_be_read(self, candidate: Candidate, row: Known) -> bool:
        options = self._crawl.options
        unread = [Reason.SHELL, Reason.UNRENDERED, Reason.CALL_FAILED, Reason.UNSENT]
        unread += [Reason.WRITTEN_LINKS] if options.runs_all_scripts else []
        unread += [Reason.UNPRESSED, Reason.FIRST_PAGE] if options.render_click else []
        if candidate.roles & (SEED | SITEMAP) or (self._crawl.renderer and row.reason in unread):
            return True
        if candidate.depth < row.depth and candidate.roles & PAGE and self._crawl.options.max_depth is not None:
            return True  # more of what it links to is now in reach
        sitemap_says_changed = candidate.lastmod is not None and (
            candidate.lastmod > (row.lastmod or candidate.lastmod)
            or latest_meant(candidate.lastmod) > (row.fetched_at or 0)
        )
        if sitemap_says_changed:
            return True
        # Pages near a seed are the hubs that reveal new pages.
        return (
            bool(candidate.roles & PAGE)
            and not candidate.listed
            and candidate.depth <= self._crawl.options.deltafetch_depth
        )

    def _leave_as_it_is(self, context: CandidateContext) -> None:
        if context.source:
            context.source.candidates.pop(context.candidate.url, None)
        self._crawl.add_candidate(replace(context.candidate, stored=True))
