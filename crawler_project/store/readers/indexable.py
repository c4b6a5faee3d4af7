"""What a sitemap asks of a catalogue: the pages that may be indexed, and what is known of their age."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.store.readers.pages import IS_PAGE
from crawler_project.store.records import State
from crawler_project.web.roles import PAGE, SEED

# A page stays listed after a temporary failure. Search engines do not treat a route (`#/x`) as a separate URL.
_INDEXABLE = (
    f"{IS_PAGE} AND state IN ('{State.SAVED}', '{State.FAILED}') AND noindex = 0 AND roles & {PAGE | SEED} > 0"
    " AND url NOT LIKE ?"
)


class Past(NamedTuple):
    first_run: int  # that got the oldest copy which is kept
    has_versions: bool
    listed: float | None  # its date in the site's own sitemap
    from_format_1: bool  # which did not record canonicals


def pages(catalogue: Catalogue) -> Iterator[Record]:
    return catalogue.records(_INDEXABLE, "%#%")


def count(catalogue: Catalogue) -> int:
    return catalogue.count(_INDEXABLE, "%#%")


def past_of(catalogue: Catalogue, page: Record) -> Past:
    first_run, replaced, listed, described = catalogue.db.query(
        "SELECT min(run), max(replaced), (SELECT lastmod FROM urls WHERE id = ?),"
        " count(description) FILTER (WHERE replaced = 0) FROM captures WHERE entry = ?",
        page.id, page.id,
    )[0]  # fmt: skip
    return Past(first_run, bool(replaced), listed, not described)


def run_times(catalogue: Catalogue) -> dict[int, tuple[float, float]]:
    """When each run began and ended."""
    rows = catalogue.db.query("SELECT id, started_at, finished_at FROM runs")
    return {run: (started_at, finished_at or math.inf) for run, started_at, finished_at in rows}
