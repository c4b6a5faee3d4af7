"""The visits under way. Every one that starts is settled, whatever fails on the way."""

import logging
from collections import deque
from collections.abc import Container
from dataclasses import replace

from scrapy import Request

from crawler_project.run.crawl import Crawl
from crawler_project.run.host import Host
from crawler_project.run.visit import Visit
from crawler_project.store.records import Outcome, State, Task
from crawler_project.web.reasons import Reason, Refusal

logger = logging.getLogger(__name__)

_MAX_RESENT = 20  # times that middlewares may replace one request
_ERRORS_SHOWN = 10


class Visits:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._open: set[Visit] = set()
        self._downloaded: list[Visit] = []
        self._errors = 0
        self.again: deque[Visit] = deque()  # to be sent once more, on the connection that they hold
        self.pages = 0  # read by this process

    def __len__(self) -> int:
        return len(self._open)

    def start(self, task: Task, host: Host, request: Request) -> Request:
        visit = request.meta["visit"] = Visit(task, host, request, Outcome(task), recorded=bool(task.id))
        self._open.add(visit)
        if task.id:
            self._crawl.visits[task.url] = visit
        return request

    def downloaded(self, visit: Visit, successor: Request | None) -> None:
        """The downloader is done with the visit's request, or a middleware has replaced it."""
        if successor and visit.recorded and visit.resent < _MAX_RESENT:
            visit.successor = successor
        else:
            self._crawl.hosts.release(visit.host)
            if successor and visit.recorded:
                visit.conclude(State.FAILED, Refusal(Reason.ERROR, "a middleware replaces the request without end"))
        self._downloaded.append(visit)

    def resend(self) -> Request:
        visit = self.again.popleft()
        assert visit.successor
        meta = visit.successor.meta | {"visit": visit, "dont_redirect": True}
        visit.request = visit.successor.replace(meta=meta, callback=None, errback=visit.request.errback)
        visit.successor, visit.decided, visit.resent = None, False, visit.resent + 1
        return visit.request

    def reap(self, in_progress: Container[Request]) -> None:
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
        # The two point at each other, which would keep the body until the next collection.
        visit.request.meta.pop("visit", None)
        item_lost = visit.response is not None and visit.outcome.state == State.READ
        visit.response = visit.saved_body = None
        if not visit.recorded:
            return
        del crawl.visits[visit.task.url]
        if item_lost or not visit.decided:
            visit.skip(Refusal(Reason.PLUGIN))
        if visit.outcome.state:
            for offer in visit.offered.values():
                crawl.offer(replace(offer, refusal=Refusal(Reason.UNFOLLOWED)))
            self.pages += visit.is_page
            self._log(visit.outcome)
        crawl.settle(visit.outcome)

    def _log(self, outcome: Outcome) -> None:
        if outcome.refusal and outcome.refusal.reason == Reason.ERROR and self._errors < _ERRORS_SHOWN:
            self._errors += 1
            logger.warning("%s failed: %s. LOG_LEVEL=DEBUG shows where.", outcome.task.url, outcome.refusal.detail)
        else:
            logger.debug("%s %s %s", outcome.state, outcome.task.url, outcome.refusal or "")

    def disown(self) -> None:
        """The lease is lost: other workers may have these tasks."""
        for visit in self._open:
            visit.recorded = False
        self._crawl.visits.clear()
        self._crawl.batch.outcomes.clear()
