"""Where settings come from: `-s`, then spider arguments, then CONFIG, then the folder, then the defaults."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from scrapy.settings import BaseSettings, default_settings

from crawler_project.config import values
from crawler_project.config.profiles import read_config
from crawler_project.config.table import DEFAULTS
from crawler_project.errors import BadSetting

T = TypeVar("T")

REMEMBERED, FROM_CONFIG, ARGUMENT = 33, 35, 38  # priorities between Scrapy's "spider" and "cmdline"
_CONFIG_READ = "_CONFIG_READ"  # CONFIG may be a pipe, which can be read only once
_OURS = [*DEFAULTS, "BOT_NAME", "SPIDER_MODULES", "COMMANDS_MODULE"]  # all that settings.py sets
KNOWN = frozenset([*_OURS, *(name for name in vars(default_settings) if name.isupper()), "DELTAFETCH_DIR"])
_DEFAULTS = {
    **vars(default_settings), **DEFAULTS, "RANDOMIZE_DOWNLOAD_DELAY": False, "CONCURRENT_REQUESTS_PER_IP": 0,
}  # fmt: skip


def parsed(settings: BaseSettings, name: str, parse: Callable[[Any], T]) -> T:
    try:
        return parse(settings.get(name))
    except ValueError as error:
        raise BadSetting(f"{name}: {error}.") from None


def is_given(settings: BaseSettings, name: str) -> bool:
    """Whether the user set it, rather than Scrapy or this project."""
    return (settings.getpriority(name) or 0) >= REMEMBERED


def given_settings(settings: BaseSettings) -> dict[str, Any]:
    return {name: settings[name] for name in map(str, settings) if is_given(settings, name)}


def asks_for_nothing(name: str, value: object) -> bool:
    """Whether the value is empty or repeats the default, as the settings of Scrapy projects often do."""
    default = _DEFAULTS.get(name)
    return value in (None, default) or str(value).lower() in ("", "[]", "{}", str(default).lower())


def is_like(name: str, pattern: str) -> bool:
    """`pattern` may hold one `*`. `fnmatch` would compile a regex for each pattern, and delay every crawl's start."""
    start, star, end = pattern.partition("*")
    return name.startswith(start) and name.endswith(end) if star else name == pattern


def gather(settings: BaseSettings, arguments: Mapping[str, Any] | None = None) -> None:
    """Adds the spider's arguments and CONFIG to `settings`, and refuses a misspelt name."""
    for name, value in (arguments or {}).items():
        if not name.startswith("_"):
            settings.set(name.upper(), value, ARGUMENT)
    if settings.get("CONFIG") != settings.get(_CONFIG_READ):
        _add_config(settings)
        settings.set(_CONFIG_READ, settings.get("CONFIG"), "default")
    _check_names(name for name in given_settings(settings) if name not in KNOWN)


def _add_config(settings: BaseSettings) -> None:
    for name, value in (parsed(settings, "CONFIG", values.optional(read_config)) or {}).items():
        if isinstance(value, dict):
            _check_table(name, value, settings)
        if isinstance(settings.get(name), BaseSettings) and not isinstance(value, dict):
            raise BadSetting(f"{name}: expected a TOML table in CONFIG.")
        settings.set(name, value, FROM_CONFIG)


def _check_table(name: str, content: dict[str, Any], settings: BaseSettings) -> None:
    """In TOML every line after `[name]` belongs to it, which would silently swallow a setting."""
    own = name in KNOWN
    inner = [key for table in content.values() if isinstance(table, dict) for key in table if key in _OURS]
    if misplaced := [key for key in content if (key if own else key.upper()) in KNOWN] + inner:
        raise BadSetting(f"CONFIG: {misplaced[0]} stands under [{name}]; move it above the first table.")


def _check_names(names: Iterable[str]) -> None:
    """Other names may be a plug-in's, so only a near miss of ours is refused."""
    for name in names:
        plain = name.strip().upper().replace("-", "_")
        if plain in KNOWN:
            meant = [plain]
        else:
            near = difflib.get_close_matches(plain, _OURS, n=1, cutoff=0.82)
            meant = [other for other in near if abs(len(other) - len(plain)) <= 3]
        if meant:
            raise BadSetting(f"{name}: no such setting; did you mean {meant[0]}?")
