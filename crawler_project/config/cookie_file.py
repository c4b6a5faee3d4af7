"""COOKIES_FILE: the Netscape cookies.txt that browsers' add-ons, curl and wget write, or cookies as JSON.

The standard library's reader refuses a file without its title line, and names no line in its errors.
"""

import re
from http.cookiejar import Cookie
from pathlib import Path
from typing import Any

from crawler_project.config import cookie_json, values
from crawler_project.config.files import read_with_encoding
from crawler_project.web.cookies import Storage
from crawler_project.web.urls import hostname_of

_HTTP_ONLY = "#HttpOnly_"
_LINE = re.compile(r"(\S+)\t(true|false)\t(/[^\t]*)\t(true|false)\t(-?\d*)(?:\.\d+)?\t([^\t]*)\t?([^\t]*)", re.I)


class CookieFile(tuple[Cookie, ...]):
    """Its cookies, and the storage that may come with them or in their place."""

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
        entries, storage = cookie_json.read(text)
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
        # curl writes the bytes that a site sent, and those go back.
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
            # The line itself may be a secret.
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
