"""Tells a host that is down from a URL that is broken, and waits for the host."""

import asyncio
import logging
import time
from collections.abc import Callable

from crawler_project import waits
from crawler_project.config.options import Options
from crawler_project.net.host import Host, Verdict
from crawler_project.net.hosts import Hosts
from crawler_project.net.probes import Prober
from crawler_project.store.records import State
from crawler_project.web import urls
from crawler_project.web.reasons import Cause, Reason

logger = logging.getLogger(__name__)

_SUSPICIOUS = 3  # different URLs that fail with no good answer between
_TRUSTED_FOR = 2.0  # seconds after a good probe
_USELESS_FOR = 12.0  # seconds of nothing but failures, after which a host that never answered usefully is given up
_LONGEST_PAUSE = 8.0  # seconds between probes
_PROBE_TIMEOUT, _LAST_PROBE = 10.0, 2.0  # seconds; the last probe is short, so a wait ends soon after OUTAGE_WAIT
_GIVEN_UP_FOR = 600.0  # seconds


class Outages:
    """Reads OUTAGE_WAIT. `abandon` is told of a host whose whole queue has failed."""

    def __init__(self, options: Options, hosts: Hosts, prober: Prober, abandon: Callable[[str, Verdict], None]) -> None:
        self._options, self._hosts, self._prober, self._abandon = options, hosts, prober, abandon

    def note_failure(self, host: Host, started: float, cause: Cause) -> None:
        """Counts a failure. Gives up a host that keeps failing and has served nothing but, at most, robots.txt."""
        host.failing_since = host.failing_since if host.failures else started
        host.failures += 1
        host.pace.note_strain()
        hopeless = host.failures >= _SUSPICIOUS and time.monotonic() > host.failing_since + _USELESS_FOR
        if hopeless and not host.last_good:
            self.give_up(host, cause)

    async def is_down(self, host: Host, url: str, *, last_try: bool, silence: float = 0.0) -> bool:
        """Called when `url` has failed. If the host is down, the URL is tried again once it is back.

        `silence` is the seconds for which that request has waited in vain.
        """
        if len(host.failing) < _SUSPICIOUS:
            host.failing.add(url)
        if not host.probe:
            suspicious = last_try or len(host.failing) >= _SUSPICIOUS
            if host.job or not suspicious or time.monotonic() < host.healthy_at + _TRUSTED_FOR:
                return False
            # Probe with a known good page once several URLs fail, since a proxy may serve robots.txt for a dead site.
            # For a single failure, use robots.txt and spare the host a second request for that page.
            target = host.last_good if len(host.failing) > 1 else None
            host.probe = asyncio.get_running_loop().create_future()
            target, deadline = target or urls.origin_of(url) + "/robots.txt", self._deadline(host, silence)
            self._hosts.run_job(host, self._watch(host, target, deadline, host.probe))
        return await asyncio.shield(host.probe)

    def _deadline(self, host: Host, silence: float) -> float:
        """An outage began when the host fell silent, not when the first request timed out."""
        now, wait = time.monotonic(), self._options.outage_wait
        soonest = now + min(waits.UNKNOWN_HOST, wait)
        began = max(now - silence, host.answered_at, host.healthy_at)
        return max(soonest, began + wait) if host.last_good else soonest

    async def _watch(self, host: Host, url: str, deadline: float, first_answer: asyncio.Future[bool]) -> None:
        try:
            fault = await self._probe(host, url)
            first_answer.set_result(fault is not None)
            if fault:
                await self._wait_out(host, url, fault, deadline)
            else:
                host.healthy_at = time.monotonic()
            host.failing.clear()
        finally:
            host.probe = None
            first_answer.cancel()

    async def _wait_out(self, host: Host, url: str, fault: Cause, deadline: float) -> None:
        if host.last_good:
            wait = self._options.outage_wait
            logger.warning("%s is down: %s. Waiting up to %g s for it.", host.name, fault.detail or fault, wait)
        pause = 0.5
        while (left := deadline - time.monotonic()) > 0 and fault.reason != Reason.LONG_WAIT:
            if host.pace.not_before() > deadline + host.pace.delay:
                break
            pause = min(pause * 2, _LONGEST_PAUSE)
            await asyncio.sleep(min(pause, left))
            patience = max(deadline - time.monotonic(), _LAST_PROBE) if host.last_good else _PROBE_TIMEOUT
            if not (again := await self._probe(host, url, patience)):
                logger.info("%s is back.", host.name)
                host.answered_at = time.monotonic()
                return
            fault = again
        self.give_up(host, Cause(Reason.HOST_DOWN, fault.detail) if host.last_good else fault)

    async def _probe(self, host: Host, url: str, patience: float = _PROBE_TIMEOUT) -> Cause | None:
        timeout = min(patience, _PROBE_TIMEOUT, self._options.download_timeout or _PROBE_TIMEOUT)
        result = await self._prober.fetch(host, url, 1 << 16, timeout)
        if isinstance(result, Verdict) and result.state == State.FAILED and result.cause.reason != Reason.ERROR:
            return result.cause
        return None

    def give_up(self, host: Host, cause: Cause) -> None:
        if host.last_good and time.monotonic() > host.given_up_until:
            logger.warning("Gave up on %s: %s. The next run tries it again.", host.name, cause)
        host.given_up, host.given_up_until = Verdict(State.FAILED, cause), time.monotonic() + _GIVEN_UP_FOR
        self._abandon(host.name, host.given_up)
