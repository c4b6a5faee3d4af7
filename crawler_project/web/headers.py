"""Header values with a syntax of their own: dates, and the name that a server gives a download."""

import re
from contextlib import suppress
from datetime import UTC
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.message import Message
from email.utils import parsedate_to_datetime
from urllib.parse import unquote_to_bytes

from crawler_project.web.encoding import local_encoding


def moment_of(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def given_name(header: str) -> str:
    """From a Content-Disposition value, each byte one Latin-1 character. It is not yet safe as a file's name."""
    if "filename" not in header.lower():
        return ""
    message = Message()
    message["Content-Disposition"] = header[:2000]
    with suppress(LookupError, ValueError, TypeError, HeaderParseError):
        values = [value for key, value in message.get_params([], "Content-Disposition") if key == "filename"]
        if extended := next((value for value in values if isinstance(value, tuple)), None):
            return _leaf(extended[2].encode("latin-1").decode(extended[0] or "utf-8", "replace"))
        if values[0].startswith("=?"):
            return _leaf(str(make_header(decode_header(values[0]))))
        name = unquote_to_bytes(values[0].encode("latin-1"))
        return _leaf(name.decode("ascii" if name.isascii() else local_encoding(name) or "utf-8", "replace"))
    return ""


def _leaf(name: str) -> str:
    return re.split(r"[/\\]", name)[-1].strip()
