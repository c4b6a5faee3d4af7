"""Reading Scrapy's headers as text."""

from scrapy.http import Headers


def header_text(headers: Headers, name: str) -> str:
    """The last value, each byte one Latin-1 character, so that none can fail; empty if it is absent."""
    return (headers.get(name) or b"").decode("latin-1")


def as_pairs(headers: Headers) -> list[tuple[str, str]]:
    return [(name.decode("latin-1"), v.decode("latin-1")) for name, values in dict.items(headers) for v in values]
