"""The saved images that a Markdown export keeps beside its text."""

import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from crawler_project.store.readers.catalogue import Catalogue, Record
from crawler_project.web.text import counted

# Text has its brackets and backticks escaped, so only code can hold something else that looks like a link.
_TARGET = re.compile(
    r"\\.|(`++).*?(?<!`)\1(?!`)|(?P<image>!\[(?:\\.|[^\]\\])*+)?\]\((?P<url>https?://[^\s()]+)\)", re.S
)
_ESCAPED_FOR_MARKDOWN = re.compile("%(28|29|5B|5C|5D|60|7C)")
_LOOK_UPS_KEPT = 50_000


class Images:
    """Each has the name that it has in the crawl's `files` folder. `taken` are the names of the texts."""

    def __init__(self, catalogue: Catalogue, taken: Iterable[str]) -> None:
        self._catalogue, self._taken = catalogue, {name.casefold() for name in taken}
        self._name_of = lru_cache(_LOOK_UPS_KEPT)(self._look_up)
        self._unsaved: set[str] = set()
        self.rows: dict[str, int] = {}  # by name

    def collect(self, markdown: str) -> None:
        """Notes the images that a text shows, and those that it links to, as a thumbnail does to its original."""
        for match in _TARGET.finditer(markdown):
            if found := match["url"] and self._name_of(match["url"]):
                self.rows[found[0]] = found[1]
            elif match["image"]:
                self._unsaved.add(match["url"])

    def linked(self, markdown: str, name: str) -> str:
        """The text of the file `name`, with its links to the collected images made relative."""

        def local(match: re.Match[str]) -> str:
            found = match["url"] and self._name_of(match["url"])
            if not found or found[0] not in self.rows:
                return match[0]
            path = quote(posixpath.relpath(f"/{found[0]}", f"/{posixpath.dirname(name)}"), safe="/@")
            return f"{match['image'] or ''}]({path}{''.join(match['url'].partition('#')[1:])})"

        return _TARGET.sub(local, markdown)

    def notes(self) -> tuple[str, ...]:
        notes = [f"With them: {counted(len(self.rows), 'image')}."]
        if self._unsaved:
            notes.append(f"Still linked to the web: {counted(len(self._unsaved), 'image')} that the crawl lacks.")
        return tuple(notes)

    def _look_up(self, target: str) -> tuple[str, int] | None:
        url = target.partition("#")[0]
        unescaped = _ESCAPED_FOR_MARKDOWN.sub(lambda match: chr(int(match[1], 16)), url)
        record = self._catalogue.copy_of(url) or self._catalogue.copy_of(unescaped)
        if not (record and _is_image(record) and self._catalogue.is_intact(record)):
            return None
        name = (record.path or "").removeprefix("files/")
        return f"{name}.{record.id}" if name.casefold() in self._taken else name, record.id


def _is_image(record: Record) -> bool:
    return (record.content_type or "").startswith("image/")
