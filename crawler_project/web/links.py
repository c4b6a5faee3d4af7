"""The set of links that one response holds, resolved and identified."""

from collections.abc import Iterable

import can_ada

from crawler_project.web import urls
from crawler_project.web.reasons import Refusal
from crawler_project.web.text import printable

_NOT_ADDRESSES = ("javascript:", "data:", "about:", "blob:")
_LONGEST_RECORDED = 200  # of what is not a web URL


class Links:
    """`kinds` maps each URL's identity to its bits from `roles`, in the order met."""

    def __init__(self, identity: urls.Identity, limit: int = 0, max_length: int = 0) -> None:
        self.kinds: dict[str, int] = {}
        self.spellings: dict[str, str] = {}  # where the link differs from the identity
        self.lastmods: dict[str, float] = {}
        self.refusals: dict[str, Refusal] = {}  # for what only the page as a whole gives away
        self.overflowed = False
        self._identity = identity
        self._limit = limit
        self._max_length = max_length

    def add(self, hrefs: Iterable[str], kind: int, base: str, encoding: str = "UTF-8") -> None:
        parsed = can_ada.parse(base)
        # Pages repeat links, and point many times into one page; resolve each once.
        for href in dict.fromkeys([href.partition("#")[0] for href in hrefs]):
            url: str | None
            if href.isascii():
                try:
                    url = (parsed + href).href
                except ValueError:
                    url = None
            else:
                url = urls.resolve(href, base, encoding)
            self.put(url or f"invalid:{href.strip()}", kind)

    def put(self, url: str, kind: int) -> str | None:
        """Adds a resolved URL and gives its identity, or None if it is left out."""
        if url.startswith(urls.WEB):
            name, spelling = self._identity(url)
            if 0 < self._max_length < len(name):
                name = spelling = name[: self._max_length] + "…"
        elif url.startswith(_NOT_ADDRESSES):
            return None
        else:
            name = spelling = printable(urls.without_userinfo(url[:_LONGEST_RECORDED]))
        known = self.kinds.get(name)
        if known is None:
            if 0 < self._limit <= len(self.kinds):
                self.overflowed = True
                return None
            if spelling != name:
                self.spellings[name] = spelling
        self.kinds[name] = (known or 0) | kind
        return name
