"""Name look-ups, cached and concurrent, and the guard that keeps a crawl off private addresses."""

import asyncio
import ipaddress
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from crawler_project.config.options import Options
from crawler_project.net.errors import Refused
from crawler_project.store.recent import Recent
from crawler_project.web import urls
from crawler_project.web.reasons import Cause, Reason

_ANSWER_KEPT, _FAILURE_KEPT = 300.0, 0.5  # seconds
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


@lru_cache(maxsize=4096)
def is_private(address: str) -> bool:
    """Anything that is not on the public internet, also when an IPv6 address wraps it."""
    parsed = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(parsed, ipaddress.IPv6Address):
        if parsed in _NAT64 or int(parsed) >> 32 == 0:
            parsed = ipaddress.IPv4Address(int(parsed) & 0xFFFFFFFF)
        elif parsed.is_site_local:
            return True
        else:
            parsed = parsed.ipv4_mapped or parsed.sixtofour or parsed
    return not parsed.is_global or parsed.is_multicast


def _look_up(name: str) -> list[str]:
    if name.rstrip(".").endswith(".localhost"):  # as in a browser
        name = "localhost"
    try:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class AddressGuard:
    """Reads ALLOW_PRIVATE_ADDRESSES. The handler connects to the very addresses that were judged."""

    def __init__(self, options: Options) -> None:
        self._allowed = options.allow_private_addresses
        self._seed_hosts = {urls.host_of(seed) for seed in options.seed_names()}
        self._answers: Recent[tuple[float, asyncio.Future[list[str]]]] = Recent(10_000)
        self._threads = ThreadPoolExecutor(32, "dns")
        self._named = self._seed_hosts | ({urls.host_of(options.login_url)} if options.login_url else set())
        self.trusted_names = set(map(urls.hostname_of, self._named))  # proxies are added

    async def addresses(self, name: str) -> list[str]:
        """Empty if the name is not found."""
        now = time.monotonic()
        asked, answer = self._answers.get(name) or (0.0, None)
        if not answer or (answer.done() and now > asked + (_ANSWER_KEPT if answer.result() else _FAILURE_KEPT)):
            answer = asyncio.get_running_loop().run_in_executor(self._threads, _look_up, name)
            self._answers.put(name, (now, answer))
        return answer.result() if answer.done() else await asyncio.shield(answer)

    def needs_check(self, host: str) -> bool:
        return not self._allowed and host not in self._named

    async def check(self, addresses: list[str]) -> None:
        """Raises Refused."""
        private = next(filter(is_private, addresses), None)
        if private and self._allowed is None:
            self._allowed = await self._a_seed_is_private()
        if private and not self._allowed:
            raise Refused(Cause(Reason.PRIVATE, private))

    async def _a_seed_is_private(self) -> bool:
        answers = await asyncio.gather(*(self.addresses(urls.hostname_of(host)) for host in self._seed_hosts))
        return any(addresses and all(map(is_private, addresses)) for addresses in answers)
