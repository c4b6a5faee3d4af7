"""aiohttp's name look-ups, made by the address guard, so that it connects to the very addresses that were judged."""

import socket

from aiohttp.abc import AbstractResolver, ResolveResult
from scrapy import exceptions

from crawler_project.net.addresses import AddressGuard


class Resolver(AbstractResolver):
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        addresses = await self._guard.addresses(host)
        if not addresses:
            raise exceptions.CannotResolveHostError(host)
        if host not in self._guard.trusted_names:
            await self._guard.check(addresses)
        return [
            ResolveResult(
                hostname=host, host=address, port=port, family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0, flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in addresses
        ]  # fmt: skip

    async def close(self) -> None:
        pass
