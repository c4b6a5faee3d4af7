"""An audit as SARIF 2.1.0, which code hosts and editors show beside the source."""

import os
import re
from collections.abc import Iterable, Iterator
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


def is_sarif(head: bytes) -> bool:
    return head.startswith(_START.encode())


def sarif_pieces(faults: Iterable[Fault], failure: str | None = None) -> Iterator[str]:
    """Writes one result per line. `failure` says why the crawl of the site is incomplete."""
    rules = [
        {
            "id": key, "name": kind.title, "shortDescription": {"text": kind.note},
            "defaultConfiguration": {"level": level_of(key)},
        }
        for key, kind in KINDS.items()
    ]  # fmt: skip
    notes = [{"level": "error", "message": _message(failure)}] if failure else []
    invocation = {"executionSuccessful": not failure, "toolExecutionNotifications": notes}
    yield f'{_START}, "version": {to_json(__version__)}, "rules": {to_json(rules)}}}}},\n'
    yield f'"invocations": [{to_json(invocation)}], "columnKind": "unicodeCodePoints", "results": ['
    for number, fault in enumerate(faults):
        yield f"{',' if number else ''}\n{to_json(_result(fault))}"
    yield "\n]}]}\n"


def _result(fault: Fault) -> dict[str, Any]:
    place: dict[str, Any] = {"artifactLocation": {"uri": _uri(fault)}}
    if fault.line:
        place["region"] = {"startLine": fault.line, "startColumn": fault.column}
    text = f" (“{fault.text}”)" if fault.text else ""
    return {
        "ruleId": fault.kind,
        "level": fault.level,
        "message": _message(f"{shown_url(fault.url)}{text}: {fault.problem}"),
        "locations": [{"physicalLocation": place}],
    }


def _message(text: str) -> dict[str, str]:
    """In a message, square brackets would make a link, and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _uri(fault: Fault) -> str:
    """A file inside the working folder gets a relative path, as code hosts expect."""
    if not fault.file:
        return quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", fault.page), safe="%/:?#@!$&'()*+,;=")
    path = Path(os.path.abspath(fault.file))
    if path.is_relative_to(Path.cwd()):
        return quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))
    return path.as_uri()
