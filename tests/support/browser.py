"""The system's Chromium, headless."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

from tests.support.needs import need

# Every name but loopback's fails to resolve, so no page can reach another machine.
_OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")  # the first starts soonest


def need_chromium():
    return need(next(filter(None, map(shutil.which, _PROGRAMS)), None), "Chromium")


@contextmanager
def chromium(*addresses):
    """Gives a Playwright browser, which can also reach these loopback `addresses`."""
    program = need_chromium()
    rules = ", EXCLUDE ".join([_OFFLINE, *addresses])
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program, args=[rules, "--no-proxy-server"])) as browser,
    ):
        yield browser
