"""What one process may spend, or with SHARED_LIMITS the whole run: MAX_PAGES, MAX_BYTES and MAX_TIME."""

import time

from crawler_project.config.options import Options
from crawler_project.store.records import Outcome, Spent

_LEAST_OVERTIME, _OVERTIME_SHARE = 10.0, 0.1  # seconds, and of MAX_TIME


class Allowance:
    """Once it is spent, only the assets of the pages already read are fetched, and their links checked."""

    def __init__(self, options: Options) -> None:
        self._max_pages, self._max_bytes, self._max_time = options.max_pages, options.max_bytes, options.max_time
        self.is_limited = bool(self._max_pages or self._max_bytes or self._max_time)
        self._started = time.monotonic()
        self._used = Spent()

    def count(self, outcome: Outcome) -> None:
        self._used.add(outcome)

    def learn(self, whole_run: Spent) -> None:
        """These counts may be a batch behind, but the frontier hands out no more than the limits leave."""
        self._used, self._started = whole_run, time.monotonic() - whole_run.seconds

    def spent(self) -> str | None:
        """The setting that is used up. Every run settles something, so that going on always gets further."""
        if self._max_pages and self._used.pages >= self._max_pages:
            return "MAX_PAGES"
        if self._max_bytes and self._used.bytes >= self._max_bytes:
            return "MAX_BYTES"
        return "MAX_TIME" if self._used.settled and self._time_is_up() else None

    def _time_is_up(self, overtime: float = 0.0) -> bool:
        return bool(self._max_time and time.monotonic() - self._started >= self._max_time + overtime)

    def is_near(self, under_way: int) -> bool:
        """Whether to wait and see what the visits under way cost."""
        if self._max_pages and self._used.pages + under_way >= self._max_pages:
            return True
        if under_way and self._time_is_up():
            return True
        if not (self._max_bytes and under_way):
            return False
        # Few files say little of the next ones' size.
        files = self._used.files
        return under_way >= files or self._used.bytes * (1 + under_way / files) >= self._max_bytes

    def is_overdue(self) -> bool:
        """The last pages' assets have had their time too."""
        return self._time_is_up(max(_LEAST_OVERTIME, (self._max_time or 0) * _OVERTIME_SHARE))
