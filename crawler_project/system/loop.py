"""The event loop of a crawl.

On Windows, Twisted needs asyncio's selector loop. That one can start no process, which Playwright must do, and fails
with more than 512 sockets. `SelectorLoop` adds both.
"""

import asyncio
import select
import selectors
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from crawler_project.system.processes import APART

_AT_ONCE = 500  # sockets in one call of select
_PAUSE = 0.002  # seconds between rounds over more than that


def crawl_loop() -> str | None:
    """For ASYNCIO_EVENT_LOOP."""
    if sys.platform == "win32":
        return f"{__name__}.SelectorLoop"
    return "uvloop.Loop" if find_spec("uvloop") else None


def new_loop() -> asyncio.AbstractEventLoop:
    """One that can start Playwright, whatever policy Scrapy or a notebook has set."""
    return SelectorLoop() if sys.platform == "win32" else asyncio.new_event_loop()


class _Selector(selectors.SelectSelector):
    def _select(self, readers: Any, writers: Any, _: Any, timeout: float | None = None) -> tuple[list, list, list]:
        readers, writers, readable, writable = list(readers), list(writers), [], []
        starts = range(0, max(len(readers), len(writers)), _AT_ONCE)
        for start in starts:
            part = slice(start, start + _AT_ONCE)
            # Windows tells of a connection that failed in the third list.
            found = select.select(readers[part], writers[part], writers[part], timeout if len(starts) == 1 else 0)
            readable += found[0]
            writable += found[1] + found[2]
        if len(starts) > 1 and timeout != 0 and not (readable or writable):
            time.sleep(_PAUSE)
        return readable, writable, []


class SelectorLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        super().__init__(_Selector())

    async def subprocess_exec(self, protocol_factory: Callable[[], Any], *line: Any, **options: Any) -> Any:
        protocol = protocol_factory()
        transport = _Child(subprocess.Popen(line, **APART | options), protocol)
        protocol.connection_made(transport)
        return transport, protocol


class _Child(asyncio.SubprocessTransport, asyncio.Transport):
    """A process whose pipes are read and written by threads. It is the transport of each of its pipes, too."""

    def __init__(self, process: subprocess.Popen, protocol: Any) -> None:
        super().__init__()
        self._process, self._protocol, self._loop = process, protocol, asyncio.get_running_loop()
        self._pipes = [process.stdin, process.stdout, process.stderr]
        self._writer, self._is_closing, self._ended = ThreadPoolExecutor(1), False, asyncio.Event()
        for number in (1, 2):
            if self._pipes[number]:
                threading.Thread(target=self._read, args=[number], daemon=True).start()
        threading.Thread(target=lambda: self._tell(self._end, process.wait()), daemon=True).start()

    def _tell(self, callback: Callable[..., object], *arguments: Any) -> None:
        with suppress(RuntimeError):  # the loop has been closed
            self._loop.call_soon_threadsafe(callback, *arguments)

    def _read(self, number: int) -> None:
        pipe: Any = self._pipes[number]
        with suppress(OSError), pipe:
            while data := pipe.read1(1 << 16):
                self._tell(self._protocol.pipe_data_received, number, data)
        self._tell(self._protocol.pipe_connection_lost, number, None)

    def _end(self, status: int) -> None:
        self.close()
        self._ended.set()
        self._protocol.process_exited()

    async def _wait(self) -> int:
        """asyncio's `Process.wait` calls this."""
        await self._ended.wait()
        return self._process.returncode

    def write(self, data: Any) -> None:
        if (pipe := self._process.stdin) and not self._is_closing:
            self._writer.submit(pipe.write, bytes(data))
            self._writer.submit(pipe.flush)

    def close(self) -> None:
        """Ends the process's input, after all that was written."""
        if self._process.stdin and not self._is_closing:
            self._writer.submit(self._process.stdin.close)
            self._writer.shutdown(wait=False)
            self._tell(self._protocol.pipe_connection_lost, 0, None)
        self._is_closing = True

    def is_closing(self) -> bool:
        return self._is_closing

    def get_pipe_transport(self, number: int) -> asyncio.BaseTransport | None:
        return self if self._pipes[number] else None

    def get_pid(self) -> int:
        return self._process.pid

    def get_returncode(self) -> int | None:
        return self._process.returncode

    def kill(self) -> None:
        self._process.kill()

    terminate = kill
