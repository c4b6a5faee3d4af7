"""What rendering remembers of other pages. It is in the catalogue, so it holds across a resume and among workers."""

from crawler_project.store.backends.database import Database
from crawler_project.store.frontier.ledger import Ledger
from crawler_project.store.records import Batch, State
from crawler_project.web.roles import PUSHED

# The stages of a page that RENDER=auto did not render: passed over, found to need the browser, and queued again.
_PASSED, _OWED, _QUEUED = range(3)
_AT_ONCE = 2000
_PUSHES = (
    "WITH RECURSIVE way (id, steps) AS (SELECT id, 0 FROM entries WHERE id = ? UNION ALL"
    " SELECT e.parent, steps + CASE WHEN e.hops > 0 THEN 0 ELSE 1 END FROM way JOIN entries AS e ON e.id = way.id"
    " JOIN links ON source = e.parent AND target = e.id"
    f" WHERE (kind & {PUSHED} > 0 OR e.hops > 0) AND e.parent < e.id AND steps < ?) SELECT max(steps) FROM way"
)


def record(db: Database, batch: Batch) -> None:
    db.run_many(f"INSERT INTO passed_over VALUES (?, ?, {_PASSED}) ON CONFLICT DO NOTHING", batch.passed_over)
    gaining = [(family,) for family in batch.gaining]
    db.run_many(f"UPDATE passed_over SET stage = {_OWED} WHERE family = ? AND stage = {_PASSED}", gaining)


def go_back(ledger: Ledger) -> bool:
    """Queues again the pages that were passed over before their family proved to need the browser."""
    owed = [
        entry for (entry,) in ledger.db.query(f"SELECT entry FROM passed_over WHERE stage = {_OWED} LIMIT {_AT_ONCE}")
    ]
    ledger.db.query_in(f"UPDATE passed_over SET stage = {_QUEUED} WHERE entry IN (?)", owed)
    ledger.rows.load_ids(owed)
    for entry in filter(None, map(ledger.rows.by_id.get, owed)):
        if entry.state in (State.SAVED, State.READ):
            ledger.queue(entry)
    return bool(owed)


def is_owed(db: Database, entry: int) -> bool:
    return bool(db.read(lambda: db.value(f"SELECT 1 FROM passed_over WHERE entry = ? AND stage = {_QUEUED}", entry)))


def pushes_before(db: Database, entry: int, most: int) -> int:
    """How many of the last steps on the way to a page were a script's change of address. Redirects do not count."""
    return int(db.read(lambda: db.value(_PUSHES, entry, most)) or 0)
