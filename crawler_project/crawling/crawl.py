"""One running crawl: the parts that its components share. They reach it as `crawler.spider.crawl`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler_project.browser.renderer import Renderer
from crawler_project.config.options import Options
from crawler_project.crawling.allowance import Allowance
from crawler_project.crawling.backstop import Backstop
from crawler_project.crawling.guessing import Guessing
from crawler_project.crawling.scanning import Scanning, scanner_for
from crawler_project.crawling.seeds import Seeds
from crawler_project.crawling.visit import Visit
from crawler_project.crawling.worker import Worker
from crawler_project.dupefilter import BloomDupeFilter
from crawler_project.errors import CrawlError
from crawler_project.net import scrapy_internals
from crawler_project.net.admission import Admission
from crawler_project.net.host import Verdict
from crawler_project.store.answers import ResponseCache
from crawler_project.store.last_settings import make_private
from crawler_project.store.records import Candidate
from crawler_project.store.s3.cache import open_bodies
from crawler_project.web import urls

if TYPE_CHECKING:
    from crawler_project.net.recorder import Recorder


class Crawl:
    """Opens the store and joins its run; raises CrawlError. `close` frees the folder.

    Without a `crawler` it can use the frontier, but fetch nothing.
    """

    def __init__(self, options: Options, crawler: Crawler | None = None) -> None:
        self.options, self.plan, self._crawler = options, options.plan(), crawler
        self.rules, self.allowance = self.plan.rules, Allowance(options)
        self.bodies = open_bodies(options.output_dir)
        self.worker = Worker(options, self.plan, self.bodies)
        if options.has_session:
            self._make_private()
        self.backstop = Backstop(self.rules.actions, self.worker)
        self.guessing = Guessing()
        self.answers = (
            ResponseCache(self.bodies, is_in_use=options.runs_all_scripts) if options.render != "off" else None
        )
        self.admission = Admission(
            options, self.rules, download=self.download, wake=self.wake, settle=self.worker.settle,
            abandon=self._abandon, answered=self.answers or (), recorder=self._recorder(),
            keep_robots=self._keep_robots,
        )  # fmt: skip
        self.renderer = Renderer(options, self.admission, self.download) if options.render != "off" else None
        self.no_browser = options.no_browser
        self.dupefilter = BloomDupeFilter(options, self.worker.met, self.worker.frontier.run)
        self.seeds = Seeds(self.worker, self.rules, self.admission.hosts, self.dupefilter)
        self.scanning = Scanning(scanner_for(options))
        self.visits: dict[str, Visit] = {}  # under way, by URL
        self.is_signing_in = bool(options.login_url)  # no task is handed out meanwhile
        self.signed_out: dict[str, str] = {}  # hosts whose session was lost, each with the evidence
        self.never_signed_in: dict[str, str] = {}  # the hosts that treat us as a visitor, and a page that shows it

    def _make_private(self) -> None:
        try:
            make_private(self.options.output_dir)
        except CrawlError:
            self.worker.close()
            raise

    def _recorder(self) -> "Recorder | None":
        if not self.options.warc:
            return None
        from crawler_project.net.recorder import Recorder

        recorder = Recorder(self.options, self.bodies)
        self.worker.archives = recorder.files
        return recorder

    def attach(self, crawler: Crawler) -> None:
        """For a crawl that was opened before its crawler was made."""
        self._crawler = crawler

    def close(self) -> None:
        if self.admission.recorder:
            with suppress(OSError):
                self.admission.recorder.files.close()
        self.worker.close()

    def add_candidate(self, candidate: Candidate) -> None:
        self.worker.batch.candidates.append(candidate)
        if not (candidate.cause or candidate.stored):
            self.admission.hosts.expect(urls.host_of(candidate.url))

    def _keep_robots(self, origin: str, rules: str) -> None:
        self.worker.batch.robots[origin] = rules

    def _abandon(self, host: str, verdict: Verdict) -> None:
        self.worker.batch.dead_hosts[host] = verdict

    async def download(self, request: Request) -> Response:
        """Sends a request through the middlewares and admission, bypassing the frontier."""
        assert self._crawler
        return await self._crawler.engine.download_async(request)

    def wake(self) -> None:
        if self._crawler:
            scrapy_internals.wake(self._crawler.engine)


def crawl_of(crawler: Crawler) -> Crawl:
    return crawler.spider.crawl  # type: ignore[union-attr]


class Component:
    """What our middlewares and pipelines share."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.crawl = crawler, crawl_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
