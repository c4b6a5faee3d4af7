"""A document as it was served, and its parts. A chapter, slide or sheet that is damaged does not cost the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from crawler_project.documents.markup import from_pieces
from crawler_project.text.model import MainText, Unreadable
from crawler_project.web.encoding import decode, html_encoding

Part = TypeVar("Part")


class Document(NamedTuple):
    body: bytes
    url: str
    content_type: str

    def text(self) -> str:
        """Decoded as an HTML page is, except that a <meta charset> in the text is ignored."""
        return decode(self.body, html_encoding(self.body.replace(b"<", b" "), self.content_type, self.url))


def from_parts(
    parts: Sequence[Part], pieces_of: Callable[[Part], Iterable[str]], noun: str, url: str, **facts: object
) -> MainText:
    """`pieces_of` gives the HTML of one part."""
    lost = 0

    def pieces() -> Iterator[str]:
        nonlocal lost
        for part in parts:
            try:
                yield from pieces_of(part)
            except MemoryError:
                raise
            except Exception:  # the libraries answer a broken file with errors of every kind
                lost += 1
                yield "</table>"  # it may have broken off within one

    return with_losses(from_pieces(pieces(), url, **facts), lost, len(parts), noun)


def with_losses(text: MainText, lost: int, total: int, noun: str) -> MainText:
    if not lost:
        return text
    if not text.text:
        raise Unreadable("damaged")
    loss = f"{noun} {'is' if lost == 1 else 'are'} missing or damaged"
    return replace(text, problem="; ".join(filter(None, (f"{lost:,} of its {total:,} {loss}", text.problem))))
