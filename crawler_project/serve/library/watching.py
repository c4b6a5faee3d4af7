"""`crawl.watch`: how often the app refreshes a crawl."""

import json
from pathlib import Path
from typing import NamedTuple

from crawler_project.store.bodies import write_note

INTERVALS = {"hour": 3600, "day": 24 * 3600, "week": 7 * 24 * 3600}  # seconds
_NAME = "crawl.watch"


class Watch(NamedTuple):
    every: str = ""  # a key of INTERVALS, or empty for never
    messages: str = ""  # "own" if it was given an address, which is not stored; "off"; or empty for the app's


def read_watch(folder: Path) -> Watch:
    try:
        stored = Watch(**json.loads((folder / _NAME).read_bytes()))
        return Watch(stored.every if stored.every in INTERVALS else "", str(stored.messages))
    except (OSError, ValueError, TypeError):
        return Watch()


def write_watch(folder: Path, watch: Watch) -> None:
    folder.mkdir(exist_ok=True)
    write_note(folder / _NAME, json.dumps(watch._asdict()).encode())
