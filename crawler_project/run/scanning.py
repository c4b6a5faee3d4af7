"""Has bodies scanned: on the reactor while that costs little, and otherwise in processes, on the other cores.

Threads would not do: half of a scan is Python, and a parser that runs wild cannot be stopped in one.
The standard process pool costs the reactor more for each job than a small page's scan.
"""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from crawler_project.config.options import Options
from crawler_project.content import scan_process
from crawler_project.content.extractor import PageFacts
from crawler_project.content.scan import Order, Scanner
from crawler_project.content.scan_process import LENGTH, Answer, framed
from crawler_project.net.errors import Aborted
from crawler_project.web.links import Links
from crawler_project.web.reasons import Reason, Refusal

_HARMLESS = 100_000  # bytes; no fewer can hold the reactor for long
_BACKLOG = 1_000_000  # bytes that wait for one process before another starts
_MOST_PROCESSES = 4
_BUSY, _WINDOW = 0.02, 0.2  # a process starts once the reactor has scanned for so long within so many seconds
# CPU seconds, and more for each MB. Markup that overruns the first is scanned again, flat.
_QUICK, _PATIENT = (0.5, 0.1), (10.0, 1.0)


def scanner_for(options: Options) -> Scanner:
    return Scanner(
        options.reading(), options.identity(), options.max_links_per_page, options.urllength_limit,
        renders=options.render != "off", spots_nesting=bool(options.max_path_repeats),
    )  # fmt: skip


class _Job(NamedTuple):
    message: bytes
    size: int
    answer: asyncio.Future[Answer | None]  # None: the process died of it


class _Lane(asyncio.Protocol):
    """One process, which does its jobs in order. If it dies, another takes the rest."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self._loop = scanner, asyncio.get_running_loop()
        self._jobs: deque[_Job] = deque()
        self._transport: asyncio.Transport | None = None
        self.backlog = 0
        self.is_ready = self.is_broken = False
        self._start()

    def _start(self) -> None:
        self._unsent, self._received = [framed(self._scanner), *(job.message for job in self._jobs)], bytearray()
        ours, theirs = socket.socketpair()
        paths = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[2])])
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", scan_process.__name__], stdin=theirs.fileno(), stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL, env=os.environ | {"PYTHONPATH": paths}, start_new_session=True,
            )  # fmt: skip
        self._connecting = asyncio.ensure_future(self._loop.create_connection(lambda: self, sock=ours))

    def submit(self, message: bytes, size: int) -> asyncio.Future[Answer | None]:
        self._jobs.append(job := _Job(message, size, self._loop.create_future()))
        self.backlog += size
        if not self._unsent:
            self._loop.call_soon(self._send)  # with what else this turn of the loop brings
        self._unsent.append(message)
        return job.answer

    def _send(self) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.writelines(self._unsent)
            self._unsent = []

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        self._send()

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= LENGTH.size and len(received) >= (end := LENGTH.size + LENGTH.unpack_from(received)[0]):
            answer = pickle.loads(received[LENGTH.size : end])
            del received[:end]
            if self.is_ready:
                self._finish(answer)
            self.is_ready = True

    def _finish(self, answer: Answer | None) -> None:
        job = self._jobs.popleft()
        self.backlog -= job.size
        if not job.answer.done():
            job.answer.set_result(answer)

    def connection_lost(self, error: Exception | None) -> None:
        could_work, self.is_ready, self._transport = self.is_ready and not self.is_broken, False, None
        self.close()
        if could_work:
            if self._jobs:
                self._finish(None)
            with suppress(OSError):
                self._start()
                self.is_broken = False
        while self.is_broken and self._jobs:
            self._finish(None)

    def abort(self) -> None:
        for job in self._jobs:
            if not job.answer.done():
                job.answer.set_result(Aborted("the crawl is stopping"))

    def close(self) -> None:
        self.is_broken = True
        if self._transport:
            self._transport.abort()
        self._process.kill()
        self._process.wait()


class Scanning:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self._cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._lanes: list[_Lane] = []
        self._can_start = os.name == "posix"
        self._since = self._spent = 0.0

    async def scan(self, order: Order, size: int, links: Links) -> PageFacts:
        """Adds to `links`. Raises Aborted if the crawl has stopped waiting."""
        if order.as_sitemap and (isinstance(order.body, str) or order.body.startswith(b"\x1f\x8b")):
            size = max(size, _HARMLESS)  # it may unpack to a thousand times its size
        for attempt in range(2):
            if not (lane := self._lane_for(size, needed=attempt > 0)):
                break
            fixed, each = _QUICK if order.is_markup and not attempt else _PATIENT
            answer = await lane.submit(framed((order, links.contents(), fixed + each * size / 1e6)), size)
            if isinstance(answer, Exception):
                raise answer
            if answer:
                links.adopt(answer[0])
                return answer[1]
            if lane.is_broken:
                self._can_start = False
                break
            order = order._replace(flat=order.is_markup)
        else:
            return PageFacts(problem=Refusal(Reason.PLAINLY, "its links were not read"))
        if size >= _HARMLESS:
            return await asyncio.to_thread(self.scanner.scan, order, links)
        return self._scan_here(order, links)

    def _lane_for(self, size: int, *, needed: bool) -> _Lane | None:
        working = [lane for lane in self._lanes if not lane.is_broken]
        lane = min(working, key=lambda lane: (not lane.is_ready and size < _HARMLESS, lane.backlog), default=None)
        if size < _HARMLESS and not needed:
            return lane if lane and lane.is_ready and lane.backlog < _BACKLOG else None
        if not lane or (lane.backlog >= _BACKLOG and len(self._lanes) < min(max(self._cores, 2), _MOST_PROCESSES)):
            return self._add_lane() or lane
        return lane

    def _add_lane(self) -> _Lane | None:
        if self._can_start:
            with suppress(OSError):
                self._lanes.append(_Lane(self.scanner))
                return self._lanes[-1]
        return None

    def _scan_here(self, order: Order, links: Links) -> PageFacts:
        started = time.monotonic()
        facts = self.scanner.scan(order, links)
        if started > self._since + _WINDOW:
            self._since, self._spent = started, 0.0
        self._spent += time.monotonic() - started
        if self._spent > _BUSY and not self._lanes and self._cores > 1:
            self._add_lane()
        return facts

    def abort(self) -> None:
        for lane in self._lanes:
            lane.abort()

    def close(self) -> None:
        for lane in self._lanes:
            lane.close()
