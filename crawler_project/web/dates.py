"""Dates as HTTP and RSS write them."""

from datetime import UTC
from email.utils import parsedate_to_datetime


def moment_of(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
