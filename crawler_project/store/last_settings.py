"""`crawl.settings`: the settings of a folder's last crawl.

It is a file and not a table, because it must name the database before that can be opened.
"""

import json
from collections.abc import Container
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from crawler_project.errors import BadSetting
from crawler_project.store._objects.cache import open_bodies
from crawler_project.store.backends.folder import CATALOGUE, CRAWL_ID, open_for_reading
from crawler_project.store.bodies import _write_note
from crawler_project.store.names import _LAST_SETTINGS

LAST_SETTINGS = _LAST_SETTINGS


class LastSettings(NamedTuple):
    settings: dict[str, Any]  # as `-s` or CONFIG would give them
    left_out: dict[str, str]  # each setting that was not stored whole, and what of it is missing

    def without(self, names: Container[str]) -> "LastSettings":
        return LastSettings(self.settings, {name: what for name, what in self.left_out.items() if name not in names})


def read_last(folder: Path) -> LastSettings | None:
    """Raises BadSetting if the file is damaged. Anyone may have written it: see config/storable.py."""
    path = folder / LAST_SETTINGS
    try:
        last = LastSettings(**json.loads(path.read_bytes()))
        return LastSettings(dict(last.settings), {str(name): str(what) for name, what in dict(last.left_out).items()})
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise BadSetting(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, TypeError, RecursionError):
        raise BadSetting(f"{path} is damaged. Crawl once with the seeds and settings, which replaces it.") from None


def write_last(folder: Path, last: LastSettings) -> None:
    """Whole or not at all, even if several workers write at once."""
    text = json.dumps(last._asdict(), indent=2, ensure_ascii=False) + "\n"
    _write_note(folder / LAST_SETTINGS, text.encode(errors="backslashreplace"))
    open_bodies(folder)._share_note(LAST_SETTINGS)


def last_plan(folder: Path, database_url: str | None) -> dict[str, Any] | None:
    """What the catalogue recorded of its latest run, for a folder from before there was such a file."""
    if not any((folder / name).is_file() for name in (CATALOGUE, CRAWL_ID)):
        return None
    with closing(open_for_reading(folder, database_url)) as db:
        columns = "plan, settings" if db.format > 1 else "plan"
        parts = db.query(f"SELECT {columns} FROM runs ORDER BY id DESC LIMIT 1")[0]
    return {name: value for part in parts for name, value in json.loads(part or "{}").items()}
