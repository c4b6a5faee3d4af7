"""The one door: no request reaches the network but through `Door.enter`."""

import asyncio
import time
from collections.abc import Callable, Container
from contextvars import ContextVar

from scrapy import Request

from crawler_project.config.options import Options
from crawler_project.net.addresses import AddressGuard
from crawler_project.net.cookies import load_jars
from crawler_project.net.credentials import Credentials
from crawler_project.net.errors import Refused
from crawler_project.net.host import Host, Verdict
from crawler_project.net.hosts import Hosts
from crawler_project.net.outages import Outages
from crawler_project.net.probes import Download, Prober
from crawler_project.net.robots import RobotsReader
from crawler_project.net.ticket import Purpose, Ticket, ticket_of
from crawler_project.store.records import Outcome
from crawler_project.web import urls
from crawler_project.web.reasons import Refusal
from crawler_project.web.rules import Rules

_FOR_THE_DOOR = (Purpose.ROBOTS, Purpose.PROBE)
# The task of such a request. What a middleware fetches from within it cannot wait for robots.txt, which waits for that.
_probe: ContextVar[asyncio.Task[object] | None] = ContextVar("probe", default=None)


class Door:
    """Applies exclusions, robots.txt, pace, the per-host limit, credentials and the address guard.

    The scheduler hands out only tasks that `hosts` has already judged and given a turn, so those pass
    without waiting. Any other request waits here, ahead of them.
    """

    def __init__(
        self, options: Options, rules: Rules, *, download: Download, wake: Callable[[], None],
        settle: Callable[[Outcome], None], abandon: Callable[[str, Verdict], None], answered: Container[str] = (),
    ) -> None:  # fmt: skip
        self.options, self._rules = options, rules
        self.credentials, self.addresses = Credentials(options), AddressGuard(options)
        self.jars = load_jars(options)
        self.prober = Prober(download, options)
        robots = RobotsReader(options, self.prober, rules.scope.scope)
        self.hosts = Hosts(options, settle, wake, robots.read, self.prober.open_session, answered)
        self.outages = Outages(options, self.hosts, self.prober, abandon)

    def present(self, request: Request) -> Ticket:
        """Before the middlewares, so that they see the credentials. A request with no ticket is a plug-in's."""
        ticket = ticket_of(request) or Ticket(Purpose.PLUGIN, request)
        if ticket.purpose in _FOR_THE_DOOR:
            _probe.set(asyncio.current_task())
        if self.credentials.any:
            for name in self.credentials.private_names:
                request.headers.pop(name, None)  # a redirected request is a copy of the one before
            request.headers.update(self.credentials.headers_for(request.url))
        return ticket

    async def enter(self, ticket: Ticket) -> Host:
        """After the middlewares. Waits until the request may go, or raises Refused. Give the host to `leave`."""
        url = ticket.request.url if ticket.booked else urls.plain(ticket.request.url)
        name = urls.host_of(url)
        if not ticket.booked and ticket.purpose != Purpose.ROBOTS and (refusal := self._excluded(url)):
            raise Refused(refusal)
        host = self.hosts.get(name)
        host.entering += 1
        try:
            if self.addresses.needs_check(name):  # also under a proxy, which looks the name up again itself
                await self.addresses.check(await self.addresses.addresses(urls.hostname_of(name)))
            if not ticket.booked and not ((probe := _probe.get()) and not probe.done()):
                await self._ask_robots(host, url, ticket)
            if not ticket.booked or host.transfers >= max(host.connections, 1):
                await self._take_turn(host)
        finally:
            host.entering -= 1
            self.hosts.line_up(host)
        host.transfers += 1
        ticket.booked, ticket.started = False, time.monotonic()
        return host

    def _excluded(self, url: str) -> Refusal | None:
        return self._rules.form.refuse(url, 0, 0) or self._rules.exclude.refuse(url, 0, 0)

    async def _ask_robots(self, host: Host, url: str, ticket: Ticket) -> None:
        obey = self.options.robotstxt_obey and not ticket.request.meta.get("dont_obey_robotstxt")
        while obey and (host.errand or not host.knows_robots(url)):
            await asyncio.wait([host.errand or self.hosts.read_robots_of(host, url)])
        if verdict := self.hosts.objection(host, url, robots=obey):
            raise Refused(verdict.refusal, verdict.state)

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
                    elif (pause := host.pace.not_before - time.monotonic()) > 0:
                        await asyncio.sleep(pause)
                    else:
                        break
        finally:
            host.waiting -= 1
        host.pace.started(time.monotonic())

    def leave(self, ticket: Ticket, host: Host) -> None:
        ticket.elapsed = time.monotonic() - ticket.started
        host.transfers -= 1
        host.pace.ended(time.monotonic())
        host.freed.set()
        self.hosts.line_up(host)
