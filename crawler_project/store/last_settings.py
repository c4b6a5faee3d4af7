"""`crawl.settings`: the settings of a folder's last crawl.

It is a file and not a table, because it must name the database before that can be opened.
"""

import json
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from crawler_project.errors import BadSetting, CrawlError
from crawler_project.store.backends.folder import CATALOGUE, CRAWL_ID, open_for_reading
from crawler_project.store.bodies import write_note
from crawler_project.store.names import LAST_SETTINGS
from crawler_project.store.s3.cache import open_bodies
from crawler_project.system import files

SECRETS = ("HTTPAUTH_USER", "HTTPAUTH_PASS", "DEFAULT_REQUEST_HEADERS", "SEEDS")  # by which a crawl signs in
_SIGN_IN = ("LOGIN_URL", "COOKIES_FILE", "SIGNED_IN")


class LastSettings(NamedTuple):
    settings: dict[str, Any]  # as `-s` or CONFIG would give them
    left_out: dict[str, str]  # each setting that was not stored whole, and what of it is missing
    earlier: tuple["LastSettings", ...] = ()  # those of the folder's other seeds, the latest first
    private: bool = False  # some run has signed in

    @property
    def jobs(self) -> list["LastSettings"]:
        """Each set of seeds with its own settings, the latest first."""
        return [LastSettings(self.settings, self.left_out), *self.earlier] if self.settings else []

    @property
    def has_secrets(self) -> bool:
        """Whether running the job again needs a secret that was not stored."""
        return "LOGIN_URL" in self.settings or any(name in self.left_out for name in SECRETS)


def read_last(folder: Path) -> LastSettings | None:
    """Raises BadSetting if the file is damaged. Anyone may have written it: see config/storable.py."""
    path = folder / LAST_SETTINGS
    try:
        stored = dict(json.loads(path.read_bytes()))
        last = _job(stored)
        has_signed_in = last.has_secrets or any(name in last.settings for name in _SIGN_IN)
        earlier = tuple(map(_job, stored.get("earlier", ())))
        return last._replace(earlier=earlier, private=bool(stored.get("private")) or has_signed_in)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise BadSetting(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, TypeError, KeyError, RecursionError):
        raise BadSetting(f"{path} is damaged. Crawl once with the seeds and settings, which replaces it.") from None


def _job(stored: dict[str, Any]) -> LastSettings:
    return LastSettings(
        dict(stored["settings"]), {str(name): str(what) for name, what in dict(stored["left_out"]).items()}
    )


def is_private(folder: Path) -> bool:
    """Whether the crawl may hold signed-in content. If the settings file is damaged, assume that it does."""
    try:
        return bool((last := read_last(folder)) and last.private)
    except BadSetting:
        return True


def make_private(folder: Path) -> None:
    """Closes the folder to other users, and notes that its exports are to be closed too. Raises CrawlError."""
    try:
        files.make_private(folder)
        if not is_private(folder):
            write_last(folder, (read_last(folder) or LastSettings({}, {}))._replace(private=True))
    except OSError as error:
        raise CrawlError(
            f"Cannot close {folder} to other users: {error.strerror}. Name a folder of your own."
        ) from None


def write_last(folder: Path, last: LastSettings) -> None:
    """Writes the file atomically, even if several workers write at once."""
    stored: dict[str, Any] = {"settings": last.settings, "left_out": last.left_out}
    if last.earlier:
        stored["earlier"] = [{"settings": job.settings, "left_out": job.left_out} for job in last.earlier]
    if last.private:
        stored["private"] = True
    text = json.dumps(stored, indent=2, ensure_ascii=False) + "\n"
    write_note(folder / LAST_SETTINGS, text.encode(errors="backslashreplace"))
    open_bodies(folder).share_note(LAST_SETTINGS)


def last_plan(folder: Path, database_url: str | None) -> dict[str, Any] | None:
    """What the catalogue recorded of its latest run, for a folder from before there was such a file."""
    if not any((folder / name).is_file() for name in (CATALOGUE, CRAWL_ID)):
        return None
    with closing(open_for_reading(folder, database_url)) as db:
        parts = db.query("SELECT plan, settings FROM runs ORDER BY id DESC LIMIT 1")[0]
    return {name: value for part in parts for name, value in json.loads(part or "{}").items()}
