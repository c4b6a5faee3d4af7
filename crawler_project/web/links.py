"""The set of links that one response holds, resolved and identified."""

import re
import sys
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

import can_ada

from crawler_project.web import urls
from crawler_project.web.reasons import Cause
from crawler_project.web.roles import PAGE
from crawler_project.web.text import printable

_NOT_ADDRESSES = ("javascript:", "data:", "about:", "blob:")
_LONGEST_RECORDED = 200  # of what is not a web URL
# Short links can each inherit a long base, and so make a small page cost as much as a huge one.
_LONG, _ROOM_FOR_LONG = 1000, 5_000_000  # characters


@cache
def _own_name(max_length: int) -> Callable[[str], object]:
    """A test for web URLs that are their own identity: short, and with nothing to drop or normalise."""
    most = max(min(max_length or _LONG, _LONG) - len("https://"), 0)
    return re.compile(rf"https?://[^#@?;(%]{{0,{most}}}+").fullmatch


class Look(StrEnum):
    """How a link differs from plain words that lead to a page."""

    BUTTON = "button"
    NOFOLLOW = "nofollow"
    ICON = "icon"  # it has neither words nor a picture
    SCRIPT = "script"  # only a script leads there


class Control(NamedTuple):
    """What a link's markup shows of its purpose."""

    label: str = ""
    sign: str = ""  # describes an attribute that marks it as an action, such as `data-method`
    look: Look | None = None
    is_page: bool = False  # no action despite its look: it is a known view, or an item in a list of names


class Links:
    """`kinds` maps each URL's identity to its bits from `roles`, in the order met.

    With `routes`, a link to a page keeps a fragment such as `#/x`.
    """

    def __init__(self, identity: urls.Identity, limit: int = 0, max_length: int = 0, *, routes: bool = False) -> None:
        self.routes = routes
        self.page = ""  # for a script, the page that runs it
        self.import_map: dict[str, str] = {}  # shared by the site's pages, which add to it; scripts resolve by it
        self.kinds: dict[str, int] = {}
        self.spellings: dict[str, str] = {}  # where the link differs from the identity
        self.texts: dict[str, str] = {}  # by URL, the first link text that is not empty
        self.fragments: dict[str, list[str]] = {}  # as written
        self.scripts: list[str] = []  # of `javascript:` links
        self.tracked: dict[str, str] = {}  # each URL that was linked with tracking parameters, and without them
        self.with_session: dict[str, str] = {}  # the URLs with a parameter that may be a session id, and that pair
        self.lastmods: dict[str, float] = {}
        self.refusals: dict[str, Cause] = {}  # links refused on the evidence of the whole page
        self.source = ""  # the URL that has these links
        self.application = ""  # the known application that made the page, if any
        self.controls: dict[str, Control] = {}  # where a link says more than `texts` has
        self.offers_sign_out = False  # known only in a signed-in crawl
        self.twins: dict[str, str] = {}  # the page in other media types, as its <link>s give it
        self.has_written_links = False  # a script writes links that only running it would give
        self.overflowed = False
        self.are_stored = False  # they come from the catalogue, which also has their texts and fragments
        self._identity = identity
        self._limit = limit
        self._max_length = max_length
        self._room = _ROOM_FOR_LONG

    @property
    def is_plain(self) -> bool:
        """Whether the URLs, their kinds and their texts are all that following the links needs."""
        judged = self.refusals or self.application or self.controls or self.twins
        return not (self.spellings or self.tracked or self.with_session or judged or self.overflowed or self.import_map)

    def name_of(self, url: str) -> str:
        """The identity of a resolved URL."""
        return self._identity(url)[0]

    def label(self, url: str) -> str:
        return control.label if (control := self.controls.get(url)) else self.texts.get(url, "")

    def rename(self, url: str, name: str) -> None:
        """Records that `url` is only a spelling of `name`."""
        if name not in self.kinds:
            self.spellings[name] = self.spellings.get(url, url)
        self.kinds[name] = self.kinds.get(name, 0) | self.kinds.pop(url)
        facts: tuple[dict[str, Any], ...] = self.texts, self.fragments, self.controls, self.refusals, self.twins
        for by_url in (*facts, self.lastmods):
            if url in by_url:
                by_url.setdefault(name, by_url.pop(url))

    def contents(self) -> dict[str, Any]:
        """For `adopt`, in another process."""
        return {name: value for name, value in vars(self).items() if value and name[0] != "_"}

    def adopt(self, contents: dict[str, Any]) -> None:
        self.import_map.update(contents.pop("import_map", ()))  # other pages share it
        vars(self).update(contents)

    def add(
        self, hrefs: Iterable[str], kind: int, base: str, encoding: str = "UTF-8",
        text_of: Callable[[str], str] | None = None,
    ) -> None:  # fmt: skip
        """With `text_of`, the links' texts and fragments are noted too."""
        parsed = can_ada.parse(base)
        # Pages repeat links, and point many times into one page; resolve each once.
        by_address: dict[str, list[str]] = {}
        for href in dict.fromkeys(hrefs):
            if self.routes and kind & PAGE and urls.route_of(href) and (url := urls.resolve(href, base, encoding)):
                self.put(url, kind)
                continue
            by_address.setdefault(href.partition("#")[0], []).append(href)
        kinds, room, is_own_name = self.kinds, self._limit or sys.maxsize, _own_name(self._max_length)
        name: str | None
        for address, written in by_address.items():
            if address.isascii():
                try:
                    url = (parsed + address).href
                except ValueError:
                    url = None
            else:
                url = urls.resolve(address, base, encoding)
            if url and is_own_name(url) and len(kinds) < room:  # fast path of `put`, for nearly all links
                kinds[url], name = kinds.get(url, 0) | kind, url
            else:
                name = self.put(url or f"invalid:{address.strip()}", kind)
            if name and text_of:
                if name not in self.texts and (text := text_of(written[0])):
                    self.texts[name] = text
                if written != [address]:
                    start = len(address) + 1
                    self.fragments.setdefault(name, []).extend([href[start:] for href in written if len(href) > start])

    def put(self, url: str, kind: int) -> str | None:
        """Adds a resolved URL and gives its identity, or None if it is left out."""
        if url.startswith(urls.WEB):
            if len(url) > _LONG and self._limit:
                if self._room <= 0:
                    self.overflowed = True
                    return None
                self._room -= len(url)
            name, spelling = self._identity(url)
            if "?" in url and (linked := urls.without_userinfo(url).partition("#")[0]) != spelling:
                self.tracked[linked] = spelling
            if "?" in url and (pair := urls.possible_session(name)):
                self.with_session[name] = pair
            if self.routes and kind & PAGE:
                name += urls.route_of(url)
            if 0 < self._max_length < len(name):
                name = spelling = name[: self._max_length] + "…"
        elif url.startswith(_NOT_ADDRESSES):
            if url.startswith("javascript:"):
                self.scripts.append(url.removeprefix("javascript:"))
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
