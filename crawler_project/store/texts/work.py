"""What runs in the pool's processes. It imports little, so that they start soon."""

import json
from array import array

from crawler_project.extract.extractor import Reading, Source
from crawler_project.extract.registry import extractor_for
from crawler_project.text.model import MainText
from crawler_project.web.compression import zstd
from crawler_project.web.media import HTML, declared_type

_CHECKED: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}

VERSION = 8  # raise it when a body would give another text: the cache and the index are then made again

FAILURE_SECONDS = 86_400  # for which a failure is remembered; a stalled machine may have caused it

# CPU time limits for reading one file, many times what a normal file needs.
_PAGE_SECONDS, _DOCUMENT_SECONDS, _BYTES_A_SECOND = 10, 60, 200_000
_MOST_SECONDS = 300


def read_text(source: Source, reading: Reading, template: frozenset[int]) -> bytes:
    """The result is compressed here, to take that work off the parent process."""
    return packed(extractor_for(declared_type(source.content_type), reading).text(source, template))


def read_fingerprints(source: Source) -> bytes:
    return packed_numbers(extractor_for(declared_type(source.content_type)).fingerprints(source))


def packed(text: MainText) -> bytes:
    return zstd.compress(json.dumps(vars(text)).encode(), options=_CHECKED)


def unpacked(data: bytes) -> MainText | None:
    """None if it is damaged."""
    try:
        return MainText.from_dict(json.loads(zstd.decompress(data)))
    except zstd.ZstdError:
        return None


def packed_numbers(numbers: set[int] | frozenset[int]) -> bytes:
    return array("q", sorted(numbers)).tobytes()


def unpacked_numbers(data: bytes) -> frozenset[int]:
    return frozenset(array("q", data))


def seconds_for(source: Source) -> float:
    least = _PAGE_SECONDS if declared_type(source.content_type) in HTML else _DOCUMENT_SECONDS
    return min(least + len(source.body) / _BYTES_A_SECOND, _MOST_SECONDS)
