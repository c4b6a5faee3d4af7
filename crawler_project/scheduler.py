"""Scrapy's scheduler, in front of the catalogue."""

import asyncio
from collections import deque
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from crawler_project.crawling import requests
from crawler_project.crawling.crawl import crawl_of
from crawler_project.crawling.open_visits import Visits
from crawler_project.crawling.sync import FrontierSync, watch_for_stop
from crawler_project.crawling.visit import Visit
from crawler_project.net import scrapy_internals
from crawler_project.net.context import KEY
from crawler_project.net.downloader import Downloader
from crawler_project.net.host import Host, Verdict
from crawler_project.net.request_policy import Decision, Signal, judge, judge_by_host
from crawler_project.store.recent import Recent
from crawler_project.store.records import Lease, LeaseRequest, Outcome, State, Task
from crawler_project.web.roles import CHECK, LOADED, SEED

_TEMPLATES_KEPT = 100_000
_TRIES_TOGETHER = 2  # attempts after which a task runs alone on its host; see `_must_go_alone`
_SHARE_FOR_CHECKS = 0.75  # of the downloader's places; the rest stay free for the crawl, however many hosts are dead


class Scheduler(BaseScheduler):
    """Requests come in as candidates for the frontier, and go out as its tasks when their host is ready."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._crawl = crawler, crawl_of(crawler)
        self._hosts, self._visits = self._crawl.admission.hosts, Visits(self._crawl)
        self._worker = self._crawl.worker
        self._spent: str | None = None  # the setting that has ended the fetching of pages
        self._templates: Recent[Request] = Recent(_TEMPLATES_KEPT)  # requests with a plug-in's headers or meta
        self._own: dict[int, Request] = {}  # plug-ins' own requests, by the identity of their task
        self._checks: deque[tuple[Task, Host]] = deque()  # their hosts are ready, but the downloader is busy
        self._seeded = self._over = self._said_idle = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._spider, self._engine = spider, self._crawler.engine
        assert isinstance(self._engine.downloader, Downloader)
        self._downloader = self._engine.downloader
        scrapy_internals.take_output_in_turn(self._engine)
        self._downloader.on_done = self._visits.downloaded
        self._sync = FrontierSync(self._crawl, self._lease_request, self._receive)
        self._watch = asyncio.create_task(watch_for_stop(self._crawler, self._crawl, self._abort))

    def _abort(self) -> None:
        self._downloader.abort()
        self._crawl.scanning.abort()
        if self._crawl.renderer:
            self._crawl.renderer.abort()

    def close(self, reason: str) -> Deferred[None]:
        self._worker.close_reason = self._spent if reason == "finished" and self._spent else reason
        self._worker.db.patience = 0
        self._watch.cancel()
        self._hosts.cancel_jobs()
        self._crawler.stats.set_value("dupefilter/look_ups", self._crawl.dupefilter.look_ups)
        return deferred_from_coro(self._end())

    async def _end(self) -> None:
        self._crawl.scanning.close()
        await self._sync.end()
        if self._crawl.renderer:
            await self._crawl.renderer.close()

    def enqueue_request(self, request: Request) -> bool:
        context = request.meta.get(KEY)
        if isinstance(context, Visit) and context.successor is request:
            return True  # `Visits` sends it again
        if isinstance(context, requests.CandidateContext) and not context.source:  # a seed
            self._downloader.hold()
        if self._over or requests.is_plug_ins_own(request, self._spider):
            task = requests.unrecorded_task(request)
            self._own[id(task)] = request
            self._hosts.add(task.host, [task])
            return True
        candidate = requests.candidate_in(request, self._crawl)
        if isinstance(context, requests.CandidateContext) and context.source:
            context.source.candidates.pop(candidate.url, None)
        request.meta.pop(KEY, None)  # break the reference cycle, which also keeps the linking page in memory
        if self._crawl.dupefilter.seen(candidate):
            return False
        if not requests.is_plain(request):
            self._templates.put(candidate.url, request)
        self._crawl.add_candidate(candidate)
        return True

    def next_request(self) -> Request | None:
        self._visits.collect_finished(scrapy_internals.in_progress(self._engine))
        request = self._next() if self._worker.may_request else None
        if self._hosts.wants_tasks:
            self._sync.hurry()
        return request

    def _next(self) -> Request | None:
        if self._visits.again:
            return self._visits.resend()
        if self._crawl.is_signing_in:
            return None
        self._give_back_signed_out()
        if self._crawl.allowance.is_limited and self._limit_is_near():
            return None
        if self._crawl.renderer and self._crawl.renderer.is_behind:
            return None
        if taken := self._take():
            task, host = taken
        elif self._checks and self._has_room_for_a_check():
            task, host = self._checks.popleft()
            return self._visits.start(task, host, requests.fetching(task, self._spider), booked=False)
        else:
            return None
        if not task.id:
            return self._visits.start(task, host, self._own.pop(id(task)))
        if task.href and not self._may_send(task.href, host) and "#" not in task.url:
            task = task._replace(href=None)  # the link as written is refused; send it without its session id
        return self._visits.start(task, host, requests.fetching(task, self._spider, self._templates.get(task.url)))

    def _take(self) -> tuple[Task, Host] | None:
        while (taken := self._hosts.take(self._judge)) and taken[0].roles & CHECK and not self._has_room_for_a_check():
            self._checks.append(taken)
        return taken

    def _judge(self, task: Task, host: Host) -> Decision:
        """Says before the middlewares and admission what they would, so that a refused task costs its host no turn."""
        crawl, rules = self._crawl, self._crawl.rules
        if not task.id:  # a plug-in's own request is refused at admission, so that its errback is called
            obeys = crawl.admission.obeys_robots(self._own[id(task)])
            return Signal.WAIT if judge(task.url, host, rules, obeys_robots=obeys) is Signal.WAIT else Signal.GO
        if (task.link_kind and crawl.backstop.must_wait(task)) or (task.attempts and self._must_go_alone(task)):
            return Signal.HOLD
        cause = rules.refuse(task.url, task.depth, task.roles) or crawl.guessing.refuse(task)
        if cause := cause or (crawl.backstop.refuse(task) if task.link_kind else None):
            return Verdict(State.SKIPPED, cause)
        if task.roles & SEED and crawl.options.sitemaps and not (host.knows_robots(task.url) or host.given_up):
            return Signal.WAIT  # robots.txt also names the sitemaps
        return judge_by_host(task.url, host, obeys_robots=crawl.options.robotstxt_obey)

    def _must_go_alone(self, task: Task) -> bool:
        """A session may expire before a batch of responses is verified. One request and its check may still fit."""
        is_repeated = task.attempts >= _TRIES_TOGETHER and self._crawl.options.session_may_end
        return is_repeated and any(visit.task.host == task.host for visit in self._crawl.visits.values())

    def _has_room_for_a_check(self) -> bool:
        return self._downloader.places_taken < self._crawl.options.concurrent_requests * _SHARE_FOR_CHECKS

    def _may_send(self, spelling: str, host: Host) -> bool:
        crawl = self._crawl
        return not isinstance(judge(spelling, host, crawl.rules, obeys_robots=crawl.options.robotstxt_obey), Verdict)

    def _limit_is_near(self) -> bool:
        if self._spent:
            return False
        self._spent = self._crawl.allowance.spent()
        if self._spent:
            self._give_back_pages()
        return not self._spent and self._crawl.allowance.is_near(len(self._visits))

    def _give_back_pages(self) -> None:
        for task in self._hosts.remove_tasks(lambda task: not task.roles & (LOADED | CHECK)):
            self._worker.settle(Outcome(task))

    def _give_back_signed_out(self) -> None:
        """Their URLs stay in the queue, for the same command with fresh cookies."""
        if hosts := self._crawl.signed_out:
            for task in self._hosts.remove_tasks(lambda task: task.host in hosts):
                self._worker.settle(Outcome(task))

    def has_pending_requests(self) -> bool:
        """The engine asks only when the seeds are in and nothing is in flight."""
        self._seeded = True
        self._visits.collect_finished(scrapy_internals.in_progress(self._engine))
        idle = self._is_idle()
        if idle and not self._over and (self._worker.batch or not self._said_idle):
            self._sync.hurry()
        return not (idle and self._over)

    def _is_idle(self) -> bool:
        return self._seeded and not (self._visits or self._checks or self._hosts.any_held())

    def _lease_request(self) -> LeaseRequest:
        self._visits.collect_finished(scrapy_internals.in_progress(self._engine))
        lease_request = self._hosts.lease_request()
        lease_request.idle = self._said_idle = self._is_idle()
        lease_request.assets_only, lease_request.closed = bool(self._spent), tuple(self._crawl.signed_out)
        return lease_request

    def _receive(self, lease: Lease) -> None:
        crawl = self._crawl
        if lease.lease_lost:
            self._hosts.remove_tasks(lambda task: True)
            while self._checks:
                self._hosts.release(self._checks.pop()[1])
            self._visits.disown()
            self._hosts.cancel_jobs()
            self._abort()
        crawl.seeds.learn(lease.moves, lease.sessions)
        crawl.backstop.acting |= lease.acting_kinds
        if lease.spent:
            crawl.allowance.learn(lease.spent)
        self._hosts.receive(lease)
        if self._spent:
            self._give_back_pages()
        self._said_idle &= not lease.tasks
        self._over = lease.finished or lease.exhausted
        crawl.wake()
