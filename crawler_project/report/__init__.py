"""Totals and findings of a crawl, for the terminal, JSON, HTML and CSV."""

from crawler_project.report.page import html_report

__all__ = ["html_report"]
