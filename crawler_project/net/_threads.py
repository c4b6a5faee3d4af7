"""Keeps long work on files off the reactor."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_WORTH_A_THREAD = 200_000  # bytes; fewer are read and hashed sooner than a thread wakes


async def off_reactor(size: int, work: Callable[..., T], *arguments: Any) -> T:
    return work(*arguments) if size < _WORTH_A_THREAD else await asyncio.to_thread(work, *arguments)
