"""Every released name still imports from where it was. tests/test_released.py holds this table to that."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from operator import attrgetter
from types import ModuleType
from typing import Any

_ROOT = "crawler_project."


def _into(package: str, old: str, names: str) -> dict[str, str]:
    return {f"{old}.{name.lstrip('_')}".lstrip("."): f"{package}.{name}" for name in names.split()}


# Modules that are no longer there, and the module that has their names now.
MODULES = {
    **_into("launch", "run", "bar ending logs process progress"),
    **_into("net", "run", "credentials faults host hosts outages pace robots"),
    **_into("content", "export", "rewrite tags"),
    **_into("store.backends", "store", "database folder postgres schema sqlite"),
    **_into("store.frontier", "store", "claims ledger rows settlement sweep"),
    **_into("store.readers", "store", "catalogue copies corpus findings summary"),
    "options": "config.options", "reading": "commands._reading", "run.errands": "net.probes",
    "run.mishaps": "run.failures", "run.visit": "_compat.crawling", "run.breeding": "_compat.crawling",
    "run.reading": "run._findings", "search.text": "_compat.text", "search.workers": "_compat.text",
    "store.workers": "store.frontier.leases", "web.css": "content.css_tokens", "web.html": "content.html_links",
    **_into("run", "", "_dispatch _feeds _wiring"),
    "internals": "net._internals", "threads": "store.body", "run.component": "run.crawl",
    "run.exchange": "run._exchange", "run.stopping": "run._exchange", "run.reader": "run._findings",
    "run.outcomes": "run._findings", "net.patience": "net.receiving", "net.resolver": "net.handler",
    "web.codecs": "web.encoding", "web.words": "web.text", "web.json_text": "web.text", "web.nesting": "web.families",
    "store.readers.structure": "store.readers.audit",
    **_into("store._texts", "texts", "cache jobs reader templates work"),
    **_into("serve", "ui", "_app _saved _searcher _server"),
    **_into("commands", "ui", "_folders _short_form"),
    "aliases": "_compat", "retired": "_compat.crawling", "retired_text": "_compat.text", "meter": "store._meter",
    "pool": "content._pool", "texts": "store._texts", "ui": "serve", "ui.advice": "serve._searcher",
    "ui.command": "commands._reading", "ui.terminal": "commands._reading", "ui.history": "serve._changes",
    "ui.live": "serve._app", "ui.unread": "config.unread", "launch.unread": "config.unread",
    "launch.wider_scope": "launch.advice", "history.lines": "history.changes",
    "export.lastmod": "export.sitemap", "export.sitemap_pages": "export.sitemap",
    "export.sprite_file": "export.sprites", "export.zipped": "export.destination",
    "report.link_table": "report.tables", "report.remedies": "report.why",
    "content.flat": "web._html", "content.scan_process": "_compat.pool",
    "search.han": "search.words", "search.spelling": "search.results", "search.stuffing": "search.document",
}  # fmt: skip

# By module, the names that it no longer has: `module` if only their place changed, else `module:name`.
NAMES = {
    "config.checks": {"ignored_settings": "config.unread"},
    "content._pool": dict.fromkeys(("Lane", "run_all"), "_compat.pool"),
    "content.text.tree": dict.fromkeys(("MAX_ATTRIBUTES", "MAX_DEPTH", "TOO_DEEP"), "web._html"),
    "content.html_links": {
        "refresh_span": "content.attributes", "refresh_targets": "content.attributes", "read_css": "content.css",
    },
    "launch.progress": {"Progress": "launch.progress:ProgressDisplay"},
    "net._internals": {"download": "_compat.crawling"},
    "net.probes": {"Errands": "_compat.crawling"},
    "report.rows": {"redirects_from": "_compat.crawling"},
    "run.failures": {"Mishaps": "run.failures:Failures"},
    "search.document": {"Source": "content.extractor", "MAX_BYTES": "_compat.text", "read_document": "_compat.text"},
    "search.results": {"edition": "search.tables"},
    "search.update": {"Progress": "store._meter:Meter", "no_progress": "store._meter"},
    "store.frontier": {"Frontier": "store.frontier.trade", "Known": "store.records"},
    "store.readers.catalogue": {"IS_PAGE": "store.readers.pages"},
    "web.families": {"handicap": "web.families:rank_penalty"},
}  # fmt: skip

# By class, the members that it no longer has, and the way to them from an instance, or `module:name`.
MEMBERS = {
    "net.host:Host": {"vouch": "note_referrer"},
    "net.hosts:Hosts": {"hungry": "wants_tasks", "run_errand": "run_job", "cancel_errands": "cancel_jobs"},
    "run.crawl:Crawl": {
        **{name: f"worker.{name}" for name in ("batch", "close_reason", "db", "error", "fail", "finished", "frontier")},
        **{name: f"worker.{name}" for name in ("holds_lease", "in_store", "look_up", "progress", "renewed_at")},
        "settle": "worker.settle",
        **{name: f"door.{name}" for name in ("addresses", "credentials", "hosts", "outages")},
        "errands": "door.prober", "scope": "rules.scope.scope", "seed_led": "_compat.crawling:seed_led",
        "learn_move": "_compat.crawling:learn_move", "types": "_compat.crawling:types",
    },
    "run.tickets:Visit": {name: f"_compat.crawling:{name}" for name in ("decided", "is_page", "media", "noindex")},
}  # fmt: skip


def _moved(module: str, name: str) -> Any:
    if name not in NAMES[module]:
        raise AttributeError(f"module {_ROOT + module!r} has no attribute {name!r}")
    place, _, new_name = NAMES[module][name].partition(":")
    return getattr(import_module(_ROOT + place), new_name or name)


def _forwarding(way: str) -> property:
    if ":" in way:
        place, _, member = way.partition(":")
        return property(lambda self: getattr(import_module(_ROOT + place), member).__get__(self))
    owner, _, name = way.rpartition(".")
    return property(
        attrgetter(way), lambda self, value: setattr(attrgetter(owner)(self) if owner else self, name, value)
    )


class _Loader:
    """Loads a module as `real` would and adds its old names; with no `real`, gives the module that took its place."""

    def __init__(self, real: Any = None) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__.removeprefix(_ROOT)
        if not self._real:
            sys.modules[module.__name__] = import_module(_ROOT + MODULES[name])
            return
        self._real.exec_module(module)
        if name in NAMES:
            vars(module)["__getattr__"] = lambda wanted: _moved(name, wanted)
        for place, members in MEMBERS.items():
            for member, way in members.items() if place.startswith(f"{name}:") else ():
                setattr(getattr(module, place.partition(":")[2]), member, _forwarding(way))


class _Finder:
    _changed = frozenset(_ROOT + place.partition(":")[0] for place in (*NAMES, *MEMBERS))

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.startswith(_ROOT) and name.removeprefix(_ROOT) in MODULES:
            return ModuleSpec(name, _Loader())  # type: ignore[arg-type]
        if spec := PathFinder.find_spec(name, path) if name in self._changed else None:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
