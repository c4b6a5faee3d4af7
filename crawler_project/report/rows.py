"""What the report and `why` both say of one row."""

from crawler_project.store.catalogue import Catalogue, Record
from crawler_project.store.records import State
from crawler_project.web.reasons import Reason, Refusal

_LONGEST_CHAIN = 30


def cause(record: Record) -> str:
    """Why a URL is not saved, in words."""
    if record.reason == Reason.HTTP and record.detail:
        return record.detail
    return str(Refusal(Reason(record.reason), record.detail)) if record.reason else ""


def redirects_from(catalogue: Catalogue, record: Record) -> list[Record]:
    """The row and those that its redirects lead to. A loop ends with the first row that comes twice."""
    chain = [record]
    while record.location and record.state in (State.REDIRECT, State.BROKEN) and len(chain) <= _LONGEST_CHAIN:
        if not (target := catalogue.by_url(record.location)):
            break
        chain.append(record := target)
        if any(earlier.id == target.id for earlier in chain[:-1]):
            break
    return chain
