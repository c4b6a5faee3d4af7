"""What the report and the exports take from the search: link analysis, and groups of like pages."""

from crawler_project.search.index import Index
from crawler_project.search.pagerank import LinkAnalysis, link_analysis
from crawler_project.search.tables import groups
from crawler_project.store.meter import Meter
from crawler_project.store.readers.catalogue import Catalogue

__all__ = ["LinkAnalysis", "link_analysis", "similar_groups"]


def similar_groups(catalogue: Catalogue, progress: Meter | None = None) -> list[list[str]]:
    """The URLs of identical or near-identical pages, the largest group first. Updates the index if it is stale."""
    return Index(catalogue.folder).read_fresh(catalogue, groups, progress)
