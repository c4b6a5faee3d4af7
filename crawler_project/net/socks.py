"""Connections through a SOCKS proxy.

python-socks opens the tunnel, and aiohttp goes on as with any socket, so sloppy answers and WARC records are treated
as always. This leans on its private `_wrap_create_connection` and `_wrap_existing_connection`; tests/net/test_socks.py
covers them.
"""

import socket
from base64 import b64decode
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult
from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError, ProxyType
from python_socks.async_.asyncio import Proxy
from scrapy.exceptions import DownloadConnectionRefusedError, DownloadFailedError, DownloadTimeoutError
from yarl import URL

from crawler_project.net.pool import Connector
from crawler_project.system.sockets import cause_of

_PORT = 1080
_LOOKS_UP_HERE = ("socks4", "socks5")  # with the other schemes the proxy looks names up, as in curl


class SocksConnector(Connector):
    def __init__(self, proxy: str, authorization: bytes, at_once: int, **options: Any) -> None:
        """`authorization` is the header into which Scrapy has moved the URL's user and password."""
        url = URL(proxy)
        super().__init__(at_once, **options | ({} if url.scheme in _LOOKS_UP_HERE else {"resolver": _Unresolved()}))
        user, _, password = b64decode(authorization.removeprefix(b"Basic ")).decode("latin-1").partition(":")
        kind = ProxyType.SOCKS4 if url.scheme.startswith("socks4") else ProxyType.SOCKS5
        self._proxy = Proxy(kind, url.raw_host or "", url.port or _PORT, user or None, password or None, rdns=True)

    async def _wrap_create_connection(self, *arguments: Any, addr_infos: list[Any], **options: Any) -> Any:
        targets = [info[4][:2] for info in addr_infos]
        tunnel = await self._tunnel(targets, options["timeout"].sock_connect)
        return await self._wrap_existing_connection(*arguments, sock=tunnel, **options)

    async def _tunnel(self, targets: list[tuple[str, int]], timeout: float) -> socket.socket:
        """Opens a tunnel to the first of the host's addresses that the proxy reaches."""
        try:
            return await self._proxy.connect(*targets[0], timeout=timeout)
        except ProxyConnectionError as error:
            cause = cause_of(error.errno).lower() if error.errno and error.errno > 0 else "not found"
            raise DownloadConnectionRefusedError(f"proxy: {cause}") from None
        except (ProxyError, ProxyTimeoutError) as error:
            if targets[1:]:
                return await self._tunnel(targets[1:], timeout)
            if isinstance(error, ProxyTimeoutError):
                raise DownloadTimeoutError(f"no connection through the proxy in {timeout:g} s") from None
            raise DownloadConnectionRefusedError(f"the SOCKS proxy says: {error}") from None
        except UnicodeError:
            raise DownloadFailedError("the SOCKS proxy's user and password must be ASCII") from None


class _Unresolved(AbstractResolver):
    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [ResolveResult(hostname=host, host=host, port=port, family=socket.AF_INET, proto=0, flags=0)]

    async def close(self) -> None:
        pass
