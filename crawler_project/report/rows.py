"""What the report and `why` both say of one row."""

from crawler_project.store.readers.catalogue import Record
from crawler_project.web.reasons import Reason, Refusal


def cause(record: Record) -> str:
    """Why a URL is not saved, in words."""
    if record.reason == Reason.HTTP and record.detail:
        return record.detail
    return str(Refusal(Reason(record.reason), record.detail)) if record.reason else ""
