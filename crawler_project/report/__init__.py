"""Tells of a crawl: its totals and findings, what became of one URL, and what would become of one page."""
