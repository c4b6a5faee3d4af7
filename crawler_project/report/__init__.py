"""Totals and findings of a crawl, for the terminal, JSON, HTML and CSV."""

from crawler_project.store.catalogue import Catalogue


def html_report(catalogue: Catalogue) -> str:
    """One self-contained page. Its style and script are inline, and it loads nothing."""
    return f"<!doctype html><title>Crawl report</title><p>{catalogue.count()} URLs"
