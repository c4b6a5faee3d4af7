"""Notices when many different pages turn into one answer, such as a maintenance notice or a login page.

The first of them cannot be told from an edit, so each change is recorded in a way that can be undone.
"""

from collections.abc import Sequence
from typing import NamedTuple

from crawler_project.extract.fingerprints import UNTIL_LANDED
from crawler_project.store.backends.database import Database
from crawler_project.store.bodies import Bodies
from crawler_project.store.frontier import versions
from crawler_project.store.readers.pages import IS_PAGE
from crawler_project.store.records import Progress, State
from crawler_project.web.reasons import Reason

# (pages, share of the site's pages). An answer is suspect once it reaches both numbers of any pair.
_MANY = ((3, 0.5), (5, 0.25), (10, 0.05), (100, 0.0))
_LINK_COLUMNS = "source, target, kind, text, fragments"


class Replacement(NamedTuple):
    entry: int
    answer: str
    earlier: str  # the digest of the content that `answer` replaced


def noted(db: Database, entries: Sequence[int]) -> set[int]:
    return {entry for (entry,) in db.query_in("SELECT entry FROM replacements WHERE entry IN (?)", entries)}


def note(db: Database, replacements: Sequence[Replacement]) -> None:
    """Records replacements, and backs up the entries' links for an undo. Call it before the links are replaced."""
    ids = {replacement.entry for replacement in replacements}
    ids -= noted(db, list(ids))
    db.query_in(f"INSERT INTO replaced_links SELECT {_LINK_COLUMNS} FROM links WHERE source IN (?)", list(ids))
    db.run_many(
        "INSERT INTO replacements VALUES (?, ?, ?) ON CONFLICT (entry) DO UPDATE SET answer = excluded.answer",
        replacements,
    )


def note_landing(db: Database, redirects: Sequence[int], answer: str) -> None:
    """Gives redirects the answer of their final page, so that different targets with one content count as one."""
    sql = f"UPDATE replacements SET answer = ? WHERE entry = ? AND answer LIKE '{UNTIL_LANDED}%'"
    db.run_many(sql, [(answer, entry) for entry in redirects])


def condemn(db: Database, redirects: Sequence[int]) -> set[str]:
    """Marks for undoing, however few they are, the saved pages that now redirect to an error page or a bot check."""
    answers = {answer for (answer,) in db.query_in("SELECT answer FROM replacements WHERE entry IN (?)", redirects)}
    db.run_many("INSERT INTO same_answers VALUES (?) ON CONFLICT DO NOTHING", [(answer,) for answer in answers])
    return answers


class SameAnswers:
    def __init__(self, db: Database, bodies: Bodies) -> None:
        self._db, self._bodies = db, bodies
        self._pages: int | None = None

    def undo(self, answers: set[str], progress: Progress, run: int) -> list[str]:
        """Restores the pages that gave one of `answers`, if they are many. Gives the files to remove later."""
        db, unwanted = self._db, []
        sql = "SELECT answer, count(DISTINCT earlier) FROM replacements WHERE answer IN (?) GROUP BY 1"
        found = {answer for answer, count in db.query_in(sql, list(answers)) if self._is_many(count, run)}
        db.run_many("INSERT INTO same_answers VALUES (?) ON CONFLICT DO NOTHING", [(answer,) for answer in found])
        for (answer,) in db.query_in("SELECT answer FROM same_answers WHERE answer IN (?)", list(answers)):
            sql = "SELECT id, url, location, title FROM replacements JOIN urls ON id = entry WHERE answer = ?"
            members = db.query(sql, answer)
            for entry, url, location, title in members:
                unwanted += versions.bring_back(db, self._bodies, run, entry, url)
                self._restore(
                    entry, f"a redirect to {location.partition('?')[0]}" if location else title and f"“{title}”"
                )
            progress.failed += len(members)
        return unwanted

    def _is_many(self, count: int, run: int) -> bool:
        if count >= _MANY[0][0] and self._pages is None:
            # Not those that this run added, such as a login page for each redirect.
            sql = f"SELECT count(*) FROM urls WHERE {IS_PAGE} AND NOT (run = ? AND coalesce(change, '') = 'new')"
            self._pages = self._db.value(sql, run)
        return any(count >= least and count >= share * (self._pages or 0) for least, share in _MANY)

    def _restore(self, entry: int, detail: str | None) -> None:
        db = self._db
        db.query("DELETE FROM links WHERE source = ?", entry)
        db.query(f"INSERT INTO links ({_LINK_COLUMNS}) SELECT * FROM replaced_links WHERE source = ?", entry)
        db.query("DELETE FROM replaced_links WHERE source = ?", entry)
        db.query("DELETE FROM replacements WHERE entry = ?", entry)
        db.query(
            "UPDATE entries SET state = ?, reason = ?, detail = ?, change = NULL, location = NULL, read_as = NULL,"
            " content_type = (SELECT content_type FROM captures WHERE entry = ? AND kind = 'served' AND replaced = 0)"
            " WHERE id = ?",
            State.FAILED.value, Reason.SAME_ANSWER.value, detail, entry, entry,
        )  # fmt: skip
