"""Stops asking for a script's files in a folder that has none. A library may list thousands that lie elsewhere."""

from crawler_project.store.recent import Recent
from crawler_project.store.records import Outcome, State, Task
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import GUESS

_MOST_MISSES = 10
_FOLDERS_KEPT = 10_000
_HAS_FILES = -1


class Guessing:
    def __init__(self) -> None:
        self._misses: Recent[int] = Recent(_FOLDERS_KEPT)  # by script and folder

    def note(self, outcome: Outcome) -> None:
        if (key := _key(outcome.task)) and (misses := self._misses.get(key) or 0) != _HAS_FILES:
            is_miss = outcome.state in (State.BROKEN, State.SKIPPED) or outcome.status == 500
            self._misses.put(key, _HAS_FILES if outcome.state in (State.SAVED, State.READ) else misses + is_miss)

    def refuse(self, task: Task) -> Cause | None:
        if (key := _key(task)) and not task.path and (self._misses.get(key) or 0) >= _MOST_MISSES:
            return Cause(Reason.WRONG_GUESS, f"not requested, after {_MOST_MISSES} others in its folder")
        return None


def _key(task: Task) -> str | None:
    return f"{task.referrer} {task.url.partition('?')[0].rpartition('/')[0]}" if task.roles == GUESS else None
