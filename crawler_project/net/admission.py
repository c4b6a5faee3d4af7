"""The one checkpoint: no request reaches the network but through `Admission.enter`."""

import asyncio
import time
from collections.abc import Callable, Container
from contextvars import ContextVar
from typing import TYPE_CHECKING

from scrapy import Request

from crawler_project.config.options import Options
from crawler_project.net.addresses import AddressGuard
from crawler_project.net.browser_requests import browser_request
from crawler_project.net.context import Purpose, RequestContext, context_of
from crawler_project.net.cookies import STRANGERS_JAR, load_jars
from crawler_project.net.credentials import Credentials
from crawler_project.net.errors import Refused
from crawler_project.net.host import Host, Verdict
from crawler_project.net.hosts import Hosts
from crawler_project.net.outages import Outages
from crawler_project.net.probes import Download, Prober
from crawler_project.net.request_policy import Signal, judge
from crawler_project.net.robots import RobotsReader
from crawler_project.policy.rules import Rules
from crawler_project.store.records import Outcome
from crawler_project.web import urls
from crawler_project.web.roles import CHECK

if TYPE_CHECKING:
    from crawler_project.net.recorder import Recorder

_OWN_REQUESTS = (Purpose.ROBOTS, Purpose.PROBE)
# The asyncio task of a robots.txt request or a probe. A request that a plug-in makes from within that task skips the
# robots check; otherwise the two would deadlock.
_probe: ContextVar[asyncio.Task[object] | None] = ContextVar("probe", default=None)


class Admission:
    """Applies exclusions, robots.txt, pace, the per-host limit, credentials and the address guard.

    The scheduler's requests have just been judged, and have waited for their host, so they pass at once. Any other
    request is judged here, waits here, and goes before the scheduler's next one.
    """

    def __init__(
        self, options: Options, rules: Rules, *, download: Download, wake: Callable[[], None],
        settle: Callable[[Outcome], None], abandon: Callable[[str, Verdict], None], answered: Container[str] = (),
        recorder: "Recorder | None" = None, keep_robots: Callable[[str, str], None],
    ) -> None:  # fmt: skip
        self.options, self.rules = options, rules
        self.credentials, self.addresses = Credentials(options), AddressGuard(options)
        self.recorder = recorder  # writes the WARC files
        self.jars = load_jars(options)
        self.storage = options.cookies_file.storage if options.cookies_file else {}  # rendered pages start with it
        self.prober = Prober(download, options)
        robots = RobotsReader(options, self.prober, rules.scope.scope, keep_robots)
        self.hosts = Hosts(options, settle, wake, robots.read, self.prober.open_session, answered)
        self.outages = Outages(options, self.hosts, self.prober, abandon)

    def present(self, request: Request) -> RequestContext:
        """Adds the credentials, before the middlewares run. A request with no context is a plug-in's."""
        context = context_of(request) or RequestContext(Purpose.PLUGIN, request)
        context.presented = time.monotonic()
        if context.purpose in _OWN_REQUESTS:
            _probe.set(asyncio.current_task())
        anonymous = context.purpose == Purpose.VISITOR or (self.options.check_links and self._serves_a_check(context))
        if anonymous:
            request.meta["cookiejar"] = STRANGERS_JAR
        if terms := browser_request(request):
            request.headers.update(terms.headers(self.credentials.headers_for(request.url), request))
        elif self.credentials.any:
            for name in self.credentials.private_names:
                request.headers.pop(name, None)  # a redirected request is a copy of the one before
            request.headers.update({} if anonymous else self.credentials.headers_for(request.url))
        return context

    def _serves_a_check(self, context: RequestContext) -> bool:
        """Whether this is a link check, or a request such as robots.txt to a site that is only checked."""
        if context.purpose not in _OWN_REQUESTS:
            return context.purpose == Purpose.CHECK
        name = urls.host_of(context.request.url)
        return not self.rules.scope.scope.has_host(name) and all(t.roles & CHECK for t in self.hosts.get(name).tasks)

    async def enter(self, context: RequestContext) -> Host:
        """After the middlewares. Waits until the request may go, or raises Refused. Give the host to `leave`."""
        url = context.request.url if context.booked else urls.plain(context.request.url)
        host = self.hosts.get(name := urls.host_of(url))
        host.entering += 1
        try:
            await self._admit(context, url, host)
            if self.addresses.needs_check(name):  # also under a proxy, which looks the name up again itself
                await self.addresses.check(await self.addresses.addresses(urls.hostname_of(name)))
            if not context.booked or host.transfers >= max(host.connections, 1):
                await self._take_turn(host)
        finally:
            host.entering -= 1
            self.hosts.line_up(host)
        host.transfers += 1
        context.booked, context.started = False, time.monotonic()
        return host

    def obeys_robots(self, request: Request) -> bool:
        return self.options.robotstxt_obey and not request.meta.get("dont_obey_robotstxt")

    async def _admit(self, context: RequestContext, url: str, host: Host) -> None:
        if context.is_judged or context.purpose in (Purpose.ROBOTS, Purpose.LOGIN):
            return
        obeys = self.obeys_robots(context.request) and not ((probe := _probe.get()) and not probe.done())
        while (decision := judge(url, host, self.rules, obeys_robots=obeys)) is Signal.WAIT:
            await asyncio.wait([host.job or self.hosts.read_robots_of(host, url)])
        if isinstance(decision, Verdict):
            raise Refused(decision.cause, decision.state)

    @staticmethod
    async def _take_turn(host: Host) -> None:
        host.waiting += 1
        try:
            async with host.queue:
                while True:
                    # A worker with no share of the host could otherwise wait for ever.
                    if host.transfers >= max(host.connections, 1):
                        host.freed.clear()
                        await host.freed.wait()
                    elif (pause := host.pace.not_before() - time.monotonic()) > 0:
                        await asyncio.sleep(pause)
                    else:
                        break
        finally:
            host.waiting -= 1
        host.pace.started(time.monotonic())

    def leave(self, context: RequestContext, host: Host) -> None:
        context.elapsed = time.monotonic() - context.started
        host.transfers -= 1
        host.pace.ended(time.monotonic())
        host.freed.set()
        self.hosts.line_up(host)
