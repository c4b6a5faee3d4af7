"""Tells of a crawl: its totals and findings, what became of one URL, and what would become of one page."""

from crawler_project.store.readers.catalogue import Catalogue


def html_report(catalogue: Catalogue, *, served: bool = False) -> str:
    """One self-contained page. Its style and script are inline, and it loads nothing."""
    # Imported here, so that `why` and the shell start without the search's libraries.
    from crawler_project.report.page import html_pieces
    from crawler_project.report.report import Report

    return "".join(html_pieces(Report(catalogue), served=served))
