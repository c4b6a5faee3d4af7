"""RENDER, and the browser that it needs."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from crawler_project.config import values
from crawler_project.errors import BadSetting, missing_extra
from crawler_project.system import browsers

# In order of preference: the headless shell renders a page with about half the work.
_PROGRAMS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
)


def mode(value: Any) -> str | None:
    """None if RENDER is not set. Then only a page that is empty without its scripts is rendered."""
    if value in (None, ""):
        return None
    word = "off" if value is False else str(value).strip().lower()
    if word not in ("off", "auto", "always"):
        raise ValueError(f"expected off, auto or always, not {values.shown(value)}")
    return word


def selector(value: Any) -> str:
    if "::" in values.selector(f"css:{value}"):
        raise ValueError("expected a CSS selector of an element")
    if ":contains(" in str(value):
        raise ValueError("a browser does not know :contains()")
    return str(value)


def click(value: Any) -> str | None:
    """RENDER_CLICK: None for off, "auto", or a selector."""
    word = str(value).strip().lower()
    if word in ("off", "none", "false", "no", "0", ""):
        return None
    return "auto" if word in ("auto", "true", "yes", "on", "1") else selector(str(value).strip().removeprefix("css:"))


def find(given: str | None, *, visible: bool = False) -> str | None:
    """The executable; None for Playwright's own. Raises BadSetting."""
    feature, programs = ("sitecrawl login", _PROGRAMS[1:]) if visible else ("RENDER", _PROGRAMS)
    if not find_spec("playwright"):
        raise missing_extra(feature, "render")
    found = next(filter(None, map(shutil.which, [os.path.expanduser(given)] if given else programs)), None)
    if given and not found:
        raise BadSetting(f"RENDER_BROWSER: {values.shown(given)} is not a program.")
    folders = [named] if (named := os.environ.get("PLAYWRIGHT_BROWSERS_PATH")) else browsers.PLAYWRIGHTS
    if found or named == "0" or any(any(Path(folder).expanduser().glob("chromium*")) for folder in folders):
        return found
    if not (found := browsers.installed()):
        raise BadSetting(
            f"{feature} needs Chromium: install your system's, run `playwright install chromium`, "
            "or set RENDER_BROWSER."
        )
    return found
