"""A folder may be crawled from several sets of seeds, each with its own settings. Each set is a job."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from crawler_project.config import addresses
from crawler_project.config.seed_file import read_seeds
from crawler_project.store.last_settings import LastSettings
from crawler_project.web import urls
from crawler_project.web.scope import site_of


def seeds_of(job: LastSettings) -> list[str]:
    """The job's SEEDS, and those of its SEEDS_FILE if that still exists. Empty if either is invalid."""
    with suppress(ValueError):
        listed = job.settings.get("SEEDS_FILE")
        from_file = read_seeds(listed) if listed and Path(str(listed)).is_file() else ()
        return [*addresses.seeds(job.settings.get("SEEDS")), *from_file]
    return []


def sites_of(seeds: Iterable[str]) -> set[str]:
    return {site_of(urls.host_of(urls.without_userinfo(seed))) for seed in seeds}


def settings_for(last: LastSettings, seeds: Iterable[str], seeds_file: str | None) -> LastSettings:
    """Merges the settings of all jobs on the seeds' sites, since their pages may overlap.

    Where they differ, a job that has one of these seeds wins.
    """
    seeds, settings, left_out = set(seeds), dict[str, Any](), dict[str, str]()
    sites, related = sites_of(seeds), []
    for job in reversed(last.jobs):
        has_the_file = bool(seeds_file) and job.settings.get("SEEDS_FILE") == seeds_file
        own = seeds if has_the_file else seeds_of(job)
        if sites & sites_of(own):
            related.append((not seeds.isdisjoint(own), job))
    for _, job in sorted(related, key=lambda pair: pair[0]):
        settings, left_out = settings | job.settings, left_out | job.left_out
    return LastSettings(settings, left_out)


def joined(now: LastSettings, earlier: Iterable[LastSettings], has_copy: Callable[[list[str]], bool]) -> LastSettings:
    """Adds the `earlier` jobs to `now`, less the seeds that `now` has taken over.

    A job that never saved a page, as after a mistyped URL, is dropped.
    """
    kept = []
    for job in filter(None, (_rest_of(job, now) for job in earlier)):
        if not has_copy(seeds_of(job)) and not job.has_secrets:  # a stored seed lacks its token, so may not match
            continue
        if _others(job) == _others(now) and "SEEDS" in now.settings and not (job.has_secrets or now.has_secrets):
            now = now._replace(settings=now.settings | {"SEEDS": job.settings["SEEDS"] + now.settings["SEEDS"]})
        else:
            kept.append(job)
    return now._replace(earlier=tuple(kept))


def _rest_of(job: LastSettings, now: LastSettings) -> LastSettings | None:
    """The job without the seeds that `now` has taken over."""
    taken, settings = set(now.settings.get("SEEDS", ())), dict(job.settings)
    if settings.get("SEEDS_FILE") == now.settings.get("SEEDS_FILE"):
        settings.pop("SEEDS_FILE", None)
    listed = settings.pop("SEEDS", [])
    if left := [seed for seed in ([listed] if isinstance(listed, str) else listed) if seed not in taken]:
        settings["SEEDS"] = left
    return job._replace(settings=settings) if settings.keys() & {"SEEDS", "SEEDS_FILE"} else None


def _others(job: LastSettings) -> dict[str, Any]:
    return {name: value for name, value in job.settings.items() if name != "SEEDS"}
