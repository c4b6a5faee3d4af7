"""Holds doubtful URLs back until the frontier has nothing else, and then decides about them in rounds.

Nothing is under way during a round, and its URLs are taken in an order that depends only on their text. So the same
site gives the same decisions, whatever the order in which its pages arrived, and however many workers there are.
policy/sampling.py has the rules, and `weighing` scores the samples.
"""

from typing import NamedTuple

from crawler_project.policy.sampling import COPIES, Decision, Score, Taken, decide, only_rearranges
from crawler_project.policy.url_patterns import Variation, level_of, shorter_forms, variation_of
from crawler_project.store.backends.database import Database
from crawler_project.store.frontier.claims import WAITING
from crawler_project.store.frontier.ledger import Ledger
from crawler_project.store.frontier.ranks import STAGE_SIZE, Stage, in_stage
from crawler_project.store.frontier.rows import Entry
from crawler_project.store.frontier.weighing import IN_COMBINATION, IS_VARIANT, Weighing, is_settled, samples_of
from crawler_project.store.readers.pages import IS_PAGE
from crawler_project.store.records import State
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import CANONICAL, CHOSEN, LISTED, REDIRECT, REFRESH

_AT_ONCE = 500  # URLs of one transaction, for which other workers wait
_WIDELY_LINKED = 200  # pages; what so many link to is a part of the site's menu
_VOUCHING = LISTED | CANONICAL | REDIRECT | REFRESH  # by such a link, the site calls its target a page
_NEIGHBOUR = f"id, url, {IS_PAGE} AND state = '{State.SAVED}', {IS_VARIANT}, shape, score"


class _Neighbour(NamedTuple):
    """A page that links to the doubtful URL, or whose URL is a shorter form of it."""

    id: int
    url: str
    is_saved: bool
    is_variant: bool
    shape: str | None
    score: int | None
    kind: int = 0  # of its link
    label: str | None = None


def advance(ledger: Ledger, weighing: Weighing, now: float) -> bool:
    """Takes the next step of a round. False if no doubtful URL is left."""
    if weighing.advance(ledger, now):
        return True
    if entries := _first_in(ledger, Stage.NEW, Stage.ON_TRIAL):
        examiner = _Examiner(ledger)
        for entry in entries:
            examiner.examine(entry)
        return True
    if _first_in(ledger, Stage.CLEARED, most=1):
        ledger.db.query(f"UPDATE entries SET rank = depth WHERE {WAITING} AND {in_stage(Stage.CLEARED)}")
        _move(ledger, Stage.VIEW, Stage.POSTPONED)  # what is now fetched may overturn their evidence
        return True
    # Samples are taken only now, so that they are compared with all that the crawl gets in any case.
    if _move(ledger, Stage.POSTPONED, Stage.ON_TRIAL):
        return True
    views = _first_in(ledger, Stage.VIEW)
    for entry in views:
        ledger.skip(entry, Cause(Reason.VIEW, f"samples of {entry.shape} showed only what the crawl has"))
    return bool(views)


def count_deferred(db: Database) -> int:
    return int(db.value(f"SELECT count(*) FROM entries WHERE {WAITING} AND {in_stage(*Stage)}"))


def _first_in(ledger: Ledger, *stages: Stage, most: int = _AT_ONCE) -> list[Entry]:
    sql = f"SELECT id FROM entries WHERE {WAITING} AND {in_stage(*stages)} ORDER BY host, rank, id LIMIT {most}"
    ids = [row_id for (row_id,) in ledger.db.query(sql)]
    ledger.rows.load_ids(ids)
    return [ledger.rows.by_id[row_id] for row_id in ids]


def _move(ledger: Ledger, old: Stage, new: Stage) -> bool:
    if is_any := bool(_first_in(ledger, old, most=1)):
        ledger.db.query(
            f"UPDATE entries SET rank = rank + {(new - old) * STAGE_SIZE} WHERE {WAITING} AND {in_stage(old)}"
        )
    return is_any


class _Examiner:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._db = ledger, ledger.db
        self._samples: dict[str, list[Taken]] = {}
        self._is_settled = is_settled(ledger)

    def examine(self, entry: Entry) -> None:
        """Moves the entry to its next stage."""
        is_on_trial = entry.rank // STAGE_SIZE == Stage.ON_TRIAL
        decision = self._decide(entry, is_on_trial=is_on_trial)
        if decision == Decision.PAGE:
            entry.base = entry.shape = None
        entry.score = Score.UNWEIGHED.value if decision == Decision.SAMPLE else None
        stage = {Decision.WAIT: Stage.POSTPONED, Decision.VIEW: Stage.VIEW}.get(decision, Stage.CLEARED)
        entry.rank = stage * STAGE_SIZE + entry.rank % STAGE_SIZE
        self._ledger.rows.changed.add(entry)

    def _decide(self, entry: Entry, *, is_on_trial: bool) -> Decision:
        """Also sets the entry's `base` and `shape`."""
        linking = self._linking(entry)
        is_vouched_for = len(linking) >= _WIDELY_LINKED or any(page.kind & _VOUCHING for page in linking)
        if is_vouched_for or not self._ledger.is_doubtful(entry):
            return Decision.PAGE
        shorter, awaits_one = self._shorter(entry)
        if not (found := _nearest(entry.url, linking) or _nearest(entry.url, shorter)):
            return Decision.WAIT if awaits_one and not is_on_trial else Decision.PAGE
        variation, base = found
        only_variants_link = all(page.is_variant for page in linking) and base.is_variant
        # No reader of the copy can use a form, so its choices need not be fetched one at a time, as filters are.
        is_only_chosen = all(page.kind & CHOSEN or page.is_variant for page in linking) and base.kind & CHOSEN
        is_combination = bool(is_only_chosen) or (only_variants_link and _goes_further(variation, base))
        if variation.turns_the_page(base.label or "") and _is_read_to_its_end(base):
            entry.base, entry.shape = base.id, base.shape
            return Decision.VARIANT if base.is_variant else Decision.PAGE
        entry.base, entry.shape = base.id, variation.name + IN_COMBINATION * is_combination
        decision = decide(variation, self._samples_of(entry.shape), is_combination=is_combination)
        if is_combination and decision in (Decision.SAMPLE, Decision.WAIT) and self._each_only_rearranges(variation):
            decision = Decision.VIEW
        if decision != Decision.PAGE and not is_on_trial:
            return Decision.WAIT
        if decision == Decision.SAMPLE:
            self._samples[entry.shape].append(Taken.of(variation, Score.UNWEIGHED))
        return decision

    def _each_only_rearranges(self, variation: Variation) -> bool:
        """For a combination that changes several parameters at once, each of which is known."""
        shapes = [variation._replace(keys=[key]).name + IN_COMBINATION for key in variation.keys]
        return len(shapes) > 1 and all(only_rearranges(self._samples_of(shape), variation.level) for shape in shapes)

    def _samples_of(self, shape: str) -> list[Taken]:
        if shape not in self._samples:
            self._samples[shape] = [sample for _, sample in samples_of(self._ledger, shape)]
        return self._samples[shape]

    def _linking(self, entry: Entry) -> list[_Neighbour]:
        sql = f"SELECT {_NEIGHBOUR}, kind, text FROM links CROSS JOIN urls WHERE target = ? AND id = source"
        rows = self._db.query(f"{sql} AND source <> target AND {self._is_settled} LIMIT {_WIDELY_LINKED}", entry.id)
        return [_Neighbour(*row) for row in rows]

    def _shorter(self, entry: Entry) -> tuple[list[_Neighbour], bool]:
        """Its shorter forms that are settled, and whether another is still to be fetched."""
        sql = f"SELECT due, {_NEIGHBOUR} FROM urls WHERE (due IS NOT NULL OR {self._is_settled}) AND url IN (?)"
        rows = self._db.query_in(sql, shorter_forms(entry.url))
        settled = [_Neighbour(*row) for due, *row in rows if due is None]
        return settled, len(settled) < len(rows)


def _nearest(url: str, pages: list[_Neighbour]) -> tuple[Variation, _Neighbour] | None:
    """The saved page from which `url` differs least."""
    related = [(variation, page) for page in pages if page.is_saved and (variation := variation_of(url, page.url))]
    return min(related, key=lambda pair: (len(pair[0].keys), bool(pair[1].is_variant), pair[1].url), default=None)


def _goes_further(variation: Variation, base: _Neighbour) -> bool:
    """Whether it changes another parameter than the one that made its base, or adds one. "Next item" does neither."""
    return base.shape != variation.name or variation.level > level_of(base.url)


def _is_read_to_its_end(page: _Neighbour) -> bool:
    """Whether its pager is followed without a doubt. A filter's later pages may reach what the whole list does not."""
    is_combination = page.is_variant and (page.shape or "").endswith(IN_COMBINATION)
    return not is_combination and page.score not in COPIES
