"""What the pages Changes and Versions show."""

import time
from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

from flask import abort, g, request

from crawler_project.history.changes import Change, Comparer
from crawler_project.store.readers import runs
from crawler_project.store.readers.catalogue import Catalogue, Record, Version
from crawler_project.store.texts.reader import Texts
from crawler_project.web.language import deferred, gettext

_CHANGES_A_PAGE = 50
_PATIENCE = 5.0  # seconds that one request spends on comparing; the next one goes on from there
_NEIGHBOURS = 3  # runs that are linked on each side of the one shown
_GROUPS = {
    "changed": deferred("Changed text"),
    "unknown": deferred("Not compared"),
    "new": deferred("New"),
    "gone": deferred("Gone"),
    "moved": deferred("Moved"),
    "same": deferred("Other bytes, but no change in the text"),
}


class _Row(NamedTuple):
    group: str
    record: Record
    address: str  # of its versions, with the two that this run's change lies between
    change: Change | None


def name_of(version: Version) -> str:
    """For an address: the run that replaced it. No run has replaced the latest yet, so that has its digest."""
    return str(version.replaced or _digest(version))


def _digest(version: Version) -> str:
    return f"v{(version.record.as_seen.sha256 or '')[:16]}"


def chosen(versions: list[Version], parameter: str) -> Version | None:
    """The version that the query parameter names. 0 is whichever is the latest."""
    if (named := request.args.get(parameter)) is None:
        return None
    found = next((version for version in versions if named in (str(version.replaced), _digest(version))), None)
    return found or abort(404, gettext("The crawl does not keep that version."))


def history_of(texts: Texts, record: Record) -> dict[str, Any]:
    """The latest two versions are compared, unless the request names others."""
    versions, links = texts.catalogue.versions(record), request.args.get("links") == "1"
    older, newer = chosen(versions, "from") or next(iter(versions[1:]), None), chosen(versions, "to") or versions[0]
    hunks = Comparer(texts, links=links).compare(texts.read(older.record), texts.read(newer.record)) if older else None
    values = {"record": record, "versions": versions, "older": older, "newer": newer, "hunks": hunks, "links": links}
    return values | {"name_of": name_of}


def changes_of(catalogue: Catalogue, page: int) -> dict[str, Any]:
    """Those of the run that the request names, or of the latest; or with `gone`, every page that has gone."""
    known, named = runs.runs(catalogue), request.args.get("run", str(catalogue.run))
    run = next((run for run in known if str(run.id) == named), None) or abort(
        404, gettext("The crawl has no such run.")
    )
    all_gone = "gone" in request.args
    with Texts(catalogue) as texts:
        comparer = Comparer(texts)
        listed = [("gone", r.id) for r in runs.gone(catalogue)] if all_gone else _grouped(catalogue, comparer, run.id)
        page = max(min(page, -(-len(listed) // _CHANGES_A_PAGE)), 1)
        shown = listed[(page - 1) * _CHANGES_A_PAGE : page * _CHANGES_A_PAGE]
        rows = _rows(catalogue, None if all_gone else run.id, comparer, shown)
    return {
        "run": run,
        "runs": [other for other in known if abs(other.id - run.id) <= _NEIGHBOURS or other in (known[0], known[-1])],
        "caveat": None if all_gone else runs.caveat(catalogue, run),
        "all_gone": all_gone,
        "groups": _GROUPS,
        "counts": Counter(group for group, _ in listed),
        "rows": rows,
        "query": {"gone": 1} if all_gone else {"run": run.id},
        "page": page,
        "has_more": len(listed) > page * _CHANGES_A_PAGE,
    }


def _grouped(catalogue: Catalogue, comparer: Comparer, run: int) -> list[tuple[str, int]]:
    """The group and id of each page, in the order of the groups."""
    known = g.reader.verdicts(catalogue.run).setdefault(run, {})
    listed = {r.url: (r.change, r.id) for r in runs.records(catalogue, run)}
    waiting = sum(change == "changed" and url not in known for url, (change, _) in listed.items())
    records = (r for r in runs.records(catalogue, run) if r.change == "changed" and r.url not in known)
    deadline = time.monotonic() + _PATIENCE
    for change in comparer.each(records, run, waiting) if waiting else ():
        known[change.url] = "unknown" if change.problem else "changed" if change.hunks else "same"
        if time.monotonic() > deadline:
            break
    groups = ((known.get(url, "unknown") if kind == "changed" else str(kind), n) for url, (kind, n) in listed.items())
    return sorted(groups, key=lambda pair: list(_GROUPS).index(pair[0]))


def _rows(catalogue: Catalogue, run: int | None, comparer: Comparer, shown: list[tuple[str, int]]) -> list[_Row]:
    wanted = {row_id: group for group, row_id in shown}
    records = {r.id: r for r in (runs.records(catalogue, run) if run else runs.gone(catalogue)) if r.id in wanted}
    edited = [record for record in records.values() if wanted[record.id] in ("changed", "unknown")]
    changes = {change.url: change for change in comparer.each(edited, run or 0, len(edited))}
    return [
        _Row(group, record, _address(catalogue, record, run), changes.get(record.url))
        for group, row_id in shown
        if (record := records.get(row_id))
    ]


def _address(catalogue: Catalogue, record: Record, run: int | None) -> str:
    pairs = ((older, newer) for newer, older in pairwise(catalogue.versions(record)) if older.replaced == run)
    return f"{g.root}/history/{record.id}" + "".join(
        f"?from={name_of(older)}&to={name_of(newer)}" for older, newer in pairs
    )
