"""What the report and the exports take from the search: link analysis, and groups of like pages."""

import sqlite3
from itertools import groupby
from operator import itemgetter

from crawler_project.search.index import Index
from crawler_project.search.pagerank import LinkAnalysis, link_analysis
from crawler_project.search.update import Progress
from crawler_project.store.catalogue import Catalogue

__all__ = ["LinkAnalysis", "link_analysis", "similar_groups"]

_GROUPED = """
SELECT leader, url FROM standing JOIN pages USING (id)
WHERE leader IN (SELECT leader FROM standing WHERE leader != id) ORDER BY leader, id
"""


def similar_groups(catalogue: Catalogue, progress: Progress | None = None) -> list[list[str]]:
    """The URLs of identical or near-identical pages, the largest group first. Updates the index if it is stale."""
    return Index(catalogue.folder).read_fresh(catalogue, _groups, progress)


def _groups(db: sqlite3.Connection) -> list[list[str]]:
    groups = [[url for _, url in rows] for _, rows in groupby(db.execute(_GROUPED), itemgetter(0))]
    return sorted(groups, key=len, reverse=True)
