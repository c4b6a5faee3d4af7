"""CONFIG: a TOML file of settings, or the name of a profile from settings/."""

import re
import tomllib
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from crawler_project.config import values
from crawler_project.config.files import read_text

# A file that a profile names lies beside it, wherever the command is run.
_INPUT_FILES = ("SEEDS_FILE", "COOKIES_FILE")

# Pasted from a web page or typed in Chinese: at either end of a line, or beside the first `=`.
_ODD_SPACES = re.compile(r"(?m)^[ \xa0\u3000]+|[\xa0\u3000]+(?= *$| *=)|(?:(?<==)|(?<== ))[\xa0\u3000]+")


def _profiles() -> dict[str, Traversable]:
    packed = resources.files("crawler_project") / "profiles"  # where the wheel and the egg carry settings/
    folder = packed if packed.is_dir() else Path(__file__).parents[2] / "settings"
    return {entry.name.removesuffix(".toml"): entry for entry in folder.iterdir() if entry.name.endswith(".toml")}


def read_config(value: Any) -> dict[str, Any]:
    path = values.path(value)
    if path.exists() and not path.is_dir():
        found = _parse(read_text(path), str(path))
        for name in _INPUT_FILES:
            if isinstance(found.get(name), str) and (beside := path.parent / found[name]).is_file():
                found[name] = str(beside)
        return found
    profiles = _profiles()
    name = path.as_posix().removeprefix("settings/").removesuffix(".toml")
    if name not in profiles:
        raise ValueError(f"{values.shown(value)} is neither a file nor a profile ({', '.join(sorted(profiles))})")
    return _parse(profiles[name].read_text(encoding="utf-8"), name)


def _parse(text: str, source: str) -> dict[str, Any]:
    try:
        given = tomllib.loads(_ODD_SPACES.sub(" ", text) + "\n")
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{source} is not valid TOML: {error}") from None
    if list(given) == ["settings"] and isinstance(given["settings"], dict):
        given = given["settings"]
    found = {name.upper(): content for name, content in given.items()}
    if len(found) < len(given):
        raise ValueError(f"{source} gives one setting twice, in upper and in lower case")
    return found
