"""What the crawl, the mirror and search ask of a media type. A new format is a new subclass, named in `registry`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from crawler_project.web.links import Links
from crawler_project.web.reasons import Cause

if TYPE_CHECKING:
    from crawler_project.text.model import MainText

Locate = Callable[[str], str | None]  # a URL's local href, or None to make the link absolute


class Source(NamedTuple):
    body: bytes
    content_type: str  # the type that the crawl found, then the header, which may name a charset
    url: str
    title: str = ""


@dataclass(slots=True)
class PageFacts:
    title: str | None = None
    noindex: bool = False
    anchors: Sequence[str] | None = None  # None for a type that has none
    problem: Cause | None = None  # why it could not be read, or not wholly
    description: str | None = None  # empty if a page has none
    language: str | None = None


class Reading(NamedTuple):
    """The settings that extractors go by."""

    lazy: tuple[str, ...] = ()
    agent: str = ""
    max_sitemap_size: int = 0
    selector: str | None = None  # where the main text is
    signed_in: bool = False
    previews: bool = False  # whether `og:image` and its like are links


class Extractor:
    """This base is for a type that has neither links nor text."""

    has_links = False  # if so, the body is read even when it is not kept

    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    def extract(self, source: Source, links: Links, *, nofollow: bool = False) -> PageFacts:
        """Adds what `source` links to."""
        return PageFacts()

    def rewrites(self, content_type: str) -> bool:
        return self.has_links

    def rewrite(self, source: Source, locate: Locate) -> bytes:
        """The body as a file that stands alone: its links are local, and it declares its own encoding."""
        return source.body

    def text(self, source: Source, template: frozenset[int] = frozenset()) -> "MainText":
        """The main text. A body may be made to take any time and memory here, so call it in a pool."""
        return self.rough_text(source, "it is of a type that has no text")

    def rough_text(self, source: Source, problem: str) -> "MainText":
        """What is left to read if `text` failed, in a time that grows only with the size."""
        from crawler_project.text.model import MainText

        return MainText(problem=problem)

    def fingerprints(self, source: Source) -> set[int]:
        """The fingerprints of its paragraphs. Those that a site's pages share are the `template`."""
        return set()
