import gc
import io
import os
import shutil
import signal
import subprocess
import sys
import tempfile

import pytest
from hypothesis import settings

from tests.support.browser import _OFFLINE
from tests.support.crawler import Crawler, Process, clean_environment
from tests.support.forks import Forks
from tests.support.needs import need
from tests.support.postgres import Postgres, find_programs
from tests.support.server import Site
from tests.support.system import WINDOWS, WINE

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

MEMORY_DISK, ROOM = "/dev/shm", 3_000_000_000
# These have the longest tests. One that started last would keep the run going while the other workers are idle.
FIRST = ("test_workers", "test_traps", "test_storage", "test_browser_login")
# A test that has such a fixture gets its mark. pyproject.toml lists the marks.
MARKS = {"crawl": "command", "any_crawl": "command", "postgres": "cluster"}


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if WINDOWS:  # The tests' files are UTF-8. The commands that they start keep the system's encoding.
        io.text_encoding = lambda encoding, stacklevel=2: encoding or "utf-8"
    if WINE:  # Wine 8 lacks this call, and `shutil` can do without it.
        vars(sys.modules["_winapi"]).pop("CopyFile2", None)
    # A crawl waits until its files are on the disk, and no test can tell a disk from memory.
    if not WINDOWS and "TMPDIR" not in os.environ and os.access(MEMORY_DISK, os.W_OK):
        disk = os.statvfs(MEMORY_DISK)
        if disk.f_bavail * disk.f_frsize > ROOM and not disk.f_flag & os.ST_NOEXEC:
            tempfile.tempdir = os.environ["TMPDIR"] = MEMORY_DISK
    # The first test to load a model would set this, and no command could be forked in the changed environment.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    Process.forks = Forks(clean_environment())


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the imports make lasts for the whole run, so the garbage collector need never look at it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # `any_crawl` and the shared crawls ask for their database only when they run.
        parameters = getattr(item, "callspec", None) and item.callspec.params.values()
        for name in MARKS.keys() & {*item.fixturenames, *(p for p in parameters or () if isinstance(p, str))}:
            item.add_marker(MARKS[name])
    items.sort(key=lambda item: item.path.stem not in FIRST)


@pytest.fixture
def serve():
    sites = []

    def start(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture(scope="session")
def postgres():
    need(find_programs(), "PostgreSQL")
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture
def crawl(tmp_path):
    crawler = Crawler(tmp_path)
    yield crawler
    crawler.close()


@pytest.fixture
def shared_crawl(crawl, postgres):
    crawl.database_url = postgres.url
    return crawl


@pytest.fixture(params=["sqlite", "postgres"])
def any_crawl(request):
    return request.getfixturevalue("crawl" if request.param == "sqlite" else "shared_crawl")


@pytest.fixture
def screen(crawl):
    """Gives a function that runs xdotool on a display of its own, whose browser reaches only this machine."""
    program = crawl.work / "browser"
    program.write_text(f'#!/bin/sh\nexec {need(shutil.which("chromium"), "Chromium")} "{_OFFLINE}" "$@"\n')
    program.chmod(0o700)
    xdotool = need(shutil.which("xdotool"), "xdotool")
    line = [need(shutil.which("Xvfb"), "Xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        crawl.environment = crawl.environment | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        yield lambda *words: subprocess.run([xdotool, *words], env=crawl.environment, check=True, timeout=60)
        server.terminate()
