"""CHECK_LINKS: learns from its status whether a link that leaves the scope works."""

import time

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured, StopDownload
from scrapy.http import Response

from crawler_project.crawling.crawl import Component
from crawler_project.crawling.visit import Visit, visit_of
from crawler_project.net import faults
from crawler_project.net.context import Purpose
from crawler_project.net.errors import Refused, Settled
from crawler_project.store.records import State
from crawler_project.web.reasons import Cause, Reason

# These statuses refuse the client, and do not show whether the page exists. 999 is LinkedIn's.
_REFUSALS = (401, 402, 403, 405, 406, 407, 418, 429, 451, 999)
_LONGEST_WAIT = 10.0  # seconds, for a second try or for a host that asks for a pause


def _check_of(request: Request) -> Visit | None:
    visit = visit_of(request)
    return visit if visit and visit.purpose == Purpose.CHECK else None


def _is_refusal(response: Response) -> bool:
    return response.status in _REFUSALS or faults.is_bot_check(response)


class CheckMiddleware(Component):
    """A check is a GET that ends at the headers, since many servers answer HEAD wrongly.

    The crawl's own hosts get the usual retries. Another site gets one retry, and its outages are not waited out.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.crawl.options.check_links:
            raise NotConfigured
        self._have_answered: set[str] = set()
        crawler.signals.connect(self.headers_received, signals.headers_received)

    def headers_received(self, request: Request, body_length: int) -> None:
        if body_length and _check_of(request):
            raise StopDownload(fail=False)

    def process_response(self, request: Request, response: Response) -> Response:
        if not (visit := _check_of(request)):
            return response
        self._have_answered.add(visit.host.name)
        visit.host.failures = 0
        if faults.is_passing(response, self.crawl.options.retry_http_codes):
            if self._is_ours(visit):
                return response
            self._try_later(visit, response)
        elif _is_refusal(response):
            visit.skip(Cause(Reason.UNVERIFIED, faults.status_cause(response.status).detail))
        elif response.status < 300:
            visit.host.pace.answered(request.meta.get("download_latency", 0.0), response.status)
            visit.conclude(State.CHECKED)
        else:
            return response  # a redirect or an error is read like any other
        raise Settled

    def process_exception(self, request: Request, exception: Exception) -> None:
        visit, verdict = _check_of(request), faults.verdict_on(exception)
        if not visit or self._is_ours(visit) or isinstance(exception, Refused) or not faults.may_pass(verdict):
            return
        # If the host is given up, its other links are broken only if it has never answered.
        has_answered = visit.host.name in self._have_answered
        for_the_rest = Cause(Reason.HOST_DOWN, verdict.cause.detail) if has_answered else verdict.cause
        self.crawl.admission.outages.note_failure(visit.host, visit.started or time.monotonic(), for_the_rest)
        if not self._retry(visit, 0.0):
            visit.conclude(State.FAILED, verdict.cause)
        raise Settled

    def _is_ours(self, visit: Visit) -> bool:
        return self.crawl.rules.scope.scope.has_host(visit.host.name)

    def _try_later(self, visit: Visit, response: Response) -> None:
        wait, cause = faults.wait_asked(response), faults.status_cause(response.status)
        is_limited = bool(wait) or response.status == 429
        visit.host.pace.note_strain()
        if is_limited and wait <= _LONGEST_WAIT:
            visit.host.pace.pause(time.monotonic() + (wait or 1.0))
        if self._retry(visit, wait):
            return
        if is_limited or _is_refusal(response):
            visit.skip(Cause(Reason.UNVERIFIED, cause.detail))
        else:
            visit.conclude(State.FAILED, cause)
        if is_limited and (visit.task.attempts or wait > _LONGEST_WAIT):
            self.crawl.admission.outages.give_up(visit.host, Cause(Reason.LONG_WAIT, cause.detail))

    def _retry(self, visit: Visit, wait: float) -> bool:
        if visit.task.attempts or not self.crawl.options.retries or max(wait, visit.elapsed or 0) > _LONGEST_WAIT:
            return False
        visit.put_back(max(wait, 1.0), 1)
        return True
