"""Records what became of the tasks that a worker took."""

from collections.abc import Sequence

from crawler_project.policy.sampling import Score
from crawler_project.store import redirects
from crawler_project.store.captures import save_copies
from crawler_project.store.frontier import same_answers, versions
from crawler_project.store.frontier.guesses import excused
from crawler_project.store.frontier.ledger import Ledger
from crawler_project.store.frontier.rows import Entry
from crawler_project.store.recent import Recent
from crawler_project.store.records import RENDERED, Copy, Outcome, Spent, State
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import CHECK, GUESS

# A cookie gate sends the visitor back to where they were, so a loop is walked again before it counts.
_LAPS = 2
ONCE_MORE = "ON CONFLICT (entry) DO UPDATE SET failed_at = excluded.failed_at"


def _outdates_dom(entry: Entry, outcome: Outcome) -> bool:
    """A page that was not rendered this time keeps its DOM for as long as it is served the same."""
    if outcome.dom:
        return outcome.dom.sha256 != entry.dom_sha256
    return outcome.copy is not None and outcome.copy.sha256 != entry.sha256


def _is_new_version(entry: Entry, outcome: Outcome) -> bool:
    return outcome.copy is not None and (outcome.copy.sha256 != entry.sha256 or _outdates_dom(entry, outcome))


def _has_new_links(outcome: Outcome) -> bool:
    return outcome.links is not None and not outcome.has_stored_links


class Settlement:
    def __init__(self, ledger: Ledger, worker: int, ids: Recent[int], now: float) -> None:
        self._ledger, self._rows, self._db = ledger, ledger.rows, ledger.db
        self._worker, self._ids, self._now = worker, ids, now
        self._compares_answers = ledger.run > 1 and not ledger.plan.allow_same_answer
        self.replaced_files: list[str] = []  # to remove once this is committed
        self.answers: set[str] = set()  # fingerprints of the responses that replaced a saved copy
        self.spent = Spent()
        self._failed: list[int] = []  # in order
        self._stored: set[int] = set()  # the entries whose captures and links are written

    def own(self, outcomes: Sequence[Outcome]) -> list[tuple[Entry, Outcome]]:
        """The outcomes whose captures and links no other worker can touch, so that `store` needs no lock for them."""
        first = {outcome.task.id: outcome for outcome in reversed(outcomes)}
        if self._ledger.run > 1:  # any worker may undo a replacement
            for row_id in same_answers.noted(self._db, list(first)):
                del first[row_id]
        self._rows.load_ids(first)
        pairs = [(self._rows.by_id[row_id], outcome) for row_id, outcome in reversed(first.items())]
        return [(entry, outcome) for entry, outcome in pairs if entry.worker == self._worker]

    def record(self, outcomes: Sequence[Outcome]) -> None:
        self._rows.load_ids(outcome.task.id for outcome in outcomes)
        held = []
        for outcome in outcomes:
            entry = self._rows.by_id[outcome.task.id]
            if entry.worker == self._worker:
                entry.worker = None
                held.append((entry, outcome))
            else:
                self._disown(entry, outcome)
        self.store([(entry, outcome) for entry, outcome in held if entry.id not in self._stored])
        self._note_answers(held)
        for entry, outcome in held:
            self._rows.settled.add(entry)
            self._settle(entry, excused(outcome, self._ledger.plan.rules.scope.scope))
            if _has_new_links(outcome):
                entry.read_as = outcome.read_as if outcome.copy else None
        times = [(row_id, self._now + number * 1e-6) for number, row_id in enumerate(self._failed)]
        self._db.run_many(f"INSERT INTO failures VALUES (?, ?) {ONCE_MORE}", times)

    def store(self, held: list[tuple[Entry, Outcome]]) -> None:
        if not held:
            return
        self._stored.update(entry.id for entry, _ in held)
        self._keep_what_is_replaced(held)
        copies = [(entry.id, copy) for entry, o in held for copy in (o.copy, o.dom, o.screenshot) if copy]
        save_copies(self._db, self._ledger.run, copies)
        self._store_links({entry.id: outcome for entry, outcome in held if _has_new_links(outcome)})
        for url, entry in self._rows.by_url.items():
            self._ids.put(url, entry.id)

    def _keep_what_is_replaced(self, held: list[tuple[Entry, Outcome]]) -> None:
        earlier = [(e, e.sha256, outcome) for e, outcome in held if e.sha256 and e.change != "new"]
        changed = [(e.id, o.copy.kind, digest) for e, digest, o in earlier if o.copy and o.copy.sha256 != digest]
        outdated = [(e, e.dom_sha256, o) for e, _, o in earlier if e.dom_sha256 and _outdates_dom(e, o)]
        versions.set_aside(
            self._db, self._ledger.run, changed + [(e.id, RENDERED, digest) for e, digest, _ in outdated]
        )
        self.replaced_files += [e.dom_path for e, _, outcome in outdated if e.dom_path and not outcome.dom]
        self._keep_screenshots({e.id: o for e, _, o in earlier if e.dom_sha256 and _is_new_version(e, o)})
        versions.pin(self._db, self._ledger.run, [e.id for e, _, outcome in earlier if outcome.loses_text])
        if not self._compares_answers:
            return
        were_there = [(e, e.dom_sha256 or d, o) for e, d, o in earlier if e.state not in (State.GONE, State.REDIRECT)]
        swaps = [(e.id, o.swap or (o.answer, digest)) for e, digest, o in were_there]
        same_answers.note(self._db, [same_answers.Replacement(row, new, old) for row, (new, old) in swaps if new])

    def _note_answers(self, held: list[tuple[Entry, Outcome]]) -> None:
        for entry, outcome in held if self._compares_answers else ():
            is_no_page = outcome.cause and outcome.cause.reason in (Reason.HELD_BACK, Reason.BOT_CHECK)
            if answer := outcome.swap[0] if outcome.swap else outcome.answer:
                self.answers.add(answer)
            if entry.hops and not outcome.location and (outcome.answer or is_no_page):
                way = [hop.id for hop in redirects.chain(entry, self._redirect_before, entry.hops)[1:]]
                if outcome.answer:
                    same_answers.note_landing(self._db, way, outcome.answer)
                else:
                    self.answers |= same_answers.condemn(self._db, way)

    def _keep_screenshots(self, changed: dict[int, Outcome]) -> None:
        """A screenshot goes with its page's version. Of a page that has not changed, the latest is kept."""
        paths = versions.set_screenshots_aside(self._db, self._ledger.run, list(changed)) if changed else {}
        self.replaced_files += [path for entry, path in paths.items() if not changed[entry].screenshot]

    def _redirect_before(self, entry: Entry) -> Entry | None:
        self._rows.load_ids([entry.parent or 0])
        return self._rows.by_id.get(entry.parent or 0)

    def _disown(self, entry: Entry, outcome: Outcome) -> None:
        """Another worker has taken over the lease. If our file may have overwritten a newer one, refetch the URL."""
        if outcome.copy and entry.due is None and entry.sha256 != outcome.copy.sha256:
            self._ledger.enrol(entry)
            self._ledger.queue(entry)

    def _settle(self, entry: Entry, outcome: Outcome) -> None:
        ledger, state = self._ledger, outcome.state
        if outcome.attempts is not None:
            entry.attempts = outcome.attempts
        if state is None:
            entry.due = self._now + outcome.retry_in if outcome.retry_in else 0.0
            return
        if outcome.task.score == Score.ASKED_AGAIN and not outcome.copy:
            ledger.leave_frontier(entry)
            return
        entry.roles = entry.roles & ~CHECK | outcome.task.roles & CHECK  # as it was asked for
        if outcome.status or state == State.FAILED:
            entry.status, entry.elapsed = outcome.status, outcome.elapsed
        if not entry.path:
            entry.content_type = outcome.content_type
        if outcome.copy:
            self._note_copy(entry, outcome.copy)
            if entry.change == "unchanged" and entry.dom_sha256 and _outdates_dom(entry, outcome):
                entry.change = "changed"
        if state == State.SKIPPED and outcome.cause:
            ledger.skip(entry, outcome.cause)
        else:
            self._conclude(entry, state, outcome.cause)
            entry.location, entry.href = outcome.location, outcome.href or entry.href
        ledger.progress.failed += state in (State.FAILED, State.BROKEN, State.GONE)
        ledger.progress.done += 1
        self.spent.add(outcome)
        if state == State.REDIRECT:
            self._check_redirect(entry)
        if entry.depth < outcome.task.depth or entry.roles != outcome.task.roles:
            ledger.reconsider(entry, outcome.task.roles)

    def _note_copy(self, entry: Entry, copy: Copy) -> None:
        if entry.change not in ("new", "changed"):  # else this is a repair within the run
            is_new = entry.path is None or entry.state == State.GONE
            entry.change = "new" if is_new else "unchanged" if entry.sha256 == copy.sha256 else "changed"
        if entry.path and entry.path != copy.path:
            self.replaced_files.append(entry.path)
        entry.content_type = copy.content_type
        self._ledger.progress.bytes += copy.size

    def _conclude(self, entry: Entry, state: State, cause: Cause | None) -> None:
        if state == State.GONE or (state == State.BROKEN and entry.path and entry.status in (404, 410)):
            entry.change = None if entry.state == State.GONE else "gone"
            state = State.GONE
        elif state in (State.READ, State.CHECKED) and entry.path:
            state = State.SAVED
        elif state == State.REDIRECT and entry.path and entry.state != State.REDIRECT:
            entry.change = "moved"
        if state != State.REDIRECT and entry.change == "moved":  # the redirect was a gate, or a loop
            entry.change = None
        entry.state = state
        if state in (State.BROKEN, State.GONE, State.FAILED):
            entry.broken_since = entry.broken_since or self._ledger.run
            self._failed.append(entry.id)
        elif state != State.REDIRECT:  # a redirect keeps `broken_since`, as it may still be part of a loop
            entry.broken_since = None
        entry.reason, entry.detail = (cause.reason.value, cause.detail) if cause else (None, None)
        self._ledger.leave_frontier(entry)

    def _check_redirect(self, entry: Entry) -> None:
        # The last step of a loop comes back to a member, and adds none.
        chain = list(dict.fromkeys(redirects.chain(entry, self._next_hop, self._ledger.plan.max_redirects + 1)[1:]))
        loops = entry in chain
        if loops and chain[0].attempts < _LAPS:
            chain[0].attempts += 1
            self._ledger.queue(chain[0])
        elif loops and entry.roles == GUESS:
            return  # no page links there
        elif loops or entry.hops >= self._ledger.plan.max_redirects:
            self._ledger.progress.failed += 1
            for member in chain if loops else [entry]:
                self._conclude(member, State.BROKEN, Cause(Reason.REDIRECT_LOOP))
        elif entry.attempts < _LAPS and (gate := self._ledger.gate_before(entry)):
            # The gate was passed by another process, so this one may still lack its cookie.
            entry.attempts += 1
            if gate.due is None:
                self._ledger.queue(gate)
            self._ledger.queue(entry, self._now + entry.attempts)

    def _next_hop(self, entry: Entry) -> Entry | None:
        """What a redirect leads to, if that is a redirect too, and settled in this run."""
        self._rows.load_urls([entry.location or ""])
        target = self._rows.by_url.get(entry.location or "")
        settled = target and target.due is None and target.run == self._ledger.run
        return target if target and settled and target.state == State.REDIRECT else None

    def _store_links(self, linked: dict[int, Outcome]) -> None:
        wanted = set().union(*(outcome.links or () for outcome in linked.values()))
        by_url, recent = self._rows.by_url, self._ids.get
        ids = {url: recent(url) or (by_url[url].id if url in by_url else 0) for url in wanted}
        unknown = [url for url, found in ids.items() if not found]
        for url, found in self._db.query_in("SELECT url, id FROM entries WHERE url IN (?)", unknown):
            ids[url] = found
            self._ids.put(url, found)
        self._db.query_in("DELETE FROM links WHERE source IN (?)", list(linked))
        rows = []
        for source, outcome in linked.items():
            text, fragments, kinds = (outcome.texts or {}).get, (outcome.fragments or {}).get, outcome.links or {}
            rows += [(source, ids[url], kind, text(url), fragments(url)) for url, kind in kinds.items() if ids[url]]
        self._db.insert("links", ("source", "target", "kind", "text", "fragments"), rows)
