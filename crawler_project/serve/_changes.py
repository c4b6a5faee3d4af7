"""What the pages Changes and Versions show."""

from itertools import islice
from typing import Any

from flask import abort, request

from crawler_project.history.changes import compare
from crawler_project.store._texts.reader import Texts
from crawler_project.store.readers import changed
from crawler_project.store.readers.catalogue import Catalogue, Record, Version

_CHANGES_A_PAGE = 100
_LAST_PAGE = 1_000_000


def chosen(versions: list[Version], parameter: str) -> Version | None:
    """The one that the request names, by the run that replaced it."""
    if (named := request.args.get(parameter)) is None:
        return None
    found = next((version for version in versions if str(version.replaced) == named), None)
    return found or abort(404, "The crawl does not keep that version.")


def history_of(texts: Texts, record: Record) -> dict[str, Any]:
    """The latest two versions are compared, unless the request names others."""
    versions = texts.catalogue.versions(record)
    older, newer = chosen(versions, "from") or next(iter(versions[1:]), None), chosen(versions, "to") or versions[0]
    hunks = compare(texts.read(older.record), texts.read(newer.record)) if older else None
    return {"record": record, "versions": versions, "older": older, "newer": newer, "hunks": hunks}


def changes_of(catalogue: Catalogue, page: int) -> dict[str, Any]:
    start = (min(page, _LAST_PAGE) - 1) * _CHANGES_A_PAGE
    records = list(islice(changed.records(catalogue), start, start + _CHANGES_A_PAGE + 1))
    return {
        "run": catalogue.run,
        "records": records[:_CHANGES_A_PAGE],
        "page": page,
        "has_more": len(records) > _CHANGES_A_PAGE,
    }
