"""COOKIES_FILE: the Netscape cookies.txt that browsers' add-ons, curl and wget write, or cookies as JSON.

The standard library's reader refuses a file without its title line, and names no line in its errors.
"""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from http.cookiejar import Cookie
from pathlib import Path
from typing import Any, NamedTuple

from crawler_project.config import values
from crawler_project.config.files import read_with_encoding
from crawler_project.web import urls
from crawler_project.web.cookies import Storage
from crawler_project.web.urls import hostname_of

_LATEST = 10**12  # seconds; a later expiry is in milliseconds

_HTTP_ONLY = "#HttpOnly_"
_LINE = re.compile(r"(\S+)\t(true|false)\t(/[^\t]*)\t(true|false)\t(-?\d*)(?:\.\d+)?\t([^\t]*)\t?([^\t]*)", re.I)


class Entry(NamedTuple):
    """The columns of cookies.txt, and what that format lacks."""

    columns: tuple[str, str, str, str, str, str, str]
    http_only: bool
    same_site: str


def read(text: str) -> tuple[list[Entry], Storage]:
    """Parses JSON cookies. A ValueError's message is meant to follow the file's name, and quotes no cookie."""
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


class CookieFile(tuple[Cookie, ...]):
    """A file's cookies, and any localStorage or sessionStorage that it holds with them or instead of them."""

    storage: Storage

    def __bool__(self) -> bool:
        return bool(len(self) or any(items for areas in self.storage.values() for items in areas.values()))


def read_cookies(value: Any) -> CookieFile:
    path = values.path(value)
    text, encoding = read_with_encoding(path)
    is_json = re.search(r'(?m)^ *(?:\{|\[\s*[]{["])', text)  # a line of cookies.txt may begin with `[::1]`
    cookies, storage = _from_json(path, text) if is_json else (_from_lines(path, text, encoding), {})
    found = CookieFile(cookies)
    found.storage = storage
    if not found:
        raise ValueError(f"{path} holds no cookie")
    return found


def _from_json(path: Path, text: str) -> tuple[list[Cookie], Storage]:
    try:
        entries, storage = read(text)
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    cookies = [_cookie(*entry.columns) for entry in entries]
    for cookie, entry in zip(cookies, entries, strict=True):
        cookie.set_nonstandard_attr("SameSite", entry.same_site)
        if entry.http_only:
            cookie.set_nonstandard_attr("HttpOnly", "")
    return cookies, storage


def _from_lines(path: Path, text: str, encoding: str) -> list[Cookie]:
    cookies: list[Cookie] = []
    first = True
    if not encoding.lower().startswith("utf"):
        # curl stores the raw bytes that a site sent. Recover them, so that the site gets the same bytes back.
        text = text.encode(encoding).decode(errors="surrogateescape")
    for number, line in enumerate(text.split("\n"), 1):
        line, http_only = values.unquoted(line).removeprefix(_HTTP_ONLY), _HTTP_ONLY in line
        if not line or line.startswith("#"):
            continue
        if match := _LINE.fullmatch("\t".join(_cells(line))):
            cookies.append(_cookie(*match.groups()))
            if http_only:
                cookies[-1].set_nonstandard_attr("HttpOnly", "")
        elif not first or re.search(r"\b(true|false)\b|[={\[]", line, re.I):  # else a heading
            # The message does not quote the line, which may hold a secret.
            raise ValueError(
                f"{path}, line {number}: expected the cookies.txt columns "
                "domain, subdomains, path, secure, expiry, name and value"
            )
        first = False
    return cookies


def _cells(line: str) -> list[str]:
    cells = line.split("\t") if line.count("\t") >= 5 else line.split(maxsplit=6)  # an editor may expand tabs
    # Quotes around a value alone are part of it; around every cell, a spreadsheet put them there.
    quoted = len(cells) > 6 and cells[1].strip().startswith('"')
    return [cell.strip().strip('"') if quoted else cell.strip() for cell in cells]


def _cookie(domain: str, subdomains: str, path: str, secure: str, expiry: str, name: str, value: str) -> Cookie:
    wide = subdomains.lower() == "true"
    domain = domain.lower().lstrip(".")
    if domain.startswith("[") or domain.count(":") < 2:  # else it is an IPv6 address, as curl writes it
        domain = hostname_of(domain)
    wide = wide and "." in domain and not re.fullmatch(r"[\d.]+", domain)
    expires = int(expiry) if expiry.isdigit() else 0
    return Cookie(
        0, name, value, None, False, f".{domain}" if wide else domain, wide, wide, path, True,
        secure.lower() == "true", expires or None, not expires, None, None, {},
    )  # fmt: skip
