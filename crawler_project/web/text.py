"""Crawled text, counts and URLs as we show them: readable, and harmless in a terminal, JSON or a spreadsheet."""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from crawler_project.web.urls import readable

# C0 and C1 controls start terminal escapes; the bidirectional overrides reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*+[=+\-@＝＋－＠])""")
_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3})((?:[-_][A-Za-z0-9]{1,8}){0,4})(?![\w-])")


def printable(text: str) -> str:
    """`text` as one line with nothing in it that a terminal or a database would act on."""
    line = " ".join(text.split())
    return line if line.isprintable() else _UNPRINTABLE.sub("\ufffd", line)


def as_lines(values: Sequence[str]) -> str:
    """One text for a database, with a line for each value. A URL parser drops line breaks too."""
    text = "\n".join(values)
    if text.count("\n") >= len(values):
        text = "\n".join(value.replace("\n", "") for value in values)
    return text.replace("\0", "\ufffd")


def size_in_words(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def spreadsheet_text(text: str) -> str:
    """`text` for a CSV cell: an apostrophe keeps a spreadsheet from running it as a formula."""
    # Where the list separator is another than the file's, a cell may begin after any semicolon, quoted or not.
    return _FORMULA.sub("'", _UNPRINTABLE.sub(" ", text))


def language_tag(stated: str) -> str | None:
    """The first of the languages that a page or a header states, such as `zh-CN`."""
    match = _LANGUAGE.match(stated)
    return match and match[1].lower() + match[2].replace("_", "-")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shown_url(url: str) -> str:
    return printable(readable(url))


# json leaves these as they are: C1 controls, line separators, bidirectional overrides and lone surrogates.
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def to_json(value: Any) -> str:
    """One line, with Chinese left as Chinese."""
    return _RAW_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def iso_time(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
