"""SHARED_LIMITS: what a whole run has spent, and how many more pages its workers may take.

The invariant: the pages that are settled and the pages that are held never exceed MAX_PAGES together.
Settling moves a page from the one count to the other, so only a claim can raise their sum.
"""

import math

from crawler_project.store.backends.database import Database
from crawler_project.store.records import Limits, Spent
from crawler_project.web.roles import CHECK, LOADED

_HELD = f"SELECT count(*) FROM entries WHERE worker IS NOT NULL AND roles & {LOADED | CHECK} = 0"


def record_spent(db: Database, run: int, spent: Spent) -> None:
    sql = "UPDATE runs SET pages = pages + ?, files = files + ?, new_bytes = new_bytes + ? WHERE id = ?"
    if spent.settled:
        db.query(sql, spent.pages, spent.files, spent.bytes, run)


def pages_left(db: Database, run: int, limits: Limits, now: float) -> tuple[float, Spent]:
    """How many URLs other than assets the caller may claim. Other claims wait until its transaction ends."""
    if db.shared:
        db.query("SELECT 1 FROM meta WHERE name = 'last worker' FOR UPDATE")
    sql = f"SELECT ({_HELD}), started_at, done, pages, files, new_bytes FROM runs WHERE id = ?"
    ((held, started_at, *counts),) = db.query(sql, run)  # one statement, so no page is missed between the counts
    spent = Spent(*counts)
    spent.seconds = now - started_at
    left = limits.pages - spent.pages if limits.pages else math.inf
    if limits.bytes:
        at_this_size = (limits.bytes - spent.bytes) * spent.files / spent.bytes if spent.bytes else math.inf
        left = min(left, at_this_size, max(1, spent.files))  # few files say little of the next ones' size
    return left - held, spent
