"""Earlier captures: set aside when a body changes, brought back, and thinned out at the end of a run."""

from collections.abc import Sequence

from crawler_project.store.backends.database import Database
from crawler_project.store.bodies import Bodies
from crawler_project.store.names import dom_name, file_name, screenshot_name, version_name
from crawler_project.store.records import RENDERED, SCREENSHOT, SERVED

_AT_ONCE = 500  # digests


def set_aside(db: Database, run: int, changed: Sequence[tuple[int, str, str]]) -> None:
    """Turns current captures, given as (entry, kind, digest), into versions. Only the first in each run is kept."""
    db.run_many(
        "UPDATE captures SET replaced = ?, path = ? WHERE entry = ? AND kind = ? AND replaced = 0 AND NOT EXISTS"
        " (SELECT 1 FROM captures AS c WHERE c.entry = captures.entry AND c.kind = captures.kind AND c.replaced = ?)",
        [(run, version_name(sha256), entry, kind, run) for entry, kind, sha256 in changed],
    )


def pin(db: Database, run: int, entries: Sequence[int]) -> None:
    """Marks what this run has replaced with much less text. It may be the last good version."""
    db.query_in(f"UPDATE captures SET pinned = 1 WHERE replaced = {run:d} AND entry IN (?)", entries)


def set_screenshots_aside(db: Database, run: int, entries: Sequence[int]) -> dict[int, str]:
    """For pages that are about to get a new version. Gives the path that each screenshot had."""
    current = f"FROM captures WHERE kind = '{SCREENSHOT}' AND replaced = 0 AND entry IN (?)"
    rows = db.query_in(f"SELECT entry, path, sha256 {current}", entries)
    set_aside(db, run, [(entry, SCREENSHOT, sha256) for entry, _, sha256 in rows])
    db.query_in(f"DELETE {current}", [entry for entry, _, _ in rows])  # if this run had set one aside already
    return {entry: path for entry, path, _ in rows}


def bring_back(db: Database, bodies: Bodies, run: int, entry: int, url: str) -> list[str]:
    """Undoes what this run did to an entry's captures. Gives the files to remove once that is committed."""
    # A DOM or screenshot that is new in this run has no earlier version to restore, so it is deleted.
    first = "DELETE FROM captures WHERE entry = ? AND kind <> ? AND replaced = 0 AND run = ? RETURNING path"
    unwanted = [path for (path,) in db.query(first, entry, SERVED, run)]
    earlier = "SELECT kind, content_type, path FROM captures WHERE entry = ? AND replaced = ?"
    for kind, media_type, version in db.query(earlier, entry, run):
        path = {RENDERED: dom_name(url), SCREENSHOT: screenshot_name(url)}.get(kind) or file_name(url, media_type)
        where = "entry = ? AND kind = ? AND replaced = ?"
        for current, sha256 in db.query(f"SELECT path, sha256 FROM captures WHERE {where}", entry, kind, 0):
            bodies.keep_version(current, sha256)  # until the commit, the catalogue still names it
        try:
            bodies.copy(version, path)
        except FileNotFoundError:  # it was damaged before this run
            continue
        unwanted += [
            new for (new,) in db.query(f"SELECT path FROM captures WHERE {where}", entry, kind, 0) if new != path
        ]
        db.query(f"DELETE FROM captures WHERE {where}", entry, kind, 0)
        db.query(f"UPDATE captures SET replaced = 0, path = ? WHERE {where}", path, entry, kind, run)
    return unwanted


def undo_uncommitted(db: Database, bodies: Bodies, run: int) -> None:
    """Restores each file that a killed process replaced without committing, unless it matches its row again.

    Call it before `thin_out`, which would remove the earlier body from versions/.
    """
    sql = (
        "SELECT path, sha256, size FROM entries JOIN captures ON entry = id AND replaced = 0 WHERE entries.run = ?"
        f" AND (kind <> '{SERVED}' OR coalesce(change, '') NOT IN ('new', 'changed', 'unchanged'))"
    )
    for path, sha256, size in db.stream(sql, run):
        if bodies.has(version_name(sha256), size) and not bodies.has_survived(path, sha256):
            bodies.copy(version_name(sha256), path)


def thin_out(db: Database, bodies: Bodies, keep: int) -> None:
    """Leaves the latest `keep` versions of each URL, and their files. Only pinned versions push out a pinned one."""
    dropped = db.query(
        "DELETE FROM captures WHERE replaced > 0 AND ? <= (SELECT count(*) FROM captures AS later"
        " WHERE later.entry = captures.entry AND later.kind = captures.kind AND later.replaced > captures.replaced"
        " AND later.pinned >= captures.pinned) RETURNING sha256",
        keep,
    )
    if bodies.is_remote:
        release(db, bodies, list({digest for (digest,) in dropped}))
        return
    for digests in bodies.by_digest():
        used = db.query_in("SELECT sha256 FROM captures WHERE replaced > 0 AND sha256 IN (?)", digests)
        for digest in set(digests).difference(digest for (digest,) in used):
            bodies.remove(version_name(digest))


def release(db: Database, bodies: Bodies, digests: list[str]) -> None:
    """Deletes from the bucket those bodies that no capture uses. The frontier is empty, so no worker can add a use."""
    db.allow_long_pause()
    for start in range(0, len(digests), _AT_ONCE):
        some = digests[start : start + _AT_ONCE]
        used = db.query_in("SELECT DISTINCT sha256 FROM captures WHERE sha256 IN (?)", some)
        bodies.release(set(some).difference(digest for (digest,) in used))
