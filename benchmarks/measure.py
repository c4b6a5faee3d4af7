"""Runs a crawler, and tells what it cost and what it saved."""

import hashlib
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.sites import WORK

_LONGEST_RUN, _BETWEEN_LOOKS = 3600, 0.1  # seconds


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    status: int

    def __str__(self) -> str:
        return f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU {self.megabytes:5.0f} MB"


def ours(seeds: Sequence[str], folder: Path, **settings: object) -> list[str]:
    """The product's defaults, but for 16 requests at once to a host and no delay."""
    given = {"SEEDS": " ".join(seeds), "OUTPUT_DIR": folder, "CONFIG": "fast"} | settings
    return [sys.executable, "-m", "scrapy", "crawl", "site", *(f"-s{name}={value}" for name, value in given.items())]


def start(line: Sequence[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def measure(line: Sequence[str]) -> Cost:
    os.sync()  # or this run pays for writing the files of the one before
    # GNU time, since a child of this process would count our memory as its own.
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["time", "-o", report.name, "-f", "%U %S %M", "timeout", "-sKILL", str(_LONGEST_RUN), *line]
        started = time.monotonic()
        with start(timed) as process:
            together = _peak_until_exit(process.pid)
        wall = time.monotonic() - started
        user, system, kilobytes = map(float, report.read().split()[-3:])
    return Cost(wall, user + system, max(kilobytes, together) / 1024, process.returncode)


def _peak_until_exit(pid: int) -> int:
    """The most kilobytes that the timed command and its children held together. GNU time tells only of the largest."""
    peak = 0
    with open(os.pidfd_open(pid)) as ended:
        while not select.select([ended], [], [], _BETWEEN_LOOKS)[0]:
            with suppress(OSError):  # one of them has just ended
                peak = max(peak, sum(_resident(command) for limit in _children(pid) for command in _children(limit)))
    return peak


def _children(pid: int) -> list[int]:
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def _resident(pid: int) -> int:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") // 1024 + sum(map(_resident, _children(pid)))


def until_request(line: Sequence[str], port: int) -> float:
    """The seconds from the start of a crawler until it connects to `port`."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.settimeout(60)
        started = time.monotonic()
        with start(line) as process:
            try:
                listener.accept()[0].close()
                return time.monotonic() - started
            finally:
                process.kill()


@contextmanager
def scratch() -> Iterator[Path]:
    WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        yield Path(folder)


def digests(folder: Path) -> dict[str, str]:
    """The digest of each file below `folder`, by its path."""
    files = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {os.path.relpath(path, folder): hashlib.sha256(Path(path).read_bytes()).hexdigest() for path in files}


def check(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {fault}")
