"""Text, TOML and JSON files as people save them. Each reader raises ValueError, with the line where it can."""

import json
import re
import tomllib
from os import PathLike
from pathlib import Path
from typing import Any

from crawler_project.config import values
from crawler_project.web.encoding import local_encoding

_MAX_SIZE = 100_000_000  # bytes

# No-break and full-width spaces, from a web page or a Chinese keyboard: at either end of a line, or beside `=`.
_ODD_SPACES = re.compile(r"(?m)^[ \xa0\u3000]+|[\xa0\u3000]+(?= *$| *=)|(?:(?<==)|(?<== ))[\xa0\u3000]+")
_PLACE = re.compile(r"at line (\d+), column (\d+)")
_QUOTE_PATH = "write a Windows path in single quotes, as in 'C:\\crawls\\new', or with / for each \\"
_PATH_SETTING = re.compile(r"CONFIG|RECORDS|RENDER_BROWSER|EMBEDDING_MODEL|JOBDIR|.*_(?:DIR|FILE)", re.I)
_KEY_REST = re.compile(r"[\w -]*?(?=\s*[=.\]])")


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


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Raises ValueError."""
    text = _ODD_SPACES.sub(" ", text) + "\n"
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = _PLACE.search(str(error))
        advice = place and _advice(text.split("\n")[int(place[1]) - 1], int(place[2]) - 1, str(error))
        cause = f"{source}, line {place[1]}: {advice}" if place and advice else f"{source} is not valid TOML: {error}"
        raise ValueError(cause) from None


def _advice(line: str, column: int, error: str) -> str | None:
    """How to fix a common TOML mistake, if this is one. The advice quotes no value, which may be a password."""
    before, after = line[:column], line[column:]
    if re.match(r"Unescaped|Invalid hex|Escaped char", error) or ("Illegal character" in error and '\\"' in line):
        return f"in double quotes, \\ starts an escape; use single quotes. For example, {_QUOTE_PATH}"
    start = re.search(r"(?:^|[\[{,.])\s*([\w-]*)$", before)
    if start and (rest := _KEY_REST.match(after)) and not (key := start[1] + rest[0]).isascii():
        return f'a name with letters other than A to Z needs quotes; write "{key}"'
    if after.startswith(tuple("“”‘’＝，［］")):
        return f"{after[0]} is not a sign of TOML; type quotes, commas, brackets and = with an English keyboard"
    return None


def check_paths(settings: dict[str, Any], source: str) -> None:
    r"""`"C:\temp\new"` is valid TOML, but holds a tab and a line break."""
    for name, value in settings.items():
        if _PATH_SETTING.fullmatch(name):
            paths = [path for path in (value if isinstance(value, list) else [value]) if isinstance(path, str)]
            if any(re.search(r"[\b\t\n\f\r]", path) and not path.lstrip().startswith("{") for path in paths):
                raise ValueError(f"{source}: in double quotes, the \\ in {name} starts an escape; {_QUOTE_PATH}")


def recipe_table(value: Any) -> dict[str, Any]:
    """Raises ValueError."""
    names_a_file = isinstance(value, PathLike) or (isinstance(value, str) and re.match(r"""\s*[^\s{\['"]""", value))
    if not names_a_file:
        return values.table(value)
    path = values.path(str(value))
    text = read_text(path)
    if text.lstrip().startswith("{") or path.suffix.lower() == ".json":
        try:
            found = json.loads(re.sub(r"(?m)^[^\S\n]+|[^\S\n]+$", "", text))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path} is not valid JSON: {error}") from None
    else:
        found = parse_toml(text, str(path))
    if isinstance(found, dict):  # the file may be a whole CONFIG
        found = next((content for name, content in found.items() if name.upper() == "RECORDS"), found)
    if not (found and isinstance(found, dict)):
        raise ValueError(f"{path} holds no recipe: a table with pages, each and fields")
    return found
