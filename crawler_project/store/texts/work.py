"""What runs in the pool's processes. It imports little, so that they start soon."""

import json
from array import array
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from crawler_project.extract.extractor import Reading, Source
from crawler_project.extract.registry import extractor_for
from crawler_project.text.model import MainText, Origin
from crawler_project.web.compression import zstd
from crawler_project.web.media import HTML, declared_type

T = TypeVar("T")

_CHECKED: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}

FAILURE_SECONDS = 86_400  # for which a failure is remembered; a stalled machine may have caused it

# CPU time limits for reading one file, many times what a normal file needs.
_PAGE_SECONDS, _DOCUMENT_SECONDS, _BYTES_A_SECOND = 10, 60, 200_000
MOST_SECONDS = 300


class Unread(NamedTuple):
    """The arguments of `read_text`."""

    source: Source
    reading: Reading
    template: frozenset[int]


def read_text(source: Source, reading: Reading, template: frozenset[int]) -> bytes:
    """The result is compressed here, to take that work off the parent process."""
    return packed(_text_of(source, reading, template))


def _text_of(source: Source, reading: Reading, template: frozenset[int]) -> MainText:
    return extractor_for(declared_type(source.content_type), reading).text(source, template)


class Derived(NamedTuple, Generic[T]):
    stored: bytes | None  # the text for the cache, if it was read just now
    problem: str | None  # as `problem_of` words it
    title: str
    made: T


def derive(make: Callable[[MainText, Origin], T], origin: Origin, is_page: bool, text: bytes | Unread) -> Derived[T]:
    """Reads a text, or unpacks it, and makes something of it. So the text itself need not travel."""
    found = unpacked(text) if isinstance(text, bytes) else _text_of(*text)
    title = origin.title or ("" if is_page else found.title or "")  # a document's is known only with its text
    stored = None if isinstance(text, bytes) else packed(found)
    return Derived(stored, problem_of(found, is_page), title, make(found, origin._replace(title=title)))


def problem_of(text: MainText, is_page: bool) -> str | None:
    what = f"was read {'plainly' if is_page else 'in part'}" if text.text else "cannot be read"
    return text.problem and f"{what}: {text.problem}"


def read_fingerprints(source: Source) -> bytes:
    return packed_numbers(extractor_for(declared_type(source.content_type)).fingerprints(source))


def packed(text: MainText) -> bytes:
    return zstd.compress(json.dumps(vars(text)).encode(), options=_CHECKED)


def unpacked(data: bytes) -> MainText:
    return MainText.from_dict(json.loads(zstd.decompress(data)))


def size_within(data: bytes) -> int:
    """Of what `packed` gave, unpacked. 0 if it is damaged."""
    try:
        return len(zstd.decompress(data))
    except zstd.ZstdError:
        return 0


def packed_numbers(numbers: set[int] | frozenset[int]) -> bytes:
    return array("q", sorted(numbers)).tobytes()


def unpacked_numbers(data: bytes) -> frozenset[int]:
    return frozenset(array("q", data))


def seconds_for(source: Source) -> float:
    least = _PAGE_SECONDS if declared_type(source.content_type) in HTML else _DOCUMENT_SECONDS
    return min(least + len(source.body) / _BYTES_A_SECOND, MOST_SECONDS)
