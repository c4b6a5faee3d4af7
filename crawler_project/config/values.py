"""Parsers for the value of a setting, given as text by `-s` or typed by TOML. Each raises ValueError."""

import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from crawler_project.web import urls
from crawler_project.web.media import GROUPS
from crawler_project.web.selectors import compile_selector
from crawler_project.web.text import printable

T = TypeVar("T")

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_TIME = re.compile(r"\s*([0-9]{0,9}\.?[0-9]{1,9})\s*([a-z]+)\s*", re.I)
_SECONDS = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
}
_QUOTES = "\"'“”‘’"


def shown(value: object) -> str:
    """A user's value, safe to repeat in a message."""
    text = printable(re.sub(r"[^\s/:@]+:[^\s/@]+@", "", urls.without_userinfo(str(value))))
    return f"'{text[:100]}…'" if len(text) > 100 else f"'{text}'"


def optional(parse: Callable[[Any], T]) -> Callable[[Any], T | None]:
    @wraps(parse)
    def or_none(value: Any) -> T | None:
        return None if value is None or str(value).strip().lower() in ("", "none") else parse(value)

    return or_none


def flag(value: Any) -> bool:
    try:
        return _FLAGS[str(value).strip().lower()]
    except KeyError:
        raise ValueError(f"expected True or False, not {shown(value)}") from None


def count(value: Any, least: int = 0) -> int:
    if not re.fullmatch(r"\s*\+?[0-9]{1,18}(_[0-9]{3}){0,4}\s*", str(value)) or int(value) < least:
        raise ValueError(f"expected a whole number, {least} or more, not {shown(value)}")
    return int(value)


def positive(value: Any) -> int:
    return count(value, 1)


def number(value: Any) -> float:
    try:
        result = float(str(value))
    except ValueError:
        result = -1
    if result < 0 or not math.isfinite(result):
        raise ValueError(f"expected a number, 0 or more, not {shown(value)}")
    return result


def duration(value: Any) -> float:
    """Seconds above 0, or a number with a unit such as `10m`."""
    if not (found := seconds(value)):
        raise ValueError(f"expected a time above 0, such as 20 or 2m, not {shown(value)}")
    return found


def seconds(value: Any) -> float:
    """A number of them, or a time with units: `250ms`, `10 min`, `1h30m`."""
    with suppress(ValueError):
        return number(value)
    parts = _TIME.findall(str(value))
    if not parts or _TIME.sub("", str(value)) or any(unit.lower() not in _SECONDS for _, unit in parts):
        raise ValueError(f"expected a time such as 20, 250ms or 1h30m, not {shown(value)}")
    return sum(float(amount) * _SECONDS[unit.lower()] for amount, unit in parts)


def size(value: Any) -> int:
    """Bytes, or a number with a unit such as `500MB` or `2GiB`."""
    match = re.fullmatch(r"\s*([0-9]{0,9}\.?[0-9]{1,9})\s*(?:([kmgt])(i?)b?|b)\s*", str(value), re.I)
    if match:
        return round(float(match[1]) * (1024 if match[3] else 1000) ** (1 + "kmgt".find((match[2] or "b").lower())))
    try:
        return count(value)
    except ValueError:
        raise ValueError(f"expected a size such as 4096, 500MB or 2GiB, not {shown(value)}") from None


def rate(value: Any) -> float:
    if not 0 < number(value) < 1:
        raise ValueError(f"expected a number between 0 and 1, not {shown(value)}")
    return float(value)


def text(value: Any) -> str:
    if not isinstance(value, str | Path) or re.search(r"[\x00-\x1f\x7f]", str(value)):
        raise ValueError("expected one line of text")
    return str(value)


def path(value: Any) -> Path:
    try:
        return Path(text(value)).expanduser()
    except RuntimeError:  # no such user
        return Path(value)


def table(value: Any) -> dict[str, Any]:
    if isinstance(value, str) and value.strip():
        try:
            value = json.loads(value)
        except ValueError as error:
            hint = "a TOML file goes in CONFIG" if value.endswith(".toml") else error
            raise ValueError(f"expected a JSON object ({hint})") from None
    if value and not isinstance(value, Mapping):
        raise ValueError("expected a JSON object or a TOML table")
    return dict(value or {})


def array(value: Any) -> list[str] | None:
    """The strings of a list or a JSON array; None for other text."""
    if isinstance(value, str):
        if not re.match(r"""\s*\[\s*(["'\]]|$|https?:)""", value):
            return None
        try:
            value = json.loads(value)
        except ValueError as error:
            raise ValueError(f"not a valid JSON array ({error})") from None
    if value is not None and not (isinstance(value, list | tuple) and all(isinstance(v, str) for v in value)):
        raise ValueError(f"expected text or a list of texts, not {shown(value)}")
    return list(value or [])


def words(value: Any) -> tuple[str, ...]:
    parts = array(value)
    return tuple(filter(None, map(unquoted, re.split(r"[\s,]+", value) if parts is None else parts)))


def unquoted(word: str) -> str:
    word = word.strip()
    return word[1:-1].strip() if len(word) > 1 and word[0] in _QUOTES and word[-1] in _QUOTES else word


def addresses(value: Any) -> list[str]:
    """A comma separates URLs only before white space or a scheme, or between bare host names."""
    parts = array(value)
    if parts is None:
        parts = []
        for piece in re.split(r"[,，]*\s+|[,，]+(?=[\"']?https?://|$)", value, flags=re.I):
            parts += _split_bare(piece)
    return list(filter(None, map(unquoted, parts)))


def _split_bare(piece: str) -> list[str]:
    if piece.startswith("/"):
        return re.split(r",(?=/)", piece)
    hosts, slash, rest = piece.partition("/")
    if "@" in hosts:
        return [piece]
    *first, last = re.split("[,，]", hosts)
    return [*first, last + slash + rest]


def patterns(value: Any) -> tuple[re.Pattern[str], ...]:
    sources = array(value)
    compiled = []
    for source in filter(None, [value] if sources is None else sources):
        try:
            compiled.append(re.compile(source))
        except (re.error, OverflowError) as error:
            raise ValueError(f"{shown(source)} is not a regular expression: {error}") from None
    return tuple(compiled)


def media_types(value: Any) -> tuple[str, ...]:
    groups = GROUPS | {"*": ("*/*",)}
    types = tuple(kind for word in map(str.lower, words(value)) for kind in groups.get(word, (word,)))
    for word in types or ("",):
        if not re.fullmatch(r"[\w.+*-]+/[\w.+*-]+", word):
            raise ValueError(f"{shown(word)} is not a media type, such as image/*, or one of {', '.join(GROUPS)}")
    return types


def selector(value: Any) -> str:
    compile_selector(text(value))
    return str(value)


def statuses(value: Any) -> frozenset[int]:
    parts = value if isinstance(value, list | tuple | set) else re.findall(r"[^\s,\[\]]+", str(value or ""))
    return frozenset(map(count, parts))


def attributes(value: Any) -> tuple[str, ...]:
    for word in words(value):
        if not re.fullmatch(r"[a-z_][a-z0-9_-]*", word, re.I):
            raise ValueError(f"{shown(word)} is not an attribute name, such as data-src")
    return tuple(word.lower() for word in words(value))


def headers(value: Any) -> dict[str, str]:
    given = {name: content for name, content in table(value).items() if content is not None}
    for name, content in given.items():
        if not _TOKEN.fullmatch(name):
            raise ValueError(f"{shown(name.partition(':')[0])} is not a header name")
        if not isinstance(content, str | int) or re.search(r"[\x00-\x1f\x7f]", str(content)):
            raise ValueError(f"the value of {name} must be one line of text")
    return {name.title(): str(content) for name, content in given.items()}


def database(value: Any) -> str:
    if not text(value).startswith(("postgresql://", "postgres://")):
        raise ValueError("expected postgresql://USER:PASSWORD@HOST/DATABASE; leave it unset for SQLite")
    return str(value)
