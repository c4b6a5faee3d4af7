"""JSON that people can read, and that is harmless in a terminal or inside a page."""

import json
import re
from datetime import UTC, datetime
from typing import Any

# json leaves these as they are: C1 controls, line separators, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def to_json(value: Any) -> str:
    """One line, with Chinese left as Chinese."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))


def iso_time(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
