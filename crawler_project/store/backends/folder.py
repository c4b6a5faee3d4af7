"""OUTPUT_DIR: finding its catalogue, and keeping a second crawl out."""

import os
import re
import secrets
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from crawler_project.errors import BadSetting, CrawlError, cannot_write, missing_extra
from crawler_project.store.backends.database import REMEDY, Database
from crawler_project.store.backends.sqlite import Sqlite
from crawler_project.store.backends.upgrade import show_as_current, upgrade
from crawler_project.store.bodies import Bodies
from crawler_project.store.names import CATALOGUE, CRAWL_ID, CRAWLS_OWN
from crawler_project.store.s3.cache import open_bodies, url_of
from crawler_project.system.files import reachable, remove_lock, take_lock
from crawler_project.web.text import printable

if TYPE_CHECKING:
    from crawler_project.store.backends.postgres import Postgres


MANIFEST = ".sitecrawl-export"


def holds_a_crawl(folder: Path) -> bool:
    return os.path.isfile(folder / CATALOGUE) or os.path.isfile(folder / CRAWL_ID)


def delete_crawl(folder: Path) -> None:
    """Leaves the user's own files, and the folder if it has any. Raises CrawlError while a crawl runs there."""
    _check_kind(folder, None)
    if not (lock := take_lock(folder / "crawl.lock")):
        raise CrawlError(f"{folder} is in use by a crawl.")
    try:
        own = [path for path in folder.iterdir() if CRAWLS_OWN.fullmatch(path.name) and path.name != "crawl.lock"]
        for path in sorted(own, key=lambda path: path.name == CATALOGUE):  # so that what a kill leaves is still found
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(reachable(path, with_contents=True))
            else:
                path.unlink(missing_ok=True)
    finally:
        remove_lock(lock)
    with suppress(OSError):
        folder.rmdir()


def open_for_crawl(folder: Path, database_url: str | None, cleanup: ExitStack) -> Database:
    """Creates what is missing, and upgrades what is old. Closing `cleanup` closes it and frees the folder."""
    _check_kind(folder, database_url)
    db = _open_for_writing(folder, database_url, cleanup)
    upgrade(db)
    return db


def _open_for_writing(folder: Path, database_url: str | None, cleanup: ExitStack) -> Database:
    try:
        if database_url:
            return _join_shared(folder, database_url, cleanup)
        folder.mkdir(parents=True, exist_ok=True)
        lock = take_lock(folder / "crawl.lock")
    except OSError as error:
        raise cannot_write(folder, error) from None
    if not lock:
        raise CrawlError(f"{folder} is in use by another crawl. Wait for it, or set another OUTPUT_DIR.")
    cleanup.callback(lock.release)
    db = Sqlite(folder / CATALOGUE, write=True)
    cleanup.callback(db.close)
    return db


def open_for_reading(folder: Path, database_url: str | None) -> Database:
    """Writes nothing, and works while a crawl runs."""
    _check_kind(folder, database_url)
    db: Database
    if database_url and (folder / CRAWL_ID).is_file():
        db = shared = _connect(database_url, write=False)
        found = shared.use_crawl(_read_id(folder), create=False)
    elif (folder / CATALOGUE).is_file():
        db = local = Sqlite(folder / CATALOGUE, write=False)
        found = not local.empty
    else:
        raise _no_crawl(folder)
    if not (found and db.value("SELECT max(id) FROM runs")):
        db.close()
        raise _no_crawl(folder)
    show_as_current(db)
    return db


def _no_crawl(folder: Path) -> CrawlError:
    if url := url_of(folder):
        return CrawlError(f"{url} holds no crawl that is in this database. Give the DATABASE_URL that the workers had.")
    return CrawlError(f"{folder} holds no crawl. Name the crawl's folder with --dir FOLDER, or -s OUTPUT_DIR=FOLDER.")


def _check_kind(folder: Path, database_url: str | None) -> None:
    if database_url and os.path.exists(folder / CATALOGUE):
        raise BadSetting(f"DATABASE_URL: {folder} holds a crawl on SQLite. Unset it, or set another OUTPUT_DIR.")
    if not database_url and (os.path.exists(folder / CRAWL_ID) or url_of(folder)):
        raise BadSetting(f"DATABASE_URL: {folder} holds a crawl on PostgreSQL, so this must name its database.")


def _connect(url: str, *, write: bool) -> "Postgres":
    try:
        from crawler_project.store.backends.postgres import Postgres
    except ImportError:
        raise missing_extra("DATABASE_URL", "postgres") from None
    return Postgres(url, write=write)


def _join_shared(folder: Path, url: str, cleanup: ExitStack) -> Database:
    db = _connect(url, write=True)
    cleanup.callback(db.close)
    folder.mkdir(parents=True, exist_ok=True)
    bodies = open_bodies(folder)
    db.transact(lambda: _agree_on_id(db, folder, bodies))
    # Files without their tables mean the wrong database; starting afresh would split the crawl.
    if not db.use_crawl(_read_id(folder), create=not bodies.holds_any()):
        raise BadSetting(
            f"DATABASE_URL: {db.name} does not hold the crawl that {url_of(folder) or folder}/{CRAWL_ID} names."
        )
    if bodies.is_remote:
        db.transact(lambda: _index_digests(db))
    return db


def _agree_on_id(db: Database, folder: Path, bodies: Bodies) -> None:
    """Not every object store can create an object only if it is absent, so workers take turns in the database."""
    db.query("SELECT pg_advisory_xact_lock(hashtext(?))", url_of(folder) or str(folder))
    bodies.fetch_note(CRAWL_ID)
    if not (folder / CRAWL_ID).exists():
        _write_id(folder)
    bodies.share_note(CRAWL_ID)  # every time, so that a key that cannot write is refused before any request


def _index_digests(db: Database) -> None:
    """Indexes the digests, since an object is deleted only when no capture has its digest.

    It looks for the index first, because CREATE INDEX would wait for running workers.
    """
    db.query("SELECT pg_advisory_xact_lock(hashtext(current_schema()))")
    if not db.value("SELECT to_regclass('all_bodies')"):
        db.query("CREATE INDEX all_bodies ON captures USING hash (sha256)")


def _write_id(folder: Path) -> None:
    """If several workers start together, only one id is kept: `os.link` fails if the name exists."""
    crawl_id = secrets.token_hex(8)
    draft = folder / f"{CRAWL_ID}.{crawl_id}"
    draft.write_text(crawl_id + "\n", "utf-8")
    with suppress(FileExistsError):
        os.link(draft, folder / CRAWL_ID)
    draft.unlink()


def _read_id(folder: Path) -> str:
    crawl_id = (folder / CRAWL_ID).read_text("utf-8", "replace").strip()
    if not re.fullmatch("[0-9a-f]{16}", crawl_id):
        raise CrawlError(f"{folder / CRAWL_ID} is damaged: it holds no crawl id. {REMEDY}")
    return crawl_id


def check_not_in_export(folder: Path) -> None:
    """Refuses a new crawl whose files would mix with an export's. A crawl that already exists there may continue."""
    place = Path(os.path.realpath(folder))
    if any(os.path.isfile(place / name) for name in (CATALOGUE, CRAWL_ID)):
        return
    for export in (place, *place.parents):
        if os.path.isfile(export / MANIFEST):
            where = "is an export" if export == place else f"lies inside the export {export}"
            raise BadSetting(printable(f"OUTPUT_DIR: {folder} {where}. Name a folder outside it, with --dir."))
