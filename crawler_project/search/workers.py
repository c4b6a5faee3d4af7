"""Reads pages on all cores, in processes that a pathological page can kill without harm.

multiprocessing's pools cannot stop one task, and would import Scrapy again in each process.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import LifoQueue
from typing import TypeVar

from crawler_project.search.document import Document, Source, read_document

Key = TypeVar("Key")

_SECONDS, _BYTES_A_SECOND = 3, 500_000  # what a page is allowed: many times what it needs
_MOST_WORKERS = 8  # one process writes the index, and cannot keep up with more
_PAGES_A_WORKER = 40  # fewer are read sooner than a process starts
_HUGE = 1_500_000  # bytes; a page takes some thirty times its size in memory
_AHEAD = 8  # pages waiting for each worker


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, source: Source) -> Document:
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        try:
            pickle.dump(source, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            return read_document(source, parse=False)

    @staticmethod
    def _start() -> subprocess.Popen[bytes]:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        # In a session of its own, Ctrl-C does not look like a page's fault. It ends with its input.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__], env=environment, start_new_session=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
        )  # fmt: skip

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


def read_all(sources: Iterable[tuple[Key, Source]], count: int) -> Generator[tuple[Key, Document], None, None]:
    """Keeps the order, and holds only a few pages at a time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = [_Worker() for _ in range(min(cores, _MOST_WORKERS, count // _PAGES_A_WORKER + 1))]
    one_huge_page = threading.Lock()
    idle: LifoQueue[_Worker] = LifoQueue()
    for worker in workers:
        idle.put(worker)

    def read(key: Key, source: Source) -> tuple[Key, Document]:
        worker = idle.get()
        try:
            if len(source.body) < _HUGE:
                return key, worker.read(source)
            with one_huge_page:
                document = worker.read(source)
                worker.stop()  # a process never gives its memory back
            return key, document
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    waiting: deque[Future[tuple[Key, Document]]] = deque()
    try:
        for key, source in sources:
            waiting.append(threads.submit(read, key, source))
            if len(waiting) > _AHEAD * len(workers):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.stop()


def _serve_parent() -> None:
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        source = pickle.load(sys.stdin.buffer)
        # This watchdog is a C thread, so it also stops a parser that holds the interpreter's lock.
        faulthandler.dump_traceback_later(_SECONDS + len(source.body) / _BYTES_A_SECOND, exit=True)
        document = read_document(source)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(document, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve_parent()
