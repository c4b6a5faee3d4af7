"""What the first page shows of a run that is not finished."""

import time
from collections import deque
from typing import Any

from crawler_project.report.rows import cause
from crawler_project.store.readers import live
from crawler_project.store.readers.catalogue import Catalogue

_WINDOW = 20.0  # seconds over which the rate is taken


class Watch:
    """The catalogue has only counts, so the rate comes from one look and the next."""

    def __init__(self) -> None:
        self._looks: deque[tuple[float, int, int]] = deque(maxlen=100)  # time, run, done

    def look(self, catalogue: Catalogue) -> dict[str, Any]:
        now, standing = time.monotonic(), live.standing(catalogue)
        done = standing.progress.done
        earlier = [(at, n) for at, run, n in self._looks.copy() if run == catalogue.run and 1 < now - at < _WINDOW]
        self._looks.append((now, catalogue.run, done))
        if earlier:
            rate: float | None = (done - earlier[0][1]) / (now - earlier[0][0])
        else:
            rate = done / standing.age if standing.age else None
        failures = [(record.url, cause(record)) for record in standing.failures]
        return {"standing": standing, "rate": rate, "failures": failures, "unfinished": live.is_unfinished(catalogue)}
