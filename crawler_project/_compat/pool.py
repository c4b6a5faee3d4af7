"""Released calls of the two earlier pools, made over the present one."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import closing
from typing import Any

from crawler_project.content._pool import Failed, Job, Key, Pool, T
from crawler_project.content._worker import LENGTH, framed, main
from crawler_project.content.extractor import PageFacts

__all__ = ["LENGTH", "Answer", "Lane", "framed", "main", "run_all"]

Answer = tuple[dict[str, Any], PageFacts] | Exception


class Lane:
    """A pool of one process."""

    def __init__(self) -> None:
        self._pool = Pool()

    def run(self, work: Callable[..., T], arguments: tuple[Any, ...], seconds: float) -> T | Failed:
        try:
            return next(self._pool.run_all(work, [Job(None, arguments, 0, seconds)], 1))[1]
        except CancelledError:
            return Failed("it was stopped")

    def stop(self) -> None:
        self._pool.close()

    interrupt = stop


def run_all(
    work: Callable[..., T], jobs: Iterable[Job[Key]], count: int
) -> Generator[tuple[Key, T | Failed], None, None]:
    """`Pool.run_all`, in a pool of its own."""
    with closing(Pool()) as pool:
        yield from pool.run_all(work, jobs, count)
