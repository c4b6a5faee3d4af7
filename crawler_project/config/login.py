"""The settings for signing in through a form."""

import getpass
import os
import sys
from contextlib import suppress
from typing import Any

from crawler_project.config import addresses, values
from crawler_project.errors import BadSetting
from crawler_project.system import console
from crawler_project.web import urls
from crawler_project.web.selectors import Query, compile_selector
from crawler_project.web.text import printable


def form_url(value: Any) -> str:
    return urls.without_userinfo(addresses.seed(values.text(value)))


def as_written(value: Any) -> str | None:
    """Takes the value literally: a password may be the word `none`, or a number in a TOML file."""
    return None if value in (None, "") else str(value)


def marker(value: Any) -> str | Query:
    text = values.text(value)
    return compile_selector(text) if text.startswith("css:") else text


def password(url: str | None, user: str | None, given: str | None) -> str | None:
    """Raises BadSetting."""
    if not url:
        if user or given:
            raise BadSetting("LOGIN_URL: give the page that has the sign-in form. For Basic auth, use HTTPAUTH_USER.")
        return None
    if not user:
        raise BadSetting("LOGIN_USER: give the name to sign in with. To sign in by hand, use `sitecrawl login URL`.")
    if not (found := given or os.environ.get("LOGIN_PASS")) and sys.stdin and console.is_terminal(sys.stdin):
        with suppress(EOFError):
            found = getpass.getpass(printable(f"Password for {user} at {urls.host_of(url)}:") + " ")
    if not found:
        raise BadSetting("LOGIN_PASS: give the password in this setting, or in the environment variable of that name.")
    return found
