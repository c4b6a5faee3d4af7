"""Which crawl a command means."""

import sys
from pathlib import Path

from crawler_project.errors import BadSetting
from crawler_project.system import console
from crawler_project.web.text import printable

_NAMED = 10  # folders in one message


def folder_named(given: str) -> Path | None:
    from crawler_project.config import values

    try:
        return values.optional(values.path)(given)
    except ValueError as error:
        raise BadSetting(f"OUTPUT_DIR: {error}.") from None


def crawl_here() -> Path:
    """The default folder if it holds a crawl, or else the only crawl that is here."""
    from crawler_project.store.backends.folder import holds_a_crawl
    from crawler_project.store.names import DEFAULT_FOLDER

    found = [folder for folder in (Path(), *_folders_in(Path()), *_folders_in(DEFAULT_FOLDER)) if holds_a_crawl(folder)]
    if DEFAULT_FOLDER in found:
        if others := [folder for folder in found if folder != DEFAULT_FOLDER]:
            print(f"Reading {DEFAULT_FOLDER}. Also here: {_choices(others)}", file=sys.stderr)
        return DEFAULT_FOLDER
    if found[1:]:
        raise BadSetting(f"There are {len(found)} crawls here. Add one of: {_choices(found)}")
    return found[0] if found else DEFAULT_FOLDER


def _folders_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*/"))


def _choices(folders: list[Path]) -> str:
    more = f", and {len(folders) - _NAMED:,} more" if folders[_NAMED:] else ""
    return printable(", ".join(f"--dir {console.quote(str(folder))}" for folder in folders[:_NAMED])) + more
