"""The visits under way. Every one that starts is settled, whatever fails on the way."""

import logging
from collections import deque
from collections.abc import Container
from dataclasses import replace

from scrapy import Request

from crawler_project.crawling.crawl import Crawl
from crawler_project.crawling.requests import purpose_of
from crawler_project.crawling.visit import Visit
from crawler_project.net.context import KEY, Purpose, RequestContext
from crawler_project.net.host import Host
from crawler_project.store.records import Outcome, State, Task
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import CHECK

logger = logging.getLogger(__name__)

_MAX_RESENT = 20  # times that middlewares may replace one request
_ERRORS_SHOWN = 10
_FIRST_SILENCE = 15.0  # seconds that a host may keep silent before its first useful answer


class Visits:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._open: set[Visit] = set()
        self._downloaded: list[Visit] = []
        self._errors = 0
        self.again: deque[Visit] = deque()  # to be sent once more, on the connection that they hold

    def __len__(self) -> int:
        return len(self._open)

    def start(self, task: Task, host: Host, request: Request, *, booked: bool = True) -> Request:
        """`host` has a connection reserved for the task. `booked` means that the host's delay is already served."""
        if task.id and self._crawl.rules.only_checks(task.url, task.roles):
            task = task._replace(roles=task.roles | CHECK)
            visit = self._crawl.visits[task.url] = Visit(Purpose.CHECK, request, task=task, host=host)
        elif task.id:
            task = task._replace(roles=task.roles & ~CHECK) if task.roles & CHECK else task  # the scope has moved
            visit = self._crawl.visits[task.url] = Visit(
                purpose_of(task.roles), request, bodies=self._crawl.bodies, archived=task.archived, task=task, host=host
            )
        else:
            visit = Visit(Purpose.PLUGIN, request, task=task, host=host, recorded=False)
        visit.booked = booked and request.url not in self._crawl.admission.hosts.answered
        visit.judged = task.url if task.id and visit.booked else None
        if not (host.last_good or self._crawl.options.is_set("DOWNLOAD_TIMEOUT")):
            visit.silence = _FIRST_SILENCE
        self._open.add(visit)
        self._crawl.backstop.started(task)
        return request

    def downloaded(self, visit: RequestContext, successor: Request | None) -> None:
        """The downloader is done with a request, or a middleware has replaced it."""
        if not isinstance(visit, Visit):
            return
        if successor and visit.recorded and visit.resent < _MAX_RESENT:
            visit.successor, successor.meta[KEY] = successor, visit
        else:
            self._crawl.admission.hosts.release(visit.host)
            if successor and visit.recorded:
                visit.conclude(State.FAILED, Cause(Reason.ERROR, "a middleware replaces the request without end"))
        self._downloaded.append(visit)

    def resend(self) -> Request:
        visit = self.again.popleft()
        assert visit.successor
        meta = visit.successor.meta | {KEY: visit, "dont_redirect": True}
        visit.booked &= visit.successor.url == visit.request.url  # else it waits for a turn of its own
        visit.judged = None
        visit.request = visit.successor.replace(meta=meta, callback=None, errback=visit.request.errback)
        visit.successor, visit.outcome, visit.resent = None, None, visit.resent + 1
        visit.forget_reply()
        return visit.request

    def collect_finished(self, in_progress: Container[Request]) -> None:
        """Settles the visits that Scrapy has finished with."""
        if finished := [visit for visit in self._downloaded if visit.request not in in_progress]:
            self._downloaded = [visit for visit in self._downloaded if visit.request in in_progress]
        for visit in finished:
            if visit.successor:
                self.again.append(visit)
            else:
                self._settle(visit)

    def _settle(self, visit: Visit) -> None:
        crawl = self._crawl
        self._open.remove(visit)
        crawl.backstop.ended(visit.task)
        if visit.host.is_held:
            visit.host.is_held = False
            crawl.admission.hosts.line_up(visit.host)
            crawl.wake()
        # Break the cycle between request and visit, which would keep the body until the next garbage collection.
        visit.request.meta.pop(KEY, None)
        if visit.unsaved or not visit.outcome:  # its item or its response was dropped
            visit.skip(Cause(Reason.PLUGIN))
        visit.forget_reply()
        if not (visit.recorded and (outcome := visit.outcome)):
            return
        del crawl.visits[visit.task.url]
        if outcome.state:
            for candidate in visit.candidates.values():
                crawl.add_candidate(replace(candidate, cause=Cause(Reason.UNFOLLOWED)))
            crawl.allowance.count(outcome)
            crawl.guessing.note(outcome)
            self._log(outcome)
        crawl.worker.settle(outcome)

    def _log(self, outcome: Outcome) -> None:
        if outcome.cause and outcome.cause.reason == Reason.ERROR and self._errors < _ERRORS_SHOWN:
            self._errors += 1
            logger.warning("%s failed: %s. LOG_LEVEL=DEBUG shows where.", outcome.task.url, outcome.cause.detail)
        else:
            logger.debug("%s %s %s", outcome.state, outcome.task.url, outcome.cause or "")

    def disown(self) -> None:
        """The lease is lost: other workers may have these tasks."""
        for visit in self._open:
            visit.recorded = False
        self._crawl.visits.clear()
        self._crawl.worker.batch.outcomes.clear()
