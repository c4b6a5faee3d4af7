"""Text files as people save them. Each reader raises ValueError, with the line where it can."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

_MAX_SIZE = 100_000_000
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32"), (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"),
)  # fmt: skip


def read_text(path: Path) -> str:
    """The file's text with `\\n` line ends, from UTF-8, UTF-16, GBK or Windows-1252."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_SIZE + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > _MAX_SIZE:
        raise ValueError(f"{path} is larger than {_MAX_SIZE // 1_000_000} MB")
    for encoding in _encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return re.sub(r"\r+\n|\r", "\n", text.replace("\ufeff", "").rstrip("\x1a"))
    raise ValueError(f"{path} is not a text file; save it as plain text or CSV")


def _encodings(data: bytes) -> list[str]:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return [encoding]
    if b"\0" in data:
        return ["utf-16-be" if data[::2].count(0) > data[1::2].count(0) else "utf-16-le"]
    # An accented letter stands alone among ASCII, where Chinese has pairs of high bytes.
    return ["utf-8", "gb18030", "cp1252"] if re.search(rb"[\x81-\xfe]{2}", data) else ["utf-8", "cp1252", "gb18030"]


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    return ((number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip())
