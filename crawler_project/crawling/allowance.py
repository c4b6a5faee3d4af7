"""What one process may spend, or with SHARED_LIMITS the whole run: MAX_PAGES, MAX_BYTES and MAX_TIME."""

import time

from crawler_project.config.options import Options
from crawler_project.store.records import Outcome, Spent

_LEAST_OVERTIME, _OVERTIME_SHARE = 10.0, 0.1  # extra time for assets: in seconds, and as a share of MAX_TIME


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
        """The limit that is reached, if any. MAX_TIME waits for one settled URL, so that every run makes progress."""
        if self._max_pages and self._used.pages >= self._max_pages:
            return "MAX_PAGES"
        if self._max_bytes and self._used.bytes >= self._max_bytes:
            return "MAX_BYTES"
        return "MAX_TIME" if self._used.settled and self._time_is_up() else None

    def _time_is_up(self, overtime: float = 0.0) -> bool:
        return bool(self._max_time and time.monotonic() - self._started >= self._max_time + overtime)

    def is_near(self, under_way: int) -> bool:
        """Whether the visits under way may reach a limit, so that no more should start until they end."""
        if self._max_pages and self._used.pages + under_way >= self._max_pages:
            return True
        if under_way and self._time_is_up():
            return True
        if not (self._max_bytes and under_way):
            return False
        # Estimate from the mean file size, but only once more files are done than are under way.
        files = self._used.files
        return under_way >= files or self._used.bytes * (1 + under_way / files) >= self._max_bytes

    def is_overdue(self) -> bool:
        """Whether MAX_TIME has passed, and also the extra time for the last pages' assets."""
        return self._time_is_up(max(_LEAST_OVERTIME, (self._max_time or 0) * _OVERTIME_SHARE))
