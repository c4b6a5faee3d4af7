"""Reading Scrapy's headers as text."""

from scrapy.http import Headers


def header_text(headers: Headers, name: str) -> str:
    """The last value, each byte one Latin-1 character, so that none can fail; empty if it is absent."""
    return (headers.get(name) or b"").decode("latin-1")
