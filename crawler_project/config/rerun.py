"""Which of the folder's remembered settings a run reuses.

Given only the folder, it takes all of the last settings. Given seeds, it takes those without which it would replace
good pages with worse: the sign-in, the browser and the fields.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings

from crawler_project.config import browser, jobs, table, values
from crawler_project.config.load import folder_in, load_options, seeds_in
from crawler_project.config.login import password
from crawler_project.config.options import Options
from crawler_project.config.prepare import ready_to_crawl
from crawler_project.config.sources import REMEMBERED, gather, given_settings, is_given, parsed
from crawler_project.config.storable import storable
from crawler_project.errors import BadSetting
from crawler_project.store.last_settings import SECRETS, LastSettings, is_private, last_plan, read_last
from crawler_project.store.s3.cache import attach, checked_url
from crawler_project.system import console
from crawler_project.web.text import printable
from crawler_project.web.urls import POSSIBLE_SESSIONS

_HEADERS = "DEFAULT_REQUEST_HEADERS"
_LONGEST_SHOWN = 200  # characters of one value
_BUILT_IN = {
    "LAZY_ATTRIBUTES": table.LAZY_ATTRIBUTES,
    "TRACKING_PARAMETERS": table.TRACKING_PARAMETERS,
    "SESSION_PARAMETERS": table.SESSION_PARAMETERS + POSSIBLE_SESSIONS,  # format 2 recorded these too
}


_BROWSER = ("RENDER", "SCREENSHOTS", "RENDER_WAIT_FOR", "RENDER_CLICK", "RENDER_TIMEOUT")
_FIELDS = ("EXTRACT", "RECORDS")
_FORM, _COOKIES = ("LOGIN_URL", "LOGIN_USER"), ("COOKIES_FILE",)
_PASSWORD = ("HTTPAUTH_USER", "HTTPAUTH_PASS")


class SeveralJobs(Exception):
    """The folder was crawled with different settings for different seeds, so one run cannot refresh it."""

    def __init__(self, folder: Path, jobs: list[dict[str, Any]]) -> None:
        self.folder, self.jobs = folder, jobs  # the settings of each, the oldest first


@dataclass
class Recalled:
    earlier: LastSettings | None = None  # the folder's file, as it was found
    note: str | None = None  # tells the user which settings were reused
    warning: str | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # settings that were never stored, and are not given now
    other_jobs: list[LastSettings] = field(default_factory=list)  # that this run may not cover

    def to_store(self, settings: BaseSettings) -> LastSettings:
        """The list of settings that were not stored is carried over, so that every later run warns of them too."""
        now = storable(given_settings(settings))
        return LastSettings(
            now.settings, self.left_out | now.left_out, private=bool(self.earlier and self.earlier.private)
        )


def read_options(settings: BaseSettings, arguments: Mapping[str, Any]) -> tuple[Options, Recalled]:
    """`load_options`, with what the folder remembers. Raises BadSetting and SeveralJobs."""
    gather(settings, arguments)
    seeds, folder = seeds_in(settings), parsed(settings, "OUTPUT_DIR", values.optional(values.path))
    if storage_url := parsed(settings, "STORAGE_URL", values.optional(checked_url)):
        database_url = parsed(settings, "DATABASE_URL", values.optional(values.database))
        folder = attach(storage_url, database_url, folder, create=bool(seeds))
    if seeds:
        recalled = _keep(settings, folder or folder_in(settings, arguments, seeds), seeds)
    else:
        recalled = _recall(settings, folder) if folder else Recalled()
    try:
        return ready_to_crawl(load_options(settings, arguments, seeds=seeds)), recalled
    except BadSetting as error:
        if settings.getpriority(name := str(error).partition(":")[0]) == REMEMBERED:
            raise BadSetting(f"{error} It is from the folder's last run; -s {name}=... replaces it.") from None
        raise


def _recall(settings: BaseSettings, folder: Path) -> Recalled:
    if (last := read_last(folder)) and last.earlier:
        raise SeveralJobs(folder, _each_job(settings, folder, last.jobs))
    if last and last.settings:
        return _run_again(settings, folder, last)
    if recorded := recorded_settings(folder, parsed(settings, "DATABASE_URL", values.optional(values.database))):
        recalled = _run_again(settings, folder, recorded)
        recalled.warning = printable(
            f"An earlier release made {folder}, and recorded only the seeds, scope and limits. "
            "If that crawl set a pace, EXTRACT or a way to sign in, give them again."
        )
        return recalled
    raise BadSetting(
        printable(f"SEEDS: {folder} holds no crawl to run again. Give a URL, as in -s SEEDS=https://example.com/")
    )


def recorded_settings(folder: Path, database_url: str | None = None) -> LastSettings | None:
    """What the catalogue knows of them, for a folder that has no `crawl.settings`."""
    plan = last_plan(folder, database_url)
    return LastSettings(_not_default(plan), {}, private=is_private(folder)) if plan else None


def _run_again(settings: BaseSettings, folder: Path, last: LastSettings) -> Recalled:
    safe = storable(last.settings)
    left_out = {name: what for name, what in (last.left_out | safe.left_out).items() if not _has(settings, name, ())}
    _demand_secrets(folder, left_out)
    taken = {name: value for name, value in safe.settings.items() if not is_given(settings, name)}
    if _HEADERS not in taken and (headers := parsed(settings, _HEADERS, values.headers)):
        # Merge, so that giving a secret header again does not drop the remembered headers.
        settings.set(_HEADERS, safe.settings.get(_HEADERS, {}) | headers, settings.getpriority(_HEADERS) or 0)
    settings.setdict(taken, REMEMBERED)
    note = printable(f"Running again with the last settings of {folder}: {_arguments(taken)}")
    warning = printable(
        f"The last crawl also had what a folder never stores: {', '.join(left_out.values())}. "
        "Unless you give that again, the crawl runs without it."
    )
    return Recalled(last, note, warning if left_out else None, left_out)


def _keep(settings: BaseSettings, folder: Path, seeds: tuple[str, ...]) -> Recalled:
    try:
        last = read_last(folder)
    except BadSetting:  # this run replaces a damaged file
        return Recalled(LastSettings({}, {}, private=_is_closed(folder)))
    if not last:
        return Recalled()
    seeds_file = storable({"SEEDS_FILE": settings.get("SEEDS_FILE")}).settings.get("SEEDS_FILE")
    job = jobs.settings_for(last, seeds, seeds_file)
    _demand_secrets(folder, {name: what for name, what in job.left_out.items() if not _has(settings, name, seeds)})
    # EXTRACT and RECORDS are kept. Otherwise changed pages would lose their fields, while unchanged ones kept theirs.
    stored = storable(job.settings | {name: (job.settings or last.settings).get(name) for name in _FIELDS}).settings
    names = [*_FIELDS, *_sign_in_to_keep(settings, stored), *_browser_to_keep(settings)]
    taken = {name: stored[name] for name in names if name in stored and not is_given(settings, name)}
    taken = {name: value for name, value in taken.items() if name not in _FIELDS or settings.get(name) is None}
    settings.setdict(taken, REMEMBERED)
    shown = [name for name in taken if name != "RECORDS"]
    note = f"Keeping the last run's {_arguments(taken)}; -s {shown[0]}= drops it." if shown else None
    return Recalled(last, note, other_jobs=last.jobs)


def _is_closed(folder: Path) -> bool:
    return os.name == "posix" and folder.is_dir() and not folder.stat().st_mode & 0o077


def _sign_in_to_keep(settings: BaseSettings, stored: Mapping[str, Any]) -> list[str]:
    """The sign-in settings to reuse. Giving a login form drops the cookies and vice versa, unless both were stored."""
    form, cookies = (is_given(settings, names[0]) for names in (_FORM, _COOKIES))
    had_both = _FORM[0] in stored and _COOKIES[0] in stored
    keeps_form = bool(settings.get(_FORM[0])) if form else had_both or not settings.get(_COOKIES[0])
    keeps_cookies = bool(settings.get(_COOKIES[0])) if cookies else had_both or not settings.get(_FORM[0])
    names = [*(_FORM if keeps_form else ()), *(_COOKIES if keeps_cookies else ())]
    is_dropped = any(
        is_given(settings, name) and not settings.get(name) for name in (_FORM[0], *_COOKIES, *SECRETS[:3])
    )
    return names if is_dropped else [*names, "SIGNED_IN", "HTTPAUTH_DOMAIN"]


def _browser_to_keep(settings: BaseSettings) -> list[str]:
    is_turned_off = is_given(settings, "RENDER") and parsed(settings, "RENDER", browser.mode) in (None, "off")
    return [] if is_turned_off else list(_BROWSER)


def _has(settings: BaseSettings, name: str, seeds: tuple[str, ...]) -> bool:
    """Whether the user has given the unstored part of `name` again, or has waived it with an empty value."""
    if name == "DATABASE_URL" and os.environ.get("PGPASSWORD"):
        return True
    if name == _HEADERS and is_given(settings, name):
        return not (given := parsed(settings, name, values.headers)) or name in storable({name: given}).left_out
    if name in (*_PASSWORD, "SEEDS") and "SEEDS" in storable({"SEEDS": seeds}).left_out:
        return True
    if name in _PASSWORD and any(is_given(settings, part) and not settings.get(part) for part in _PASSWORD):
        return True
    return is_given(settings, "HTTPAUTH_PASS" if name == "SEEDS" else name)


def _demand_secrets(folder: Path, left_out: Mapping[str, str]) -> None:
    """Raises BadSetting if a secret is missing: the run would replace signed-in pages with signed-out ones."""
    if missing := [name for name in left_out if name in SECRETS]:
        what = ", ".join(left_out[name] for name in missing)
        waivers = dict.fromkeys(f"-s {name if name == _HEADERS else 'HTTPAUTH_PASS'}=" for name in missing)
        raise BadSetting(
            printable(
                f"{folder} was crawled with what a folder never stores: {what}. Give that again. "
                f"To replace the copy with what a visitor gets, add {' '.join(waivers)}"
            )
        )


def _each_job(settings: BaseSettings, folder: Path, stored: list[LastSettings]) -> list[dict[str, Any]]:
    """The settings of each job. Those given now apply to all jobs, but a secret goes only to the site that had it."""
    given = given_settings(settings) | {"OUTPUT_DIR": str(folder)}
    secret_names = (*_PASSWORD, "LOGIN_PASS", "LOGIN_URL", "LOGIN_USER", _HEADERS)
    secrets = {name: given.pop(name) for name in secret_names if name in given}
    needy = [job for job in stored if job.has_secrets]
    sites = {frozenset(jobs.sites_of(jobs.seeds_of(job))) for job in needy}
    if len(sites) > 1 or (secrets and not needy):
        seeds = ", ".join(seed for job in stored for seed in jobs.seeds_of(job)[:1])
        raise BadSetting(
            printable(f"{folder} holds several sites, and a secret must go to only one. Give each URL in turn: {seeds}")
        )
    for job in needy:
        _demand_secrets(folder, {name: what for name, what in job.left_out.items() if not _has(settings, name, ())})
        form = job.settings | secrets
        if form.get("LOGIN_URL"):  # prompt for the password in this process, which has the terminal
            secrets["LOGIN_PASS"] = password(form["LOGIN_URL"], form.get("LOGIN_USER"), secrets.get("LOGIN_PASS"))
    entitled = [job for job in stored if any(jobs.sites_of(jobs.seeds_of(job)) <= own for own in sites)]
    return [storable(job.settings).settings | given | (secrets if job in entitled else {}) for job in reversed(stored)]


def _arguments(taken: Mapping[str, Any]) -> str:
    return " ".join(_argument(name, value) for name, value in taken.items() if name != "RECORDS")


def _not_default(plan: dict[str, Any]) -> dict[str, Any]:
    """Drops a plan's default values. Some settings, such as DOWNLOAD_MAXSIZE, act differently once they are given."""
    usual = table.DEFAULTS | {"SITEMAPS": plan.get("MAX_DEPTH") is None, "RENDER": "off"}
    added = {name: [word for word in plan.get(name, ()) if word not in words] for name, words in _BUILT_IN.items()}
    return {name: value for name, value in (plan | added).items() if value != usual.get(name) and name.isupper()}


def _argument(name: str, value: Any) -> str:
    if name == "SEEDS":
        value = " ".join(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return printable(f"{name}={console.quote(text[:_LONGEST_SHOWN] + '…' * (len(text) > _LONGEST_SHOWN))}")
