"""TOML as people type it, with advice on the mistakes that they make most."""

import re
import tomllib
from typing import Any

# Pasted from a web page or typed in Chinese: at either end of a line, or beside the first `=`.
_ODD_SPACES = re.compile(r"(?m)^[ \xa0\u3000]+|[\xa0\u3000]+(?= *$| *=)|(?:(?<==)|(?<== ))[\xa0\u3000]+")
_PLACE = re.compile(r"at line (\d+), column (\d+)")
_QUOTE_PATH = "write a Windows path in single quotes, as in 'C:\\crawls\\new', or with / for each \\"
_PATH_SETTING = re.compile(r"CONFIG|RECORDS|RENDER_BROWSER|EMBEDDING_MODEL|JOBDIR|.*_(?:DIR|FILE)", re.I)
_KEY_REST = re.compile(r"[\w -]*?(?=\s*[=.\]])")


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
    """It repeats no value, which may be a password."""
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
