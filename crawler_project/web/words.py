"""Counts and URLs as they are shown to people."""

from crawler_project.web.text import printable
from crawler_project.web.urls import readable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shown_url(url: str) -> str:
    return printable(readable(url))
