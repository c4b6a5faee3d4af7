"""Parses and checks Scrapy's settings once, into `Options`."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings

from crawler_project.config import addresses
from crawler_project.config import values as v
from crawler_project.config.checks import check_scrapy_settings
from crawler_project.config.options import Options, folder_of
from crawler_project.config.seed_file import read_seeds
from crawler_project.config.sources import gather, given_settings, parsed
from crawler_project.config.table import ROWS
from crawler_project.config.units import remove_units
from crawler_project.errors import BadSetting
from crawler_project.store.names import DEFAULT_FOLDER
from crawler_project.store.s3.cache import checked_url, default_folder
from crawler_project.web.roles import SEED

_MAX_BLOOM_BITS = 4e9 * 8  # 4 GB


def load_options(settings: BaseSettings, arguments: Mapping[str, Any], *, seeds: tuple[str, ...] = ()) -> Options:
    """Completes `settings` from the spider's arguments and CONFIG. Raises BadSetting.

    `seeds` are those of `seeds_in`, if they have been read already: SEEDS_FILE may be a pipe.
    """
    gather(settings, arguments)
    remove_units(settings)
    found = {name.lower(): parsed(settings, name, row.parse) for name, row in ROWS.items()}
    found["seeds"] = seeds or seeds_in(settings)
    found["output_dir"] = folder_in(settings, arguments, found["seeds"])
    if found["screenshots"]:
        found["render"] = "always"
    elif not found["render"] and found["render_click"]:
        found["render"] = "auto"
    if found["sitemaps"] is None:
        found["sitemaps"] = found["max_depth"] is None
    given = frozenset(given_settings(settings))
    settings.set("OUTPUT_DIR", str(found["output_dir"]), settings.getpriority("OUTPUT_DIR") or 0)  # for plug-ins
    check_scrapy_settings(settings)
    options = Options(**found, given=given)
    _check(options)
    return options


def _check(options: Options) -> None:
    if options.output_dir.parts[:1] == ("s3:",):
        raise BadSetting("OUTPUT_DIR: it is a folder on this machine. Give a bucket as STORAGE_URL.")
    if not next(
        path for path in (options.output_dir, *options.output_dir.absolute().parents) if _exists(path)
    ).is_dir():
        raise BadSetting(f"OUTPUT_DIR: {options.output_dir} is a file, or lies in one.")
    if not options.autothrottle_target_concurrency:
        raise BadSetting("AUTOTHROTTLE_TARGET_CONCURRENCY: expected a number above 0.")
    bloom_bits = options.bloom_capacity * -math.log2(options.bloom_error_rate) / math.log(2)
    if bloom_bits > _MAX_BLOOM_BITS:
        raise BadSetting("BLOOM_CAPACITY: the filter would need more than 4 GB. A smaller one loses no page.")
    seed_rules = options.plan().rules
    for seed in options.seed_names():
        if cause := seed_rules.refuse(seed, 0, SEED):
            raise BadSetting(f"{cause.reason.setting}: it rules out the seed {v.shown(seed)}.")


def seeds_in(settings: BaseSettings) -> tuple[str, ...]:
    typed = parsed(settings, "SEEDS", addresses.seeds)
    listed = parsed(settings, "SEEDS_FILE", v.optional(read_seeds))
    return typed + (listed or ())


def folder_in(settings: BaseSettings, arguments: Mapping[str, Any], seeds: tuple[str, ...]) -> Path:
    if folder := parsed(settings, "OUTPUT_DIR", v.optional(v.path)):
        return folder
    if storage_url := parsed(settings, "STORAGE_URL", v.optional(checked_url)):
        return default_folder(storage_url)
    # scrapyd runs every job in one folder.
    return DEFAULT_FOLDER / (folder_of(seeds[0]) if "_job" in arguments and seeds else "")


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False
