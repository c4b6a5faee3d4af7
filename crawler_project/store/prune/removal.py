"""Carries out a prune.

One transaction removes the rows, and lists their files in `meta`. Only then do the files go. So whenever the process
dies, the catalogue names no missing file, and the list tells the next process what is left to remove.
"""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from crawler_project import waits
from crawler_project.errors import CrawlError, cannot_write
from crawler_project.store.backends.database import Database
from crawler_project.store.backends.folder import open_for_crawl
from crawler_project.store.bodies import Bodies
from crawler_project.store.frontier import leases
from crawler_project.store.meter import Meter
from crawler_project.store.prune.choice import Choice, Chooser, batches
from crawler_project.store.readers import corpus
from crawler_project.store.readers.catalogue import Catalogue
from crawler_project.store.records import State
from crawler_project.store.s3.cache import url_of
from crawler_project.system.files import take_lock

_LISTED = "pruned file "  # in `meta`, with the file's path; the value is its URL
_SET = "INSERT INTO meta VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value"


class Pruned(NamedTuple):
    assets: int
    versions: int
    gone: int  # pages and documents
    size: int  # bytes of the files
    skipped: int  # URLs that were never saved, and that no page names any more


def preview(catalogue: Catalogue, versions: int | None, gone: bool, progress: Meter) -> Pruned:
    return _outcome(catalogue, Chooser(catalogue, progress).choose(versions, gone=gone))


def prune(folder: Path, database_url: str | None, versions: int | None, gone: bool, progress: Meter) -> Pruned:
    """Raises CrawlError while a crawl runs in `folder`, which must hold one."""
    with ExitStack() as cleanup:
        db = _open(folder, database_url, cleanup)
        alone = partial(_alone, db, folder, _last_worker(db))
        alone(lambda: None)
        catalogue = cleanup.enter_context(Catalogue(folder, database_url))
        choice = Chooser(catalogue, progress).choose(versions, gone=gone)
        outcome = _outcome(catalogue, choice)
        alone(partial(_remove_rows, db, choice))
        for paths in batches(choice.version_files):
            alone(partial(catalogue.bodies.delete, paths))
        for listed in batches(_listed(db).items()):
            alone(partial(_remove_listed, db, catalogue.bodies, dict(listed)))
    return outcome


def clear_leftovers(db: Database, bodies: Bodies) -> None:
    """Removes the files that a killed prune left. Call it only when no other worker is writing."""
    with suppress(CrawlError):  # they stay listed
        for listed in batches(db.read(partial(_listed, db)).items()):
            db.transact(partial(_remove_listed, db, bodies, dict(listed)))


def _open(folder: Path, database_url: str | None, cleanup: ExitStack) -> Database:
    if database_url:
        return open_for_crawl(folder, database_url, cleanup)
    try:
        lock = take_lock(folder / "crawl.lock")
    except OSError as error:
        raise cannot_write(folder, error) from None
    if not lock:
        raise _in_use(folder)
    lock.release()
    db = open_for_crawl(folder, None, cleanup)
    db.query("PRAGMA synchronous = FULL")  # or a power cut could bring back rows whose files have gone
    return db


def _in_use(folder: Path, more: str = "") -> CrawlError:
    return CrawlError(f"A crawl is running in {url_of(folder) or folder}. Prune when it has ended{more}.")


def _last_worker(db: Database) -> str | None:
    return db.value("SELECT value FROM meta WHERE name = 'last worker'")


def _alone(db: Database, folder: Path, last_worker: str | None, work: Callable[[], None]) -> None:
    """On PostgreSQL nothing keeps a crawl from starting, so each step takes the workers' lock and looks for one."""

    def guarded() -> None:
        if leases.live(db, leases.lock(db)) or _last_worker(db) != last_worker:
            raise _in_use(folder, f"; a killed worker counts for {waits.LEASE:g} s")
        db.allow_long_pause()
        work()

    db.transact(guarded)


def _outcome(catalogue: Catalogue, choice: Choice) -> Pruned:
    paths = {*(capture.path for capture in choice.current), *choice.version_files}
    paths.update(_unused(catalogue.db, _listed(catalogue.db)))
    return Pruned(*choice.counts(), catalogue.bodies.size_of(paths), len(choice.skipped))


def _remove_rows(db: Database, choice: Choice) -> None:
    if not (choice.captures or choice.assets or choice.skipped):
        return
    db.run_many(_SET, [(_LISTED + capture.path, capture.url) for capture in choice.current])
    db.run_many("DELETE FROM captures WHERE entry = ? AND kind = ? AND replaced = ?", [c[:3] for c in choice.captures])
    emptied = list(choice.assets | choice.gone | choice.skipped)
    for name, column in (("links", "source"), ("replaced_links", "source"), ("replacements", "entry")):
        db.query_in(f"DELETE FROM {name} WHERE {column} IN (?)", emptied)
    db.query_in(f"UPDATE entries SET state = '{State.BROKEN}', read_as = NULL WHERE id IN (?)", list(choice.gone))
    db.query_in("DELETE FROM entries WHERE id IN (?)", list(choice.assets | choice.skipped))
    # A later entry may be given the id of one that has gone.
    db.query(
        "UPDATE entries SET parent = NULL WHERE parent IS NOT NULL"
        " AND NOT EXISTS (SELECT 1 FROM entries AS other WHERE other.id = entries.parent)"
    )
    db.query(_SET, "prunes", str(corpus.prunes(db) + 1))


def _listed(db: Database) -> dict[str, str]:
    """The URL of each file that is yet to be removed, by its path."""
    rows = db.query("SELECT name, value FROM meta WHERE name LIKE ?", f"{_LISTED}%")
    return {name.removeprefix(_LISTED): url for name, url in rows}


def _unused(db: Database, listed: dict[str, str]) -> set[str]:
    """The listed paths that no capture uses. A crawl may have saved a URL again since it was listed."""
    sql = "SELECT path FROM entries JOIN captures ON entry = id WHERE url IN (?)"
    return set(listed).difference(path for (path,) in db.query_in(sql, list(listed.values())))


def _remove_listed(db: Database, bodies: Bodies, listed: dict[str, str]) -> None:
    bodies.delete(_unused(db, listed))
    db.query_in("DELETE FROM meta WHERE name IN (?)", [_LISTED + path for path in listed])
