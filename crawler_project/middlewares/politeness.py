"""Backs off from a host that struggles, and sends failed URLs back to the frontier for later."""

import time

from scrapy import Request
from scrapy.http import Response

from crawler_project.crawling.crawl import Component
from crawler_project.crawling.visit import Visit, visit_of
from crawler_project.net import faults
from crawler_project.net.context import Purpose, context_of
from crawler_project.net.errors import Refused, Settled
from crawler_project.net.host import USUAL_SITEMAP, Host
from crawler_project.net.pace import is_static
from crawler_project.store.records import State
from crawler_project.web import urls
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import SITEMAP

_SLOW_FAILURE = 10.0  # seconds; a URL that takes this long to fail waits for the next run
_LONGEST_BACK_OFF, _BEFORE_GOING_ON = 60.0, 0.2  # seconds: before a retry, and before resuming a partial download
_OUTAGES_FORGIVEN = 3  # extra attempts; after more outages, assume that the URL itself causes them
# Longest delay in seconds, by status. A 503 is often one URL's fault, and a host that is down is paused anyway.
_SLOWEST = {429: 3.0, 503: 0.25}


class PolitenessMiddleware(Component):
    """Reads RETRY_TIMES, RETRY_HTTP_CODES and MAX_HOST_WAIT. It stands in for Scrapy's RetryMiddleware."""

    async def process_response(self, request: Request, response: Response) -> Response:
        visit = visit_of(request)
        if not visit:
            if (context := context_of(request)) and context.purpose in (Purpose.BROWSER, Purpose.PLUGIN):
                self._heed(request, response)
            return response
        host, status = visit.host, response.status
        if not faults.is_passing(response, self.crawl.options.retry_http_codes):
            host.pace.answered(request.meta.get("download_latency", 0.0), status, static=is_static(visit.task))
            host.answered_at = time.monotonic()
            if host.failures:
                host.failures = 0
                host.failing.clear()
            if status < 400:
                host.last_good = visit.task.url
            elif status in _SLOWEST:  # it is not retried, as when it is a bot check, but may still ask for a pause
                host.pace.pause(time.monotonic() + self._wait_granted(response))
            return response
        wait = faults.wait_asked(response)
        cause = faults.status_cause(status)
        if wait > self.crawl.options.max_host_wait:
            self.crawl.admission.outages.give_up(host, faults.too_long(wait))
        else:
            self._back_off(host, status, wait)
        if not visit.recorded:
            return response
        await self._retry_or_fail(visit, cause, wait)
        raise Settled

    def _heed(self, request: Request, response: Response) -> None:
        """Adjusts the host's pace after a response to the browser or to a plug-in."""
        host, options = self.crawl.admission.hosts.get(urls.host_of(urls.plain(request.url))), self.crawl.options
        if faults.is_passing(response, options.retry_http_codes):
            self._back_off(host, response.status, self._wait_granted(response))
        else:
            host.pace.answered(request.meta.get("download_latency", 0.0), response.status)

    def _wait_granted(self, response: Response) -> float:
        return min(faults.wait_asked(response), self.crawl.options.max_host_wait)

    @staticmethod
    def _back_off(host: Host, status: int, wait: float) -> None:
        pace = host.pace
        pace.pause(time.monotonic() + (wait or (1.0 if status == 429 else 0.0)))
        pace.note_strain()
        if status in _SLOWEST:
            pace.slow_down(_SLOWEST[status])

    async def process_exception(self, request: Request, exception: Exception) -> None:
        visit, verdict = visit_of(request), faults.verdict_on(exception)
        if visit and visit.recorded and visit.can_go_on:
            visit.host.pace.note_strain()
            visit.put_back(_BEFORE_GOING_ON)  # an attempt that got more of the file does not count as a retry
        elif visit and visit.recorded and faults.may_pass(verdict) and not isinstance(exception, Refused):
            await self._retry_or_fail(visit, verdict.cause, 0.0)

    async def _retry_or_fail(self, visit: Visit, cause: Cause, wait: float) -> None:
        options, outages, host, task = self.crawl.options, self.crawl.admission.outages, visit.host, visit.task
        guessed = task.roles == SITEMAP and host.sitemaps(task.url) == [task.url[-len(USUAL_SITEMAP) :]]
        retries = min(options.retries, 1) if guessed else options.retries
        last_try = task.attempts >= retries or (visit.elapsed or 0) >= _SLOW_FAILURE
        outages.note_failure(host, visit.started or time.monotonic(), cause)
        given_up = time.monotonic() < host.given_up_until
        silence = 0.0 if "download_latency" in visit.request.meta else visit.elapsed or 0.0  # no header has come
        down = not given_up and await outages.is_down(host, task.url, last_try=last_try, silence=silence)
        if down and task.attempts < retries + _OUTAGES_FORGIVEN:
            visit.put_back(attempts=task.attempts + 1)
        elif not (given_up or last_try):
            visit.put_back(max(wait, min(2.0**task.attempts, _LONGEST_BACK_OFF)), task.attempts + 1)
        elif guessed:
            visit.skip(Cause(Reason.NO_SITEMAP, cause.detail))
        else:
            visit.conclude(State.FAILED, cause)
