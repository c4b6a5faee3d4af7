"""How long a download may take when DOWNLOAD_TIMEOUT is not set: for as long as it makes real progress."""

import asyncio

_LEAST_RATE, _HIGHEST_DEMAND = 500, 1_000_000  # bytes a second
_STEEPER = 8


class Patience:
    """Each `window` must bring enough bytes. A body of unknown length may never end, so it must bring ever more."""

    def __init__(self, deadline: asyncio.Timeout, window: float, size: int, *, has_length: bool) -> None:
        self._deadline, self._window, self._has_length = deadline, window, has_length
        self._started, self._counted = asyncio.get_running_loop().time(), size

    def received(self, size: int) -> None:
        if size - self._counted < _LEAST_RATE * self._window:
            return
        now = asyncio.get_running_loop().time()
        windows = 0 if self._has_length else min(int((now - self._started) / self._window), 10)
        if size - self._counted >= min(_LEAST_RATE * _STEEPER**windows, _HIGHEST_DEMAND) * self._window:
            self._counted = size
            self._deadline.reschedule(now + self._window)
