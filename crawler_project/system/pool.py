"""Work on all cores, in processes that a pathological input can kill without harm.

`AsyncPool` serves an event loop, and `Pool` wraps one for callers that block. Threads would not do, since a parser
that runs wild cannot be stopped in one. The standard process pool breaks whole when a process dies, and costs the
loop more for each job than a small page's scan.
"""

import asyncio
import math
import pickle
import socket
import threading
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from crawler_project.system import pool_worker
from crawler_project.system.pool_worker import LENGTH, Failed, framed
from crawler_project.system.processes import CORES, cpu_seconds, result_of

Key = TypeVar("Key")
T = TypeVar("T")

_TICK = 0.1  # seconds between looks at a process that has work
_MOST_PROCESSES = 8  # one process takes the results, and cannot keep up with more
_FEW_JOBS = 20  # fewer are done sooner than a process starts
_AHEAD, _BYTES_AHEAD = 32, 2_000_000  # jobs and bytes queued per process, so that one long job does not idle the others
_HUGE = 3_000_000  # bytes; a page takes some thirty times its size in memory
_NOT_BEGUN = Failed("its process ended before its turn")


class Job(NamedTuple, Generic[Key]):
    key: Key  # stays in this process
    arguments: tuple[Any, ...] | None  # None: nothing is to be done, but the key keeps its place
    size: int  # of its input, in bytes
    seconds: float  # of CPU time, so that a busy machine does not use them up


@dataclass(slots=True)
class _Sent:
    size: int
    seconds: float
    answer: asyncio.Future[Any]
    started: float | None = None  # its process's CPU time when it was first seen at work
    has_overrun: bool = False


class _Process(asyncio.Protocol):
    """A worker process. It runs jobs in order, so if it dies, the oldest unfinished job is the cause."""

    def __init__(self, shared: tuple[Any, ...], huge: float) -> None:
        self._loop, self._huge = asyncio.get_running_loop(), huge
        self._jobs: deque[_Sent] = deque()
        self._unsent, self._received = [framed(shared)], bytearray()
        self._transport: asyncio.Transport | None = None
        self.backlog = 0
        self.is_ready = self.has_ended = False
        ours, theirs = socket.socketpair()  # on Windows, Scrapy's event loop cannot wait for a pipe
        with theirs:
            self._child = pool_worker.start(theirs)
        self._watching = asyncio.ensure_future(self._watch(ours))

    def submit(self, message: bytes, size: int, seconds: float) -> asyncio.Future[Any]:
        self._jobs.append(job := _Sent(size, seconds, self._loop.create_future()))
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

    def _finish(self, answer: object) -> None:
        job = self._jobs.popleft()
        self.backlog -= job.size
        if not job.answer.done():
            job.answer.set_result(answer)
        if job.size >= self._huge and not self.has_ended:  # a process never gives its memory back
            self.close()
            self._received.clear()
            self._give_back()

    def _give_back(self) -> None:
        while self._jobs:
            self._finish(_NOT_BEGUN)

    async def _watch(self, channel: socket.socket) -> None:
        """Enforces the running job's limits on CPU time and memory."""
        await self._loop.create_connection(lambda: self, sock=channel)
        while not self.has_ended:
            job = self._jobs[0] if self._jobs and self.is_ready else None
            await asyncio.sleep(_TICK)
            if job and self._jobs and job is self._jobs[0]:
                self._judge(job)

    def _judge(self, job: _Sent) -> None:
        import psutil  # imported late, since few jobs run long enough to be checked

        if job.has_overrun:  # noticed a tick ago; the delay lets an answer that was already sent be read
            self.connection_lost(None)
            return
        with suppress(psutil.Error):
            child = psutil.Process(self._child.pid)
            now = cpu_seconds(child)
            job.started = now if job.started is None else job.started
            job.has_overrun = now - job.started > job.seconds or child.memory_info().rss > pool_worker.MEMORY

    def connection_lost(self, error: Exception | None) -> None:
        self.close()
        if not self.is_ready:
            self.abort(ChildProcessError("a process for reading could not be started"))
        elif self._jobs:
            self._finish(Failed("it takes too much time or memory"))
        self._give_back()

    def abort(self, error: Exception) -> None:
        for job in self._jobs:
            if not job.answer.done():
                job.answer.set_exception(error)

    def close(self) -> None:
        self.has_ended = True
        self._watching.cancel()
        if self._transport:
            self._transport.abort()
        with self._child:
            self._child.kill()


class AsyncPool:
    """A process starts when a job finds `patience` bytes waiting for each of the others, and lasts until `close`.

    Each process gets `shared` once, and passes it to every job before that job's own arguments. It is replaced
    after a job of `huge` bytes.
    """

    def __init__(self, most: int, patience: int = 1, shared: tuple[Any, ...] = (), huge: float = math.inf) -> None:
        self.most, self._patience, self._shared, self._huge = most, patience, shared, huge
        self._processes: list[_Process] = []

    async def run(self, work: Callable[..., T], arguments: tuple[Any, ...], size: int, seconds: float) -> T | Failed:
        """Raises OSError if no process can be started."""
        message, answer = framed((work, arguments, seconds)), _NOT_BEGUN
        while answer is _NOT_BEGUN:
            answer = await self._free_process().submit(message, size, seconds)
        return answer

    def warm_up(self) -> None:
        """Starts the first process ahead of its jobs, if it can."""
        if all(process.is_ready and process.has_ended for process in self._processes):  # not after a failure to start
            with suppress(OSError):
                self._free_process()

    def _free_process(self) -> _Process:
        self._processes = [process for process in self._processes if not process.has_ended]
        if len(self._processes) < self.most and all(process.backlog >= self._patience for process in self._processes):
            self._processes.append(_Process(self._shared, self._huge))
        return min(self._processes, key=lambda p: (not (p.is_ready and p.backlog < self._patience), p.backlog))

    @property
    def has_room(self) -> bool:
        """Whether a job would begin soon."""
        return any(p.is_ready and not p.has_ended and p.backlog < self._patience for p in self._processes)

    def abort(self, error: Exception) -> None:
        """Raises the error in all who are waiting."""
        for process in self._processes:
            process.abort(error)

    def close(self) -> None:
        for process in self._processes:
            process.close()


class _Background:
    """An `AsyncPool` on a thread of its own."""

    def __init__(self) -> None:
        self.pool, self._one_huge_job, self._stop = AsyncPool(1, huge=_HUGE), asyncio.Lock(), asyncio.Event()
        self.loop = asyncio.SelectorEventLoop()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:  # at its end, it cancels the jobs that are left
            runner.run(self._until_stopped())

    async def _until_stopped(self) -> None:
        await self._stop.wait()
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()
        self.pool.close()

    async def run(self, work: Callable[..., T], arguments: tuple[Any, ...], size: int, seconds: float) -> T | Failed:
        async with self._one_huge_job if size >= _HUGE else nullcontext():
            return await self.pool.run(work, arguments, size, seconds)

    def close(self) -> None:
        self.loop.call_soon_threadsafe(self._stop.set)
        if threading.current_thread() is not self._thread:  # the garbage collector may call this on that thread
            self._thread.join()


class Pool:
    """A process starts with its first job and lasts until `close`. One `run_all` may feed another."""

    def __init__(self) -> None:
        self._most = 1
        self._background: _Background | None = None

    def close(self) -> None:
        """Does not wait for the jobs in hand: after Ctrl-C, a document may have minutes left."""
        if self._background:
            self._background = None
            self._close_background()

    def expect(self, count: int) -> None:
        """Allows as many processes as about `count` jobs are worth."""
        self._most = max(self._most, min(CORES, _MOST_PROCESSES, count // _FEW_JOBS + 1))

    def run_all(
        self, work: Callable[..., T], jobs: Iterable[Job[Key]], count: int
    ) -> Generator[tuple[Key, T | Failed], None, None]:
        """Keeps the order, and holds only a few jobs at a time. `count` is about how many there are."""
        self.expect(count)
        waiting: deque[tuple[Job[Key], Future[T | Failed]]] = deque()
        try:
            for job in jobs:
                waiting.append((job, self._submit(work, job)))
                while waiting and (waiting[0][1].done() or self._is_enough([job.size for job, _ in waiting])):
                    first, future = waiting.popleft()
                    yield first.key, result_of(future)
            while waiting:
                first, future = waiting.popleft()
                yield first.key, result_of(future)
        finally:
            for _, future in waiting:
                future.cancel()

    def _is_enough(self, sizes: list[int]) -> bool:
        return len(sizes) > _AHEAD * self._most or (len(sizes) > 1 and sum(sizes) > _BYTES_AHEAD * self._most)

    def _submit(self, work: Callable[..., T], job: Job[Key]) -> Future[T | Failed]:
        if job.arguments is None:
            passed: Future[T | Failed] = Future()
            passed.set_result(Failed("there was nothing to do"))
            return passed
        if not self._background:
            self._background = _Background()
            self._close_background = weakref.finalize(self, self._background.close)
        self._background.pool.most = self._most
        running = self._background.run(work, job.arguments, job.size, job.seconds)
        return asyncio.run_coroutine_threadsafe(running, self._background.loop)
