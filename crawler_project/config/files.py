"""Text files as people save them. Each reader raises ValueError, with the line where it can."""

import re
from pathlib import Path

from crawler_project.web.encoding import local_encoding

_MAX_SIZE = 100_000_000


def read_text(path: Path) -> str:
    """The file's text with `\\n` line ends, from UTF-8, UTF-16, GBK or Windows-1252."""
    return read_with_encoding(path)[0]


def read_with_encoding(path: Path) -> tuple[str, str]:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_SIZE + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > _MAX_SIZE:
        raise ValueError(f"{path} is larger than {_MAX_SIZE // 1_000_000} MB")
    encoding = local_encoding(data)
    try:
        text = data.decode(encoding or "")
    except (LookupError, UnicodeDecodeError):
        raise ValueError(f"{path} is not a text file; save it as plain text or CSV") from None
    return re.sub(r"\r+\n|\r", "\n", text.replace("\ufeff", "").rstrip("\x1a")), str(encoding)
