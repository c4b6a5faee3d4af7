"""What the report and `why` both say of one row."""

from typing import Any

from crawler_project.store.readers.catalogue import Record
from crawler_project.store.readers.inbound import Link
from crawler_project.web.reasons import Cause, Reason
from crawler_project.web.roles import ASSET

Finding = dict[str, Any]


def cause(record: Record) -> str:
    """Why a URL is not saved, in words."""
    if record.reason in (Reason.HTTP, Reason.UNVERIFIED) and record.detail:
        return record.detail
    return str(Cause(Reason(record.reason), record.detail)) if record.reason else ""


def fault(record: Record) -> Finding:
    return {
        "url": record.url,
        "status": record.status,
        "state": record.state,
        "reason": record.reason,
        "problem": cause(record) or str(record.status or ""),
        "kind": "asset" if record.roles & ASSET else "link",
    }


def linked_from(links: list[Link]) -> Finding:
    return {
        "referrers": list(dict.fromkeys(link.page for link in links)),
        "links": [{"page": link.page, "text": link.text, "url": link.url} for link in links],
    }
