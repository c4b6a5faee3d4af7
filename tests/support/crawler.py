"""Runs the real commands on one crawl's folder, and reads what they stored."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from crawler_project.store.readers.catalogue import Catalogue
from tests.support.server import Site
from tests.support.system import OWN_CONSOLE, WINDOWS, WINE, press, printed_to

ROOT = Path(__file__).parents[2]
TIMEOUT = 300 if WINE else 90  # under Wine, a command takes many times as long to start
SHORT_LEASE = {"LEASE": 6}  # for a worker that is to be killed; it stops acting 3 s before its lease ends
_WITH_WAITS = """
from scrapy.cmdline import execute
from crawler_project import waits
vars(waits).update({!r})
execute()
"""


def clean_environment(**extra):
    kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of many hundred processes would compile the project
    return kept | {"PYTHONPATH": str(ROOT), "SCRAPY_SETTINGS_MODULE": "crawler_project.settings"} | extra


def wait_until(condition, seconds=TIMEOUT):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1 if WINE else 0.01)
    return result


@dataclass
class Result:
    status: int
    out: str
    log: str

    def json(self):
        return json.loads(self.out)

    def json_lines(self):
        return [json.loads(line) for line in self.out.split("\n") if line]


class Process(subprocess.Popen):
    """A command of the project is forked if it can be. `fork=False` is for a test of how a process starts."""

    forks = None  # set for a run of pytest

    def __init__(self, arguments, *, fork=True, **options):
        self._out, self._log = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        with open(os.devnull, "rb") as nothing:
            streams = nothing, self._out, self._log
            self._forked = fork and self.forks and self.forks.start(arguments, streams, **options)
            super().__init__(arguments, stdin=nothing, stdout=self._out, stderr=self._log, **OWN_CONSOLE | options)

    def _execute_child(self, *arguments):
        """Popen's step that makes the process."""
        if self._forked:
            self.pid, self._child_created = self._forked, True
        else:
            super()._execute_child(*arguments)

    def kill(self):
        with suppress(OSError):  # it has just ended
            if self.poll() is None:
                os.kill(self.pid, 9)

    def send_signal(self, number):
        press(self, number) if WINDOWS else super().send_signal(number)

    @property
    def out(self):
        return printed_to(self._out)

    @property
    def log(self):
        return printed_to(self._log)

    def finish(self, status=0):
        """Waits, and checks the exit status (unless None) and that nothing untidy was printed."""
        self.wait(TIMEOUT)
        result = Result(self.returncode, self.out, self.log)
        assert status in (None, result.status), result
        assert "Traceback" not in result.log, result.log
        assert "Warning: " not in result.log, result.log
        return result


class Crawler:
    """Keyword arguments in capitals are settings. `status` is the exit status to expect.

    `waits` shortens some of crawler_project/waits.py for one command, as in `waits={"LEASE": 5}`.
    """

    def __init__(self, work: Path, database_url=None):
        self.work, self.folder, self.database_url = work, work / "out", database_url
        self.environment = clean_environment()
        self._processes = []
        work.mkdir(exist_ok=True)

    def start_command(self, *arguments, popen=None, waits=None, **settings):
        settings = {"OUTPUT_DIR": self.folder, "DATABASE_URL": self.database_url} | settings
        program = ["-c", _WITH_WAITS.format(waits)] if waits else ["-m", "scrapy"]
        line = [sys.executable, *program, *map(str, arguments)]
        for name, value in settings.items():
            if value is not None:
                line += ["-s", f"{name}={json.dumps(value) if isinstance(value, dict | list) else value}"]
        self._processes.append(Process(line, cwd=self.work, env=self.environment, **(popen or {})))
        return self._processes[-1]

    def command(self, *arguments, status=0, **settings):
        return self.start_command(*arguments, **settings).finish(status)

    def start(self, seeds, *arguments, **settings):
        seeds = seeds.url() if isinstance(seeds, Site) else seeds
        return self.start_command("crawl", "site", *arguments, **{"SEEDS": seeds, "DOWNLOAD_DELAY": 0} | settings)

    def __call__(self, seeds, *arguments, status=0, **settings):
        return self.start(seeds, *arguments, **settings).finish(status)

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()

    def catalogue(self):
        return Catalogue(self.folder, self.database_url)

    def rows(self, site=None):
        """The catalogue's rows by URL; with `site`, its rows by unescaped path."""
        with self.catalogue() as catalogue:
            rows = {record.url: record for record in catalogue.records()}
        if site is None:
            return rows
        origin = site.url("")
        return {unquote(url.removeprefix(origin)): row for url, row in rows.items() if url.startswith(origin + "/")}

    def saved(self, site=None):
        """The URLs, or with `site` the paths, whose file is in place."""
        return {key for key, row in self.rows(site).items() if row.path and (self.folder / row.path).is_file()}

    def reasons(self, site=None):
        return {key: row.reason for key, row in self.rows(site).items() if row.reason not in (None, "no-sitemap")}

    def body(self, site, path):
        return (self.folder / self.rows(site)[path].path).read_bytes()

    def files(self):
        """Every file in the folder but the catalogue's own and the earlier versions."""
        paths = [path for path in self.folder.rglob("*") if path.is_file() and path.stem not in ("crawl", "search")]
        paths = [path for path in paths if self.folder / "versions" not in path.parents]
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}
