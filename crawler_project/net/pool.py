"""Keeps the idle connections of a wide crawl within the limit on open files.

aiohttp bounds only those in use. This leans on its private `_conns`, `_acquired` and `_create_connection`;
tests/net/test_wide.py covers them.
"""

from heapq import nsmallest
from typing import Any

from aiohttp.client_proto import ResponseHandler

from crawler_project.net import lenient
from crawler_project.system.processes import most_files

_COUNT_EVERY = 16  # new connections
_MOST_OPEN = 2000  # each takes memory, too
_OTHER_FILES = 64  # file descriptors reserved for the catalogue, logs and child processes


class Connector(lenient.Connector):
    def __init__(self, at_once: int, **options: Any) -> None:
        """Each of the `at_once` downloads may also have a file open."""
        super().__init__(**options)
        room = (most_files() or _MOST_OPEN) - _OTHER_FILES - _COUNT_EVERY - at_once
        self._most, self._made = min(_MOST_OPEN, room), 0

    async def _create_connection(self, *arguments: Any) -> ResponseHandler:
        self._made += 1
        if self._made % _COUNT_EVERY == 0:
            self._close_oldest(len(self._acquired) + sum(map(len, self._conns.values())) - self._most)
        return await super()._create_connection(*arguments)

    def _close_oldest(self, count: int) -> None:
        if count <= 0:
            return
        for key in nsmallest(count, self._conns, key=lambda key: self._conns[key][-1][1] if self._conns[key] else 0):
            for connection, _ in self._conns.pop(key):
                connection.abort()  # closing TLS politely would hold the file until the host answers
