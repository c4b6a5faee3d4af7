"""What one process may spend: MAX_PAGES, MAX_BYTES and MAX_TIME."""

import time

from crawler_project.config.options import Options
from crawler_project.store.records import Outcome
from crawler_project.web import media

_LEAST_OVERTIME, _OVERTIME_SHARE = 10.0, 0.1  # seconds, and of MAX_TIME


class Allowance:
    """Once it is spent, only the assets of the pages already read are fetched, and their links checked."""

    def __init__(self, options: Options) -> None:
        self._max_pages, self._max_bytes, self._max_time = options.max_pages, options.max_bytes, options.max_time
        self.is_limited = bool(self._max_pages or self._max_bytes or self._max_time)
        self._started = time.monotonic()
        self._settled = self._pages = self._files = self._bytes = 0

    def count(self, outcome: Outcome) -> None:
        self._settled += 1
        self._pages += outcome.links is not None and outcome.content_type in media.HTML
        if outcome.copy:
            self._files += 1
            if outcome.copy.sha256 != outcome.task.sha256:  # what a refresh finds unchanged is not saved again
                self._bytes += sum(copy.size for copy in (outcome.copy, outcome.dom, outcome.screenshot) if copy)

    def spent(self) -> str | None:
        """The setting that is used up. Every run settles something, so that going on always gets further."""
        if self._max_pages and self._pages >= self._max_pages:
            return "MAX_PAGES"
        if self._max_bytes and self._bytes >= self._max_bytes:
            return "MAX_BYTES"
        return "MAX_TIME" if self._settled and self._time_is_up() else None

    def _time_is_up(self, overtime: float = 0.0) -> bool:
        return bool(self._max_time and time.monotonic() - self._started >= self._max_time + overtime)

    def is_near(self, under_way: int) -> bool:
        """Whether to wait and see what the visits under way cost."""
        if self._max_pages and self._pages + under_way >= self._max_pages:
            return True
        if under_way and self._time_is_up():
            return True
        if not (self._max_bytes and under_way):
            return False
        # Few files say little of the next ones' size.
        return under_way >= self._files or self._bytes * (1 + under_way / self._files) >= self._max_bytes

    def is_overdue(self) -> bool:
        """The last pages' assets have had their time too."""
        return self._time_is_up(max(_LEAST_OVERTIME, (self._max_time or 0) * _OVERTIME_SHARE))
