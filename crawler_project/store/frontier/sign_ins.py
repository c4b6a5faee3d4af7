"""Lets one worker at a time sign in for all. What it gets is stored sealed, and only until the run ends."""

from typing import NamedTuple

from crawler_project.store.backends.database import Database
from crawler_project.store.frontier import leases


class Turn(NamedTuple):
    number: int
    is_mine: bool
    sealed: str | None = None  # None while the other worker is still at it


def take_turn(db: Database, worker: int, known: int) -> Turn:
    """Gives a session that is later than the `known` one, or else the turn to make it."""

    def work() -> Turn:
        alive = leases.live(db, leases.lock(db))
        for number, owner, sealed in db.query("SELECT id, worker, sealed FROM sign_ins WHERE id > ?", known):
            # What a worker left behind may be hours old, or a failure that has been mended since.
            if owner != worker and (owner in alive or (sealed and alive[0] < owner)):
                return Turn(number, False, sealed)
        number = max(db.value("SELECT max(id) FROM sign_ins") or 0, known) + 1
        db.query("DELETE FROM sign_ins")
        db.query("INSERT INTO sign_ins VALUES (?, ?, NULL)", number, worker)
        return Turn(number, True)

    return db.transact(work)


def publish(db: Database, number: int, sealed: str) -> None:
    db.transact(lambda: db.query("UPDATE sign_ins SET sealed = ? WHERE id = ?", sealed, number))
