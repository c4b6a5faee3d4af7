"""Fetches robots.txt as RFC 9309 asks: absent allows all, and unreachable allows nothing."""

import asyncio
import logging
import math
import time
from collections.abc import Callable

from scrapy.http import Response

from crawler_project import waits
from crawler_project.config.options import Options
from crawler_project.net.context import Purpose
from crawler_project.net.faults import is_bot_check, may_pass, status_cause
from crawler_project.net.host import Access, Host, Verdict
from crawler_project.net.probes import Prober
from crawler_project.store.records import State
from crawler_project.web import urls
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.robots import Robots
from crawler_project.web.scope import Scope

logger = logging.getLogger(__name__)

_MAX_REDIRECTS = 5
_LASTING = (Reason.LONG_WAIT, Reason.BOT_CHECK)  # faults that a retry does not mend
_KEPT, _FAILURE_KEPT = 24 * 3600.0, 600.0  # seconds


class RobotsReader:
    def __init__(self, options: Options, prober: Prober, scope: Scope, keep: Callable[[str, str], None]) -> None:
        """`keep` gets each origin of the scope with its rules, so that `why` can apply them later."""
        self._options, self._prober, self._scope, self._keep = options, prober, scope, keep
        self._token = options.agent

    async def read(self, host: Host, url: str) -> None:
        """Notes in `host` what the origin of `url` allows."""
        result = await self._with_retries(host, urls.origin_of(url) + "/robots.txt")
        now, old = time.monotonic(), host.access.get(url[:5])
        if isinstance(result, Robots):
            access = Access(result, now + _KEPT, self._keep_pace(host, result.delay))
            if self._scope.has_host(host.name):
                self._keep(urls.origin_of(url), "\n".join(result.rules))
        elif old and not old.verdict:
            access = old._replace(expires=now + _FAILURE_KEPT)
        else:
            access = Access(Robots(), now + _FAILURE_KEPT, result)
        host.access[url[:5]] = access

    def _keep_pace(self, host: Host, delay: float) -> Verdict | None:
        if not (delay and self._options.robotstxt_obey):
            return None
        if delay > self._options.max_host_wait:
            return Verdict(State.FAILED, Cause(Reason.LONG_WAIT, f"Crawl-delay: {delay:g}"))
        if delay > max(1.0, host.pace.delay):
            logger.info("%s asks for %g s between requests (Crawl-delay).", host.name, delay)
        host.pace.obey(delay)
        host.pace.ended(time.monotonic())
        return None

    async def _with_retries(self, host: Host, url: str) -> Robots | Verdict:
        retries, patience = self._persistence(host, url)
        deadline, attempt = time.monotonic() + patience, 0
        while True:
            timeout = min(deadline - time.monotonic(), self._options.download_timeout or waits.ROBOTS)
            result = await self._follow(host, url, timeout)
            if isinstance(result, Robots) or result.state != State.FAILED or result.cause.reason in _LASTING:
                return result
            wait = max(2.0 ** min(attempt, 3), host.pace.not_before() - time.monotonic())
            if attempt >= retries or time.monotonic() + wait + 1 > deadline:
                return result
            await asyncio.sleep(wait)
            attempt += 1

    def _persistence(self, host: Host, url: str) -> tuple[float, float]:
        """How many retries, within how many seconds."""
        options = self._options
        if not options.robotstxt_obey:
            return 0, waits.ROBOTS
        if url[:5] not in host.access and urls.origin_of(host.last_good or "") == urls.origin_of(url):
            return math.inf, max(options.outage_wait, waits.ROBOTS)  # it has gone away in the middle of the run
        # Another site's dead image host is not worth waiting for.
        return options.retries if self._scope.has_host(host.name) else min(options.retries, 1), waits.ROBOTS

    async def _follow(self, host: Host, url: str, timeout: float) -> Robots | Verdict:
        size = self._options.max_robots_size
        for hop in range(_MAX_REDIRECTS + 1):
            result = await self._prober.fetch(host, url, size, timeout, Purpose.ROBOTS)
            if isinstance(result, Verdict):
                return self._unanswered(result, hop)
            if result.status >= 500 and is_bot_check(result):
                return Verdict(State.FAILED, Cause(Reason.BOT_CHECK, "for robots.txt"))
            if result.status >= 500:
                return self._unanswered(Verdict(State.FAILED, status_cause(result.status)), hop)
            if result.status < 300:
                return Robots(result.body, self._token, size)
            if not (url := _next_hop(result)):
                break
        return Robots()

    @staticmethod
    def _unanswered(verdict: Verdict, hop: int) -> Robots | Verdict:
        reason = verdict.cause.reason
        if not hop and (may_pass(verdict) or reason in (Reason.PRIVATE, Reason.CERTIFICATE, Reason.LONG_WAIT)):
            return verdict  # a fault of the host itself, so all its URLs would fail alike
        if reason in (Reason.PLUGIN, Reason.ERROR, Reason.PRIVATE, Reason.INVALID):
            return Robots()
        return Verdict(State.FAILED, Cause(Reason.ROBOTS_DOWN, verdict.cause.detail))


def _next_hop(response: Response) -> str:
    location = response.headers.get("Location") if response.status < 400 else None
    url = urls.resolve(urls.from_header(location), response.url) if location else None
    return urls.without_userinfo(url) if url and url.startswith(urls.WEB) else ""
