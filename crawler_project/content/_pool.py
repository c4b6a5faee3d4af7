"""Work on all cores, in processes that a pathological input can kill without harm."""

import faulthandler
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from multiprocessing.context import SpawnContext, SpawnProcess
from queue import LifoQueue
from types import ModuleType
from typing import Any, Generic, NamedTuple, TypeVar

Key = TypeVar("Key")
T = TypeVar("T")

_MOST_LANES = 8  # one process takes the results, and cannot keep up with more
_JOBS_A_LANE = 20  # fewer are done sooner than a process starts
_AHEAD, _BYTES_AHEAD = 32, 8_000_000  # waiting for each lane, so that one long job does not idle the others
_HUGE = 3_000_000  # bytes; a page takes some thirty times its size in memory
_MEMORY = 1_800_000_000  # bytes for one process
_YOUNG_OBJECTS = 100_000  # between collections; a job makes very many, and hardly a cycle
_starting = threading.Lock()


class Failed(NamedTuple):
    """In place of a result."""

    cause: str


class Job(NamedTuple, Generic[Key]):
    key: Key  # stays in this process
    arguments: tuple[Any, ...] | None  # None: nothing is to be done, but the key keeps its place
    size: int  # of its input, in bytes
    seconds: float


class _Process(SpawnProcess):
    def start(self) -> None:
        # A spawned process imports the main module: all of Scrapy, or a user's script, which would run again.
        with _starting:
            main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = main


class _Context(SpawnContext):
    """Remembers the latest process, which an executor does not give."""

    latest: _Process | None = None

    def Process(self, **arguments: Any) -> _Process:  # type: ignore[override]
        self.latest = _Process(**arguments)
        return self.latest


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # or Ctrl-C would look like an input's fault
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(_YOUNG_OBJECTS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _timed(work: Callable[..., T], arguments: tuple[Any, ...], seconds: float) -> T | Failed:
    # This watchdog is a C thread, so it also stops a parser that holds the interpreter's lock.
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)
    try:
        return work(*arguments)
    except BaseException as error:  # a panic in Rust is no Exception
        return Failed("it takes too much memory" if isinstance(error, MemoryError) else type(error).__name__)
    finally:
        faulthandler.cancel_dump_traceback_later()


class Lane:
    """A pool of one process. A larger one would break whole when a process dies, and not tell which job did it."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._context, self._busy = _Context(), False

    def run(self, work: Callable[..., T], arguments: tuple[Any, ...], seconds: float) -> T | Failed:
        self._pool = self._pool or ProcessPoolExecutor(1, self._context, _prepare)
        self._busy = True
        try:
            return self._pool.submit(_timed, work, arguments, seconds).result()
        except BrokenExecutor:
            self.stop()
            return Failed("it takes too much time or memory")
        finally:
            self._busy = False

    def interrupt(self) -> None:
        """Ends the job in hand, from another thread."""
        if self._busy and (process := self._context.latest) and process.pid:
            process.kill()

    def stop(self) -> None:
        if pool := self._pool:
            self._pool = None
            pool.shutdown()


class Pool:
    """A process starts with its first job and lasts until `close`. One `run_all` may feed another."""

    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._most = min(cores, _MOST_LANES)
        self._lanes: list[Lane] = []
        self._idle: LifoQueue[Lane] = LifoQueue()
        self._threads = ThreadPoolExecutor(self._most)
        self._one_huge_job, self._closed = threading.Lock(), False

    def close(self) -> None:
        """Does not wait for the jobs in hand: after Ctrl-C, a document may have minutes left."""
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        while self._idle.qsize() < len(self._lanes):  # again and again, since a job's process may be yet to start
            for lane in self._lanes:
                lane.interrupt()
            time.sleep(0.01)
        self._threads.shutdown()
        for lane in self._lanes:
            lane.stop()

    def expect(self, count: int) -> None:
        """Allows as many processes as about `count` jobs are worth."""
        while len(self._lanes) < min(self._most, count // _JOBS_A_LANE + 1):
            self._lanes.append(Lane())
            self._idle.put(self._lanes[-1])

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
                    yield first.key, future.result()
            while waiting:
                first, future = waiting.popleft()
                yield first.key, future.result()
        finally:
            for _, future in waiting:
                future.cancel()

    def _is_enough(self, sizes: list[int]) -> bool:
        lanes = len(self._lanes)
        return len(sizes) > _AHEAD * lanes or (len(sizes) > 1 and sum(sizes) > _BYTES_AHEAD * lanes)

    def _submit(self, work: Callable[..., T], job: Job[Key]) -> Future[T | Failed]:
        if job.arguments is not None:
            return self._threads.submit(self._run, work, job.arguments, job.size, job.seconds)
        passed: Future[T | Failed] = Future()
        passed.set_result(Failed("there was nothing to do"))
        return passed

    def _run(self, work: Callable[..., T], arguments: tuple[Any, ...], size: int, seconds: float) -> T | Failed:
        lane = self._idle.get()
        try:
            if self._closed:
                return Failed("it was stopped")
            if size < _HUGE:
                return lane.run(work, arguments, seconds)
            with self._one_huge_job:
                result = lane.run(work, arguments, seconds)
                lane.stop()  # a process never gives its memory back
            return result
        finally:
            self._idle.put(lane)


def run_all(
    work: Callable[..., T], jobs: Iterable[Job[Key]], count: int
) -> Generator[tuple[Key, T | Failed], None, None]:
    """`Pool.run_all`, in a pool of its own."""
    with closing(Pool()) as pool:
        yield from pool.run_all(work, jobs, count)
