"""CONFIG: TOML files of settings, and profiles from settings/."""

import os
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from crawler_project.config import values
from crawler_project.config.files import check_paths, parse_toml, read_text

# A file that a profile names lies beside it, wherever the command is run.
_INPUT_FILES = ("SEEDS_FILE", "COOKIES_FILE", "RECORDS")


def _profiles() -> dict[str, Traversable]:
    packed = resources.files("crawler_project") / "profiles"  # where the wheel and the egg carry settings/
    folder = packed if packed.is_dir() else Path(__file__).parents[2] / "settings"
    return {entry.name.removesuffix(".toml"): entry for entry in folder.iterdir() if entry.name.endswith(".toml")}


def read_config(value: Any, beside: Path = Path(), within: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Merges files and profiles; a later one wins. `within` lists the files whose CONFIG led here, to catch cycles."""
    listed = None if isinstance(value, Path) else values.array(value)
    names = _split(values.text(value), beside) if listed is None else listed
    return {setting: content for name in names for setting, content in _read_one(name, beside, within).items()}


def _split(text: str, beside: Path) -> list[str]:
    """Splits at commas, except those in the name of an existing file."""
    pieces, names = text.split(","), []
    while pieces:
        joined = (",".join(pieces[:end]) for end in range(len(pieces), 0, -1))
        spellings = (spelling for name in joined for spelling in (name, name.strip()))
        names.append(next((name for name in spellings if _is_file(beside / values.path(name))), pieces[0].strip()))
        del pieces[: names[-1].count(",") + 1]
    return list(filter(None, names))


def _is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, true for a pipe too."""
    return os.path.exists(path) and not os.path.isdir(path)


def _read_one(name: str, beside: Path, within: tuple[Path, ...]) -> dict[str, Any]:
    path = beside / values.path(name)
    if not _is_file(path):
        return _read_profile(name, f" beside {within[-1]}" if within else "")
    if any(path.samefile(outer) for outer in within):
        raise ValueError(f"files name each other without end: {' -> '.join(map(str, (*within, path)))}")
    found = _parse(read_text(path), str(path))
    for setting in _INPUT_FILES:
        if isinstance(found.get(setting), str) and _is_file(near := path.parent / found[setting]):
            found[setting] = str(near)
    return read_config(found.pop("CONFIG", None), path.parent, (*within, path)) | found


def _read_profile(given: str, where: str) -> dict[str, Any]:
    profiles = _profiles()
    name = Path(given).as_posix().removeprefix("settings/").removesuffix(".toml")
    if name not in profiles:
        raise ValueError(
            f"{values.shown(given)} is neither a file{where} nor a profile ({', '.join(sorted(profiles))})"
        )
    return _parse(profiles[name].read_text(encoding="utf-8"), name)


def _parse(text: str, source: str) -> dict[str, Any]:
    given = parse_toml(text, source)
    if list(given) == ["settings"] and isinstance(given["settings"], dict):
        given = given["settings"]
    found = {name.upper(): content for name, content in given.items()}
    if len(found) < len(given):
        raise ValueError(f"{source} gives one setting twice, in upper and in lower case")
    check_paths(found, source)
    return found
