"""Decides where each URL stands, within one transaction.

Within a run, a URL's depth only falls and its roles only grow. Either change reopens a rule's
refusal, and spreads along the links already stored, so the result is that of the shortest paths
whatever the order in which pages arrived.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from crawler_project.policy.traps import family_of, rank_penalty
from crawler_project.policy.url_patterns import may_be_view
from crawler_project.store.backends.database import Database
from crawler_project.store.frontier.ranks import AFTER_ALL_PAGES, ASSET_RANK, STAGE_SIZE, deferred_rank
from crawler_project.store.frontier.rows import Entry, Rows
from crawler_project.store.records import Candidate, Plan, Progress, State
from crawler_project.web import roles
from crawler_project.web.links import Control
from crawler_project.web.reasons import BEFORE_ACTIONS, BY_RULE, BY_SOURCE, Cause, Reason

_NEVER_DOUBTFUL = roles.SEED | roles.LOADED | roles.SITEMAP | roles.CHECK


def _admits_again(candidate: Candidate, entry: Entry) -> bool:
    """The candidate passed rules that may have widened since the refusal."""
    return entry.due is None and not candidate.cause and (entry.reason in BY_RULE or entry.reason in BY_SOURCE)


class Ledger:
    def __init__(self, db: Database, plan: Plan, run: int) -> None:
        self.db, self.plan, self.run = db, plan, run
        self.rows = Rows(db)
        self.progress = Progress()  # what this transaction adds
        self._improved: set[Entry] = set()
        self._admitted: list[tuple[Entry, bool]] = []
        self._joining: list[tuple[Entry, str, bool]] = []  # admitted and ranked, but not yet counted in their families
        self._ranked: Counter[str] = Counter()

    def add_new(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Inserts the URLs that no worker has met, which needs no lock. Gives the other candidates, for `take`."""
        rows = self.rows
        rows.load_urls(candidate.url for candidate in candidates)
        news = {c.url for c in candidates if (entry := rows.by_url.get(c.url)) and self._is_news(c, entry)}
        first = [candidate for candidate in candidates if candidate.url not in rows.by_url]
        rows.add_all(dict.fromkeys(candidate.url for candidate in first))
        self.take(first)
        self._rank_in_families()
        if late := rows.insert():
            self.progress.queued -= sum(entry.due is not None for entry in late)
            self._improved -= late
            self._joining = [member for member in self._joining if member[0] not in late]
            news.update(entry.url for entry in late)
        return [candidate for candidate in candidates if candidate.url in news]

    def _is_news(self, candidate: Candidate, entry: Entry) -> bool:
        """Whether `take` could change the entry."""
        if entry.run != self.run or candidate.lastmod not in (None, entry.lastmod) or _admits_again(candidate, entry):
            return True
        return candidate.depth < entry.depth or candidate.hops < entry.hops or bool(candidate.roles & ~entry.roles)

    def take(self, candidates: Sequence[Candidate]) -> None:
        self.rows.load_urls(candidate.url for candidate in candidates)
        for candidate in candidates:
            entry = self.rows.by_url.get(candidate.url) or self.rows.add(candidate.url)
            if candidate.lastmod is not None and candidate.lastmod != entry.lastmod:
                entry.lastmod = candidate.lastmod
                self.rows.changed.add(entry)
            if candidate.stored:
                continue
            if entry.run != self.run:
                self._meet(entry, candidate)
            else:
                self._meet_again(entry, candidate)

    def _meet(self, entry: Entry, candidate: Candidate) -> None:
        # A script's data must not replace the page that an earlier run found at the same URL.
        was_page = entry.roles & roles.PAGE if entry.path and candidate.roles & roles.DATA else 0
        entry.depth, entry.roles, entry.parent = candidate.depth, candidate.roles | was_page, candidate.parent
        entry.href, entry.hops, entry.link_kind = candidate.href, candidate.hops, candidate.link_kind
        self.enrol(entry)
        if candidate.cause:
            self.skip(entry, candidate.cause)
        else:
            self.admit(entry, is_listed=candidate.listed)

    def _meet_again(self, entry: Entry, candidate: Candidate) -> None:
        self._improve(entry, candidate.depth, candidate.roles, candidate.parent)
        if candidate.hops < entry.hops:
            entry.hops = candidate.hops
            self.rows.changed.add(entry)
        if _admits_again(candidate, entry):
            self.admit(entry, is_listed=candidate.listed)

    def gate_before(self, entry: Entry) -> Entry | None:
        """The redirect that `entry` leads to, if it sets a cookie that may let us in."""
        if entry.state != State.REDIRECT or not entry.location or entry.location == entry.url:
            return None
        self.rows.load_urls([entry.location])
        target = self.rows.by_url.get(entry.location)
        return target if target and target.run == self.run and target.reason == Reason.SETS_COOKIE else None

    def enrol(self, entry: Entry) -> None:
        """Makes a row part of this run."""
        entry.run, entry.attempts, entry.change = self.run, 0, None
        entry.base = entry.shape = entry.score = None
        self.rows.changed.add(entry)

    def _improve(self, entry: Entry, depth: int, wanted_as: int, parent: int | None) -> None:
        if depth >= entry.depth and not wanted_as & ~entry.roles:
            return
        if depth < entry.depth:
            entry.rank -= entry.depth - depth if entry.rank < STAGE_SIZE else 0
            entry.depth, entry.parent = depth, parent
        earlier, entry.roles = entry.roles, entry.roles | wanted_as
        if entry.rank >= STAGE_SIZE and not self.is_doubtful(entry):
            entry.rank, entry.base = entry.depth, None
        self.rows.changed.add(entry)
        self.reconsider(entry, earlier)

    def reconsider(self, entry: Entry, earlier_roles: int = 0) -> None:
        """Acts on a lower depth or a new role."""
        if entry.due is not None:
            return  # it is looked at again when it is settled
        if entry.reason in BY_RULE or self._was_read_in_another_role(entry) or self.needs_more_than_a_check(entry):
            self.decide(entry)
        elif self._was_only_data(entry, earlier_roles):
            self.admit(entry, is_listed=True)
        else:
            self._improved.add(entry)

    def _was_only_data(self, entry: Entry, earlier_roles: int) -> bool:
        """Whether a URL fetched as a script's data is also a page. Requested as a page, it may answer differently."""
        rules = self.plan.rules
        if not earlier_roles & roles.DATA or rules.is_page(entry.url, earlier_roles):
            return False
        return rules.is_page(entry.url, entry.roles) and not rules.refuse(entry.url, entry.depth, entry.roles)

    def needs_more_than_a_check(self, entry: Entry) -> bool:
        """Whether a URL that only got a link check has since become an asset, or come into the scope."""
        return bool(entry.roles & roles.CHECK) and not self.plan.rules.refuse_place(entry.url, entry.roles)

    def _was_read_in_another_role(self, entry: Entry) -> bool:
        if entry.reason in (Reason.NOT_ASSET, Reason.TYPE) and entry.roles & roles.DATA:
            return True
        if entry.reason == Reason.NOT_ASSET:
            return self.plan.rules.is_page(entry.url, entry.roles)
        if entry.reason == Reason.NO_SITEMAP:
            return entry.roles != roles.SITEMAP
        if entry.reason == Reason.WRONG_GUESS:
            return entry.roles != roles.GUESS
        reread_as = roles.SITEMAP | (roles.LOADED if entry.detail == "text/plain" else 0)  # an asset is sniffed
        return entry.reason == Reason.TYPE and bool(entry.roles & reread_as)

    def decide(self, entry: Entry) -> None:
        cause = self.plan.rules.refuse(entry.url, entry.depth, entry.roles)
        if not cause and entry.reason in (*BEFORE_ACTIONS, Reason.VIEW):
            cause = self.refuse_action(entry)
        if cause:
            self.skip(entry, cause)
        else:
            self.admit(entry)

    def refuse_action(self, entry: Entry) -> Cause | None:
        """Applies the action rule by the stored link text, as the link itself is gone. Also sets `link_kind`."""
        actions = self.plan.rules.actions
        if entry.roles & (roles.SEED | roles.SITEMAP) or actions.lets_through(entry.url):
            return None
        if entry.roles & roles.LOADED:
            return actions.refuse_guess(entry.url) if entry.roles == roles.GUESS else actions.refuse_load(entry.url)
        label = self.db.value("SELECT text FROM links WHERE source = ? AND target = ?", entry.parent or 0, entry.id)
        entry.link_kind = actions.kind_to_probe(entry.url, label or "")
        self.rows.changed.add(entry)
        return actions.refuse(entry.url, Control(label or ""))

    def admit(self, entry: Entry, *, is_listed: bool = False) -> None:
        """A URL that `is_listed`, as by a sitemap, is not deferred, and is outside its family's budget."""
        entry.roles &= ~roles.CHECK
        if self.plan.rules.only_checks(entry.url, entry.roles):
            entry.rank, entry.roles = entry.depth + AFTER_ALL_PAGES, entry.roles | roles.CHECK
        elif not (is_listed or entry.hops) and self.is_doubtful(entry):
            entry.rank = deferred_rank(entry.url)
        else:
            entry.rank = ASSET_RANK if entry.roles & roles.LOADED else entry.depth
        self.queue(entry)
        self._admitted.append((entry, not (is_listed or entry.roles & roles.SEED)))

    def is_doubtful(self, entry: Entry) -> bool:
        """Whether it may be a view of another page, which `deferred` decides when all else has been fetched."""
        if entry.roles & _NEVER_DOUBTFUL or not may_be_view(entry.url):
            return False
        return not self.plan.rules.views.lets_through(entry.url)

    def queue(self, entry: Entry, due: float = 0.0) -> None:
        if entry.state == State.SKIPPED:
            entry.state = State.QUEUED
        if entry.state not in (State.FAILED, State.REDIRECT):
            entry.reason = entry.detail = None
        self.progress.queued += entry.due is None
        entry.due = due
        self.rows.changed.add(entry)

    def ask_again(self, entry: Entry, due: float) -> None:
        """Queues a saved page whose entry is to stay as it is, whatever the answer."""
        self.progress.queued += 1
        entry.due = due
        self.rows.changed.add(entry)

    def skip(self, entry: Entry, cause: Cause) -> None:
        """What an earlier run saved stays saved; the reason then says why it was not refreshed."""
        if entry.state not in (State.REDIRECT, State.GONE):
            entry.state = State.SAVED if entry.path else State.SKIPPED
        entry.reason, entry.detail = cause.reason.value, cause.detail
        self.leave_frontier(entry)

    def leave_frontier(self, entry: Entry) -> None:
        self.progress.queued -= entry.due is not None
        entry.due = None
        self.rows.changed.add(entry)

    def close(self) -> None:
        """Passes lower depths and new roles along links, then writes the rows. Store the batch's links first."""
        while self._improved:
            sources, self._improved = [entry.id for entry in self._improved], set()
            self._spread(self.db.query_in("SELECT source, target, kind FROM links WHERE source IN (?)", sources))
        self._count_families()
        self.rows.save()

    def _spread(self, links: Sequence[tuple]) -> None:
        self.rows.load_ids(target for _, target, _ in links)
        for source_id, target_id, kind in links:
            source, target = self.rows.by_id[source_id], self.rows.by_id[target_id]
            if target.run == self.run:
                wanted_as = (source.roles if kind & roles.REDIRECT else kind) & roles.ROLES
                self._improve(target, source.depth + roles.cost(kind), wanted_as, source_id)

    def _rank_in_families(self) -> None:
        """Needs no lock: a family that is full stays full, and a rank only decides the order."""
        named = [(entry, name, budgeted) for entry, budgeted in self._admitted if (name := family_of(entry.url))]
        members, self._admitted = self._members({name for _, name, _ in named}), []
        for entry, name, budgeted in named:
            gives_way = not entry.roles & (roles.LOADED | roles.SEED) and entry.rank < STAGE_SIZE
            if budgeted and (cause := self.plan.budgets.refuse(name, members[name])):
                self.skip(entry, cause)
            elif budgeted or gives_way:
                entry.rank += rank_penalty(name, members[name] + self._ranked[name]) if gives_way else 0
                self._ranked[name] += 1
                self._joining.append((entry, name, budgeted))

    def _count_families(self) -> None:
        self._rank_in_families()
        members = self._members({name for _, name, _ in self._joining})
        for entry, name, budgeted in self._joining:
            if budgeted and (cause := self.plan.budgets.refuse(name, members[name])):
                self.skip(entry, cause)
            else:
                members[name] += 1
        self.db.run_many(
            "INSERT INTO families VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET members = excluded.members",
            members.items(),
        )

    def _members(self, names: Iterable[str]) -> dict[str, int]:
        members = dict.fromkeys(names, 0)
        members.update(self.db.query_in("SELECT name, members FROM families WHERE name IN (?)", list(members)))
        return members
