"""Cookies as JSON: Playwright's storage state, and the exports of Selenium and of browsers' add-ons."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from crawler_project.web import urls
from crawler_project.web.cookies import Storage

_LATEST = 10**12  # seconds; a later expiry is in milliseconds


class Entry(NamedTuple):
    """The columns of cookies.txt, and what that format lacks."""

    columns: tuple[str, str, str, str, str, str, str]
    http_only: bool
    same_site: str


def read(text: str) -> tuple[list[Entry], Storage]:
    """Raises ValueError, whose message goes after the file's name and quotes nothing of it."""
    try:
        documents = list(_documents(text))
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not valid JSON ({error.msg.removesuffix(' at')})") from None
    except RecursionError:
        raise ValueError("line 1: the JSON is nested too deeply") from None
    cookies, storage = list[Any](), Storage()
    for document in documents:
        if isinstance(document, dict) and document.keys() & {"cookies", "origins"}:
            storage |= _storage(document.get("origins") or [])
            document = document.get("cookies") or []
        cookies += document if isinstance(document, list) else [document]
    return [_entry(cookie, number) for number, cookie in enumerate(cookies, 1)], storage


def _documents(text: str) -> Iterator[Any]:
    """Add-ons export one site at a time, so people paste several exports into one file."""
    decoder, end = json.JSONDecoder(), 0
    while start := re.compile(r"\S").search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        yield document


def _storage(origins: Any) -> Storage:
    try:
        return {
            urls.origin_of(urls.resolve(place["origin"]) or ""): {
                area: {str(item["name"]): str(item["value"]) for item in place.get(area) or ()}
                for area in ("localStorage", "sessionStorage")
            }
            for place in origins
        }
    except (TypeError, KeyError, AttributeError):
        raise ValueError("origins: expected an origin, and a name and a value for each item of its storage") from None


def _entry(cookie: Any, number: int) -> Entry:
    # Cookie Quick Manager says "Name raw" where others say "name".
    pairs = cookie.items() if isinstance(cookie, dict) else ()
    given = {re.sub(r"[ _]|raw$", "", key.lower()): value for key, value in sorted(pairs) if value is not None}

    def first(*keys: str) -> str:
        return next((str(given[key]) for key in keys if key in given), "")

    def says(*keys: str) -> bool:
        return first(*keys).lower() in ("true", "1")

    domain = re.sub(r"^\w+://|/.*", "", first("domain", "host", "url").strip())
    if not (domain and "name" in given and given.keys() & {"value", "content"}):
        raise ValueError(f"cookie {number}: expected its name, value and domain")
    name, value = first("name"), first("value", "content")
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", name + value):
        raise ValueError(f"cookie {number}: its name or value has a character that cannot be sent")
    host_only = says("hostonly", "thisdomainonly") if first("hostonly", "thisdomainonly") else domain[0] != "."
    try:
        expiry = "" if says("session") else _seconds(first("expirationdate", "expires", "expiry"))
    except (ValueError, OverflowError):
        raise ValueError(f"cookie {number}: expected its expiry in seconds since 1970") from None
    same_site = {"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None"}
    return Entry(
        (domain, str(not host_only), first("path") or "/", str(says("secure", "sendfor")), expiry, name, value),
        says("httponly"),
        same_site.get(first("samesite").strip().lower(), ""),
    )


def _seconds(expiry: str) -> str:
    if re.match(r"\d{4}-", expiry):
        moment = datetime.fromisoformat(expiry)
        return str(int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()))
    seconds = int(float(expiry or 0))
    return str(seconds // 1000 if seconds > _LATEST else seconds)
