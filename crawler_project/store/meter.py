"""A progress callback, so that long tasks can report progress without depending on the terminal."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# Given a total and a label, it gives a function to call after each step.
Meter = Callable[[int, str], AbstractContextManager[Callable[..., None]]]


@contextmanager
def no_progress(total: int, label: str) -> Iterator[Callable[..., None]]:
    yield lambda steps=1: None
