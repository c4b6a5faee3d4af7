"""Lets one worker at a time sign in for all. The session is stored encrypted, and only until the run ends."""

from typing import NamedTuple

from crawler_project.store.backends.database import Database
from crawler_project.store.frontier import leases


class Turn(NamedTuple):
    number: int
    is_mine: bool
    sealed: str | None = None  # the encrypted session; None while the other worker is still signing in


def take_turn(db: Database, worker: int, known: int) -> Turn:
    """Returns another worker's sign-in that is newer than number `known`, or else makes it this worker's turn."""

    def work() -> Turn:
        alive = leases.live(db, leases.lock(db))
        for number, owner, sealed in db.query("SELECT id, worker, sealed FROM sign_ins WHERE id > ?", known):
            # A dead worker's result may be hours old, or a failure that has since been fixed. So it counts only
            # if a worker that joined before it is still alive.
            if owner != worker and (owner in alive or (sealed and alive[0] < owner)):
                return Turn(number, False, sealed)
        number = max(db.value("SELECT max(id) FROM sign_ins") or 0, known) + 1
        db.query("DELETE FROM sign_ins")
        db.query("INSERT INTO sign_ins VALUES (?, ?, NULL)", number, worker)
        return Turn(number, True)

    return db.transact(work)


def publish(db: Database, number: int, sealed: str) -> None:
    db.transact(lambda: db.query("UPDATE sign_ins SET sealed = ? WHERE id = ?", sealed, number))
