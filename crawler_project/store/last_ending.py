"""`crawl.ending`: how a folder's last crawl ended. The catalogue cannot tell, say, that a session was lost."""

import json
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from crawler_project.store.bodies import write_note

_NAME = "crawl.ending"


class EndState(StrEnum):
    WHOLE = "whole"
    LIMIT = "limit"  # one that the user set
    INTERRUPTED = "interrupted"
    URLS_FAILED = "urls-failed"
    PAGES_UNFINISHED = "pages-unfinished"
    SIGNED_OUT = "signed-out"
    NOT_SIGNED_IN = "not-signed-in"
    NO_SEED = "no-seed"
    ERROR = "error"


class Ending(NamedTuple):
    status: int
    lines: list[str]  # the summary
    state: EndState = EndState.ERROR
    unsent: tuple[str, ...] = ()  # the services of NOTIFY that did not take the message
    at: float = 0.0  # when it was stored


def write_ending(folder: Path, ending: Ending) -> None:
    """The summary is printed anyway, so a full disk is no further failure."""
    with suppress(OSError):
        write_note(folder / _NAME, json.dumps(ending._replace(at=time.time())._asdict(), indent=2).encode())


def forget_ending(folder: Path) -> None:
    with suppress(OSError):
        (folder / _NAME).unlink()


def read_ending(folder: Path) -> Ending | None:
    """None while a crawl runs, after one was killed, and for that of an earlier release."""
    try:
        stored = Ending(**json.loads((folder / _NAME).read_bytes()))
        lines, unsent = list(map(str, stored.lines)), tuple(map(str, stored.unsent))
        return Ending(int(stored.status), lines, EndState(stored.state), unsent, float(stored.at))
    except (OSError, ValueError, TypeError):
        return None
