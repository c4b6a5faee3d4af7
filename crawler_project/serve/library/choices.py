"""The form for a crawl: the few settings that people need, in their words."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from crawler_project.config import addresses, browser, values
from crawler_project.errors import BadSetting
from crawler_project.serve.library.extras import lack_of
from crawler_project.store.last_settings import LastSettings
from crawler_project.web import urls
from crawler_project.web.language import gettext
from crawler_project.web.media import DOCUMENTS
from crawler_project.web.scope import site_of

_LIMITS = {"pages": "MAX_PAGES", "depth": "MAX_DEPTH", "megabytes": "MAX_BYTES"}
_MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Choices:
    """As they were typed."""

    address: str = ""
    documents: bool = True
    outside: bool = False
    way: str = ""  # to sign in: form, box (HTTP's own), hand, or none
    login_url: str = ""
    user: str = ""
    password: str = field(default="", repr=False)
    pages: str = ""
    depth: str = ""
    megabytes: str = ""
    leave_out: str = ""  # a line for each prefix

    @classmethod
    def from_form(cls, form: Mapping[str, str]) -> Self:
        given: dict[str, Any] = {one.name: form.get(one.name, "").strip() for one in fields(cls)}
        given |= {name: bool(given[name]) for name in ("documents", "outside")}
        given["password"] = form.get("password", "")  # with any spaces
        return cls(**given)

    @classmethod
    def from_settings(cls, last: LastSettings) -> Self:
        """Raises ValueError, since anyone may have written them."""
        given = last.settings
        limits = {name: values.optional(values.size)(given.get(setting)) for name, setting in _LIMITS.items()}
        limits["megabytes"] = limits["megabytes"] and -(-limits["megabytes"] // _MEGABYTE)
        typed: dict[str, Any] = {name: "" if limit is None else str(limit) for name, limit in limits.items()}
        ways = {"form": "LOGIN_URL" in given, "box": _has_a_box(last), "hand": "COOKIES_FILE" in given}
        return cls(
            next(iter(addresses.seeds(given.get("SEEDS"))), ""), set(DOCUMENTS) <= set(_types_in(given)),
            values.flag(given.get("CHECK_LINKS", False)), next(filter(ways.get, ways), ""),
            str(given.get("LOGIN_URL", "")), str(given.get("LOGIN_USER", "")),
            leave_out="\n".join(values.addresses(given.get("EXCLUDE_PREFIXES"))), **typed,
        )  # fmt: skip

    @property
    def seed(self) -> str:
        return addresses.seed(values.unquoted(self.address)) if self.address else ""

    @property
    def secrets(self) -> dict[str, str]:
        """The settings that no folder stores."""
        box = {"HTTPAUTH_USER": self.user, "HTTPAUTH_PASS": self.password}
        return {"form": {"LOGIN_PASS": self.password}, "box": box}.get(self.way, {})

    def without_password(self) -> Self:
        """One may also have been typed into an address."""
        address, login_url = (re.sub(r"^(\w+://)?[^/?#]*@", r"\1", one) for one in (self.address, self.login_url))
        return replace(self, address=address, login_url=login_url, password="")

    def changes_to(self, last: LastSettings | None) -> dict[str, Any]:
        """The settings that differ from the folder's. The rest stay, also those that this form does not have."""
        stored = last.settings if last else {}
        before = (self.from_settings(last) if last else Choices(documents=False))._settings(stored)  # noqa: SLF001
        changes = {name: value for name, value in self._settings(stored).items() if value != before[name]}
        if last and _has_a_box(last):
            changes["HTTPAUTH_PASS"] = ""
        if "COOKIES_FILE" in stored and self.way != "hand":
            changes["COOKIES_FILE"] = ""
        return changes | ({} if last else {"SEEDS": [self.seed]}) | self.secrets

    def _settings(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        others = [kind for kind in _types_in(stored) if kind not in DOCUMENTS]
        has_form = self.way == "form"
        return {
            "ACCEPT_TYPE": others + ["documents"] * self.documents,
            "CHECK_LINKS": self.outside,
            "LOGIN_URL": self._login_url() if has_form else "",
            "LOGIN_USER": self.user if has_form else "",
            "MAX_PAGES": _number(self.pages),
            "MAX_DEPTH": _number(self.depth),
            "MAX_BYTES": self.megabytes and int(_number(self.megabytes)) * _MEGABYTE,
            "EXCLUDE_PREFIXES": self._prefixes(),
        }

    def _login_url(self) -> str:
        if self.login_url.startswith("/") or not self.login_url:
            return urls.resolve(self.login_url, self.seed) or ""
        return addresses.seed(self.login_url)

    def _prefixes(self) -> list[str]:
        return [line.strip() for line in self.leave_out.splitlines() if line.strip()]

    def mistakes(self, program: str | None) -> dict[str, str]:
        """By field. `program` is RENDER_BROWSER."""
        if mistake := _in_address(self.address):
            return {"address": mistake, **dict(self._in_limits())}
        return dict([*self._in_sign_in(program), *self._in_limits(), *self._in_prefixes()])

    def _in_sign_in(self, program: str | None) -> Iterator[tuple[str, str]]:
        if self.way in ("form", "box") and not self.user:
            yield "user", gettext("Type the name that you sign in with.")
        if self.way in ("form", "box") and not self.password:
            yield "password", gettext("Type the password.")
        if self.way == "form" and self.login_url[:1] not in "/" and (mistake := _in_address(self.login_url)):
            yield "login_url", mistake
        if self.way == "hand" and (mistake := lack_of("render") or _lack_of_a_browser(program)):
            yield "way", mistake

    def _in_limits(self) -> Iterator[tuple[str, str]]:
        for name in _LIMITS:
            number, least = _number(typed := getattr(self, name)), int(name != "depth")
            if typed and not (re.fullmatch("[0-9]{1,9}", number) and int(number) >= least):
                yield name, gettext("Type a whole number from %(least)s, or leave it empty.", least=least)

    def _in_prefixes(self) -> Iterator[tuple[str, str]]:
        for line in self._prefixes():
            if mistake := _in_prefix(line, self.seed):
                yield "leave_out", f"{values.shown(line)}: {mistake}"


def _has_a_box(last: LastSettings) -> bool:
    return "HTTPAUTH_PASS" in last.left_out or "password" in last.left_out.get("SEEDS", "")


def _types_in(settings: Mapping[str, Any]) -> tuple[str, ...]:
    return values.media_types(settings.get("ACCEPT_TYPE", "default"))


def _number(typed: str) -> str:
    """It may have separators, or the wide figures of a Chinese keyboard."""
    plain = re.sub(r"[,，\s](?=\d{3}(?!\d))", "", typed)
    return str(int(plain)) if plain.isdecimal() and len(plain) < 20 else plain


def _in_address(typed: str) -> str | None:
    if not typed:
        return gettext("Paste the address of a site, such as https://example.com/")
    try:
        url = addresses.seed(values.unquoted(typed))
    except ValueError:
        return gettext("This is no web address. One looks like https://example.com/")
    if len(typed.split()) > 1 and len(re.findall("://", typed)) > 1:
        return gettext("Give one address at a time.")
    if urls.without_userinfo(url) != url:
        return gettext("Leave the name and the password out of the address. They go under “Signing in”.")
    return None


def _in_prefix(line: str, seed: str) -> str | None:
    try:
        prefixes = addresses.excluded([line])
        url = urls.resolve(line, seed) if line.startswith("/") else addresses.seed(line)
    except ValueError:
        prefixes, url = (), None
    host = urls.host_of(url or "")
    if not prefixes or not ("." in host or site_of(host) == site_of(urls.host_of(seed))):
        return gettext("Give the start of an address, such as /forum/ or https://example.com/forum/")
    if seed.partition("://")[2].startswith((url or "").rstrip("*").partition("://")[2]):
        return gettext("That would leave out the first page too.")
    return None


def _lack_of_a_browser(program: str | None) -> str | None:
    try:
        browser.find(program, visible=True)
    except BadSetting:
        return gettext("Signing in by hand needs Chrome, Edge or Chromium. Install one of them.")
    return None
