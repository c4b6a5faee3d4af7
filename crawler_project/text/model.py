"""What is read from a page or a document."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self


@dataclass(frozen=True)
class MainText:
    markdown: str = ""
    text: str = ""  # a line for each paragraph, list item, table row and line of code
    headings: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)  # what the page defines or stresses
    # Where each section starts: an index into `text.split("\n")`, and a URL fragment without its `#`.
    sections: list[tuple[int, str]] = field(default_factory=list)
    title: str | None = None
    language: str | None = None
    description: str | None = None
    author: str | None = None
    date: str | None = None
    problem: str | None = None  # why it was read plainly, or not at all
    markdown_sections: list[tuple[int, str]] = field(default_factory=list)  # as `sections`, by lines of `markdown`
    asides: list[str] = field(default_factory=list)  # the plain text of each comment, caption and box beside it
    pager: list[tuple[int, str]] = field(default_factory=list)  # of a thread or an article; see `pager_of`
    uncounted: list[tuple[int, str]] = field(default_factory=list)  # lines of `text`, each without its view counters

    @property
    def facts(self) -> dict[str, str | None]:
        """The metadata other than the title."""
        return {"language": self.language, "description": self.description, "author": self.author, "date": self.date}

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """Takes what `to_dict` gave, also after JSON has turned its tuples into lists."""
        names = ("sections", "markdown_sections", "pager", "uncounted")
        pairs: dict[str, Any] = {name: list(map(tuple, values[name])) for name in names}
        return cls(**values | pairs)


class Origin(NamedTuple):
    """The page or document that a main text is of."""

    url: str
    title: str
    digest: str = ""  # of its bytes


class Unreadable(Exception):
    """Its message is a short reason, fit for `MainText.problem`."""
