"""An audit as SARIF 2.1.0, which code hosts and editors show beside the source."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from crawler_project.report.faults import KINDS, Fault, level_of
from crawler_project.version import __version__
from crawler_project.web.text import shown_url, to_json

_START = (
    '{"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",'
    ' "version": "2.1.0", "runs": [{"tool": {"driver": {"name": "sitecrawl"'
)
_MOST_RESULTS = 25_000  # GitHub refuses a file with more
_REMEDY = "Mend the page at the place that is shown, or leave the URL out with EXCLUDE_PATTERNS."


def is_sarif(head: bytes) -> bool:
    return head.startswith(_START.encode())


def sarif_pieces(faults: Sequence[Fault], failure: str | None = None) -> Iterator[str]:
    """Writes one result per line. `failure` says why the crawl of the site is incomplete."""
    rules = [
        {
            "id": key, "name": kind.title, "shortDescription": {"text": kind.title},
            "fullDescription": {"text": kind.note}, "help": {"text": f"{kind.note} {_REMEDY}"},
            "defaultConfiguration": {"level": level_of(key)},
        }
        for key, kind in KINDS.items()
    ]  # fmt: skip
    notes = [{"level": "error", "message": _message(failure)}] if failure else []
    if (left_out := len(faults) - _MOST_RESULTS) > 0:
        notes.append(
            {"level": "warning", "message": _message(f"{left_out:,} more results did not fit. --html has all.")}
        )
    invocation = {"executionSuccessful": not failure, "toolExecutionNotifications": notes}
    yield f'{_START}, "version": {to_json(__version__)}, "rules": {to_json(rules)}}}}},\n'
    yield f'"invocations": [{to_json(invocation)}], "columnKind": "unicodeCodePoints", "results": ['
    met = Counter[str]()
    for number, fault in enumerate(_fitting(faults)):
        met[name := _fingerprint(fault)] += 1
        result = _result(fault) | {"partialFingerprints": {"primaryLocationLineHash": f"{name}:{met[name]}"}}
        yield f"{',' if number else ''}\n{to_json(result)}"
    yield "\n]}]}\n"


def _fitting(faults: Sequence[Fault]) -> list[Fault]:
    """Of too many, keeps the errors first, and one place of each URL before a second of any."""
    met, ranks = Counter[tuple[str, str]](), []
    for number, fault in enumerate(faults):
        met[fault.kind, fault.url] += 1
        ranks.append((fault.level != "error", met[fault.kind, fault.url], number))
    return [faults[number] for number in sorted(number for *_, number in sorted(ranks)[:_MOST_RESULTS])]


def _fingerprint(fault: Fault) -> str:
    """It has no line, so that a code host knows the fault again after an edit elsewhere in the page."""
    return hashlib.sha256(f"{fault.kind} {fault.page} {fault.url}".encode(errors="replace")).hexdigest()[:16]


def _result(fault: Fault) -> dict[str, Any]:
    place: dict[str, Any] = {"artifactLocation": {"uri": _uri(fault)}}
    if fault.line:
        place["region"] = {"startLine": fault.line, "startColumn": fault.column}
    text = f" (“{fault.text}”)" if fault.text else ""
    page = "" if fault.file else f", in {shown_url(fault.page)}"
    return {
        "ruleId": fault.kind,
        "level": fault.level,
        "message": _message(f"{shown_url(fault.url)}{text}: {fault.problem}{page}"),
        "locations": [{"physicalLocation": place}],
    }


def _message(text: str) -> dict[str, str]:
    """In a message, square brackets would make a link, and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _uri(fault: Fault) -> str:
    """A file inside the working folder gets a relative path, as code hosts expect. GitHub refuses a URL."""
    if not fault.file:
        place = re.sub("%(?![0-9A-Fa-f]{2})", "%25", fault.page.partition("://")[2] or fault.page.lstrip("/"))
        return quote(re.sub("/$", "/index.html", place), safe="%/@!$&'()*+,;=")
    path = Path(os.path.abspath(fault.file))
    if path.is_relative_to(Path.cwd()):
        return quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))
    return path.as_uri()
