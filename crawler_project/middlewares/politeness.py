"""Backs off from a host that struggles, and sends failed URLs back to the frontier for later."""

import time

from scrapy import Request
from scrapy.http import Response

from crawler_project.net.errors import Settled
from crawler_project.run import faults
from crawler_project.run.component import Component
from crawler_project.run.visit import Visit, visit_of
from crawler_project.store.records import State
from crawler_project.web.reasons import Reason, Refusal

_SLOW_FAILURE = 10.0  # seconds; a URL that takes this long to fail waits for the next run
_LONGEST_BACK_OFF = 60.0


class PolitenessMiddleware(Component):
    """Reads RETRY_TIMES, RETRY_HTTP_CODES and MAX_HOST_WAIT. It stands in for Scrapy's RetryMiddleware."""

    def process_request(self, request: Request) -> None:
        if visit := visit_of(request):
            visit.started = time.monotonic()

    async def process_response(self, request: Request, response: Response) -> Response:
        visit = visit_of(request)
        if not visit:
            return response
        host, status = visit.host, response.status
        visit.outcome.status, visit.outcome.elapsed = status, time.monotonic() - visit.started
        if not self.crawl.errands.is_failing(status):
            host.pace.answered(request.meta.get("download_latency", 0.0), status)
            if host.failing:
                host.failing.clear()
            if status < 400:
                host.last_good = visit.task.url
            return response
        wait = faults.wait_asked(response)
        refusal = faults.status_refusal(status)
        if wait > self.crawl.options.max_host_wait:
            self.crawl.outages.give_up(host, Refusal(Reason.LONG_WAIT, f"Retry-After: {wait:.0f} s"))
        else:
            self._back_off(visit, status, wait)
        if not visit.recorded:
            return response
        await self._retry_or_fail(visit, refusal, wait)
        raise Settled

    @staticmethod
    def _back_off(visit: Visit, status: int, wait: float) -> None:
        pace = visit.host.pace
        pace.pause(time.monotonic() + (wait or (1.0 if status == 429 else 0.0)))
        # A URL that is broken fails at every try; only its first says something about the host.
        if status == 429 or (status == 503 and not visit.task.attempts):
            pace.slow_down()

    async def process_exception(self, request: Request, exception: Exception) -> None:
        visit, verdict = visit_of(request), faults.verdict_on(exception)
        if visit and visit.recorded and faults.may_pass(verdict):
            visit.outcome.elapsed = time.monotonic() - visit.started
            await self._retry_or_fail(visit, verdict.refusal, 0.0)

    async def _retry_or_fail(self, visit: Visit, refusal: Refusal, wait: float) -> None:
        options, host, attempts = self.crawl.options, visit.host, visit.task.attempts
        retries = options.retry_times if options.retry_enabled else 0
        last_try = attempts >= retries or (visit.outcome.elapsed or 0) >= _SLOW_FAILURE
        if time.monotonic() < host.given_up_until:
            visit.conclude(State.FAILED, refusal)
        elif await self.crawl.outages.is_down(host, visit.task.url, last_try=last_try):
            visit.put_back()
        elif last_try:
            visit.conclude(State.FAILED, refusal)
        else:
            visit.put_back(max(wait, min(2.0**attempts, _LONGEST_BACK_OFF)), attempts + 1)
