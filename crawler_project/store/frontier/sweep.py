"""The last step of a run: a look at what following links did not settle.

It takes up saved pages that nothing links to any more, URLs that changed settings now admit, pages
behind a cookie gate, and files that a power cut damaged.
"""

import time

from crawler_project.store.bodies import Bodies
from crawler_project.store.frontier.ledger import Ledger
from crawler_project.store.frontier.rows import Entry
from crawler_project.store.records import State
from crawler_project.web import roles
from crawler_project.web.reasons import BY_ANSWER, BY_RULE, Cause, Reason

_LEFT_OUT = (Reason.ACTS, Reason.VIEW)
_ROWS = 2000
_SECONDS = 0.2  # the limit of one step, since other workers wait for the crawl's lock meanwhile


class Sweep:
    def __init__(
        self, ledger: Ledger, bodies: Bodies, resumed_at: float | None, *, new_settings: bool, scope_moved: bool
    ) -> None:
        self._ledger, self._bodies = ledger, bodies
        self._resumed_at, self._new_settings = resumed_at or 0.0, new_settings
        self._rules_moved = bool(new_settings or scope_moved or resumed_at)

    def step(self, after: int) -> int | None:
        """Looks at some rows past id `after`; gives the last id seen, or None at the end."""
        ledger = self._ledger
        rethink = f"OR reason IS NOT NULL OR roles & {roles.CHECK} > 0" if self._rules_moved else ""
        last = min(after + _ROWS * 50, ledger.db.value("SELECT max(id) FROM entries") or 0)
        if after >= last:
            return None
        found = ledger.db.query(
            "SELECT id FROM urls WHERE id > ? AND id <= ?"
            f" AND (run < ? OR fetched_at < ? OR location IS NOT NULL {rethink}) ORDER BY id LIMIT {_ROWS}",
            after, last, ledger.run, self._resumed_at,
        )  # fmt: skip
        ledger.rows.load_ids(row_id for (row_id,) in found)
        deadline = time.monotonic() + _SECONDS
        for (row_id,) in found:
            entry = ledger.rows.by_id[row_id]
            if entry.run == ledger.run:
                self._check_again(entry)
            elif self._is_left_over(entry):
                self._take_up(entry)
            if time.monotonic() > deadline:
                return int(row_id)
        return int(found[-1][0]) if len(found) == _ROWS else last

    def _take_up(self, entry: Entry) -> None:
        """Queues an entry that nothing links to any more. It is skipped if it was found through an action or a view."""
        ledger = self._ledger
        ledger.rows.load_ids([entry.parent or 0])
        parent, was_learnt = ledger.rows.by_id.get(entry.parent or 0), bool(entry.base)
        ledger.enrol(entry)
        if cause := ledger.refuse_action(entry):
            ledger.skip(entry, cause)
        elif entry.reason in _LEFT_OUT and not (was_learnt or self._is_let_through(entry, entry.reason)):
            ledger.skip(entry, Cause(Reason(entry.reason), entry.detail))
        elif parent and parent.reason in _LEFT_OUT and not self._is_let_through(entry, Reason.VIEW):
            ledger.skip(entry, Cause(Reason.VIEW, "it was found only through a view"))
        else:
            ledger.admit(entry)

    def _is_let_through(self, entry: Entry, reason: str | None) -> bool:
        rules = self._ledger.plan.rules
        return reason in _LEFT_OUT and (rules.actions if reason == Reason.ACTS else rules.views).lets_through(entry.url)

    def _check_again(self, entry: Entry) -> None:
        is_reopened = entry.reason in BY_RULE or self._is_let_through(entry, entry.reason)
        if is_reopened or self._ledger.needs_more_than_a_check(entry):
            self._ledger.decide(entry)
        elif entry.attempts == 0 and self._ledger.gate_before(entry):
            entry.attempts = 1  # it was asked for before the gate gave its cookie
            self._ledger.queue(entry)
        elif entry.state == State.SAVED and entry.path and entry.change and self._is_damaged(entry, entry.path):
            self._ledger.queue(entry)

    def _is_damaged(self, entry: Entry, path: str) -> bool:
        files = [(path, entry.sha256), *([(entry.dom_path, entry.dom_sha256)] if entry.dom_path else [])]
        return (entry.fetched_at or 0) < self._resumed_at and not all(
            self._bodies.has_survived(*file) for file in files
        )

    def _is_left_over(self, entry: Entry) -> bool:
        plan = self._ledger.plan
        entry.roles &= ~roles.SEED  # it was another run's seed
        if entry.roles & roles.SITEMAP or plan.rules.refuse(entry.url, entry.depth, entry.roles):
            return False
        if not plan.only_new:
            # An asset is refreshed only while a page names it: many have a new name every night.
            kept = entry.state in (State.SAVED, State.FAILED) and bool(entry.roles & roles.PAGE)
            return kept and entry.url in plan.rules.scope.scope and self._depth_still_holds(entry)
        if entry.state == State.SAVED and entry.path:
            return not self._bodies.has(entry.path, entry.size or 0)
        reopened = BY_RULE | BY_ANSWER if self._new_settings else BY_RULE if self._rules_moved else ()
        unsaved = entry.state in (State.SKIPPED, State.READ)
        is_reopened = entry.reason in reopened or self._is_let_through(entry, entry.reason)
        return entry.state == State.FAILED or (unsaved and is_reopened)

    def _depth_still_holds(self, entry: Entry) -> bool:
        """Under a depth limit, only a page of this run confirms an earlier run's depth."""
        if self._ledger.plan.rules.depth.max_depth is None:
            return True
        rows = self._ledger.rows
        rows.load_ids([entry.parent or 0])
        parent = rows.by_id.get(entry.parent or 0)
        return parent is not None and parent.run == self._ledger.run and parent.depth <= entry.depth
