"""The sample site, the wheel, and scrapyd."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from contextlib import suppress
from urllib.parse import urlencode

import pytest

from crawler_project.system.console import quote
from tests.support.crawler import ROOT, Process, clean_environment, wait_until
from tests.support.postgres import free_port
from tests.support.server import page, tree
from tests.support.system import BEFORE_A_BUILD, not_on_windows

pytestmark = [pytest.mark.command, pytest.mark.install]

BARE = {name: value for name, value in clean_environment().items() if not name.startswith(("PYTHONPATH", "SCRAPY"))}

PLUG_IN = """
import logging, subprocess, sys

class PlugIn:
    def __init__(self):
        subprocess.run([sys.executable, "-c", "import crawler_project.new"], check=True)
        logging.warning("A child process runs the egg")
"""


def run(*line, cwd, status=0, **environment):
    return Process(line, cwd=cwd, env=BARE | environment).finish(status)


@pytest.fixture
def checkout(tmp_path):
    leave_out = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "download")
    return shutil.copytree(ROOT, tmp_path / "checkout", ignore=leave_out)


def test_the_sample_site_is_crawled_and_links_nowhere_outside(crawl):
    run(sys.executable, "-m", "sample", "-s", f"OUTPUT_DIR={crawl.folder}", "-s", "CONFIG=fast", cwd=ROOT)
    assert len(crawl.saved()) == 9
    assert len({row.host for row in crawl.rows().values()}) == 1


def test_the_wheel_works_in_any_folder(checkout, tmp_path, serve):
    (tmp_path / "usercustomize.py").write_text(BEFORE_A_BUILD)  # `build` runs setuptools in a child process
    build, environment = [sys.executable, "-m", "build", "-wnx"], os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run(build, cwd=checkout, env=environment, check=True, capture_output=True)
    installed, elsewhere = tmp_path / "installed", tmp_path / "elsewhere"
    with zipfile.ZipFile(next(checkout.glob("dist/*.whl"))) as wheel:
        wheel.extractall(installed)
    sources = {path.relative_to(checkout) for path in (checkout / "crawler_project").rglob("*.*")}
    assert not [path for path in sources if not (installed / path).exists()]
    names = {path.stem for path in installed.iterdir() if path.suffix != ".dist-info"}
    assert names == {"crawler_project", "_crawler_project_egg"}
    assert "sitecrawl = crawler_project.__main__:main" in next(installed.glob("*/entry_points.txt")).read_text()

    def sitecrawl(*arguments, status=0):
        line = sys.executable, "-m", "crawler_project", *arguments
        return run(*line, cwd=elsewhere, status=status, PYTHONPATH=str(installed))

    elsewhere.mkdir()
    site = serve({"/": page(title="Kettles")})
    sitecrawl("crawl", "site", "-s", f"SEEDS={site.url()}", "-s", "CONFIG=fast")
    assert "Kettles" in sitecrawl("search", "kettle").out
    (installed / "psycopg.py").write_text("raise ImportError")
    shared = "-s", "DATABASE_URL=postgresql://127.0.0.1/db", "-s", "OUTPUT_DIR=shared"
    log = sitecrawl("crawl", "site", "-s", f"SEEDS={site.url()}", *shared, status=2).log
    assert "needs the postgres extra" in log
    assert "crawler-project[" not in log


def hint(folder, origin):
    """The hint of a copy whose metadata has this origin. `-S` hides the copy that is really installed."""
    (info := folder / "crawler_project-1.0.dist-info").mkdir(exist_ok=True)
    (info / "METADATA").write_text("Name: crawler-project")
    (info / "direct_url.json").write_text(json.dumps(origin) if origin else "")
    program = "from crawler_project.errors import missing_extra; print(missing_extra('It', 'mcp'))"
    printed = run(sys.executable, "-S", "-c", program, cwd=folder, PYTHONPATH=str(ROOT), PYTHONUTF8="1").out
    assert sys.executable in printed
    return printed.partition(" install ")[2].strip()


def test_a_missing_extra_is_installed_from_where_this_copy_came(tmp_path):
    (source := tmp_path / "it's 我的 $copy").mkdir()
    (wheel := tmp_path / "crawler_project-1.0+x-py3-none-any.whl").touch()
    git = {"url": "https://git.example/c.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    for origin, arguments in [
        ({"url": source.as_uri(), "dir_info": {}}, [f"{source}[mcp]"]),
        ({"url": source.as_uri(), "dir_info": {"editable": True}}, ["-e", f"{source}[mcp]"]),
        ({"url": wheel.as_uri(), "archive_info": {}}, [f"{wheel}[mcp]"]),
        ({"url": "https://h.example/c.zip", "archive_info": {}}, ["crawler-project[mcp] @ https://h.example/c.zip"]),
        (git | {"subdirectory": "s"}, ["crawler-project[mcp] @ git+https://git.example/c.git@abc#subdirectory=s"]),
        ({"url": (tmp_path / "deleted.whl").as_uri(), "archive_info": {}}, [".[mcp]"]),
        (None, [".[mcp]"]),
    ]:
        assert hint(tmp_path, origin) == " ".join(map(quote, arguments))


class Scrapyd:
    def __init__(self, home):
        self.home, port = home, free_port()
        self.url = f"http://127.0.0.1:{port}/"
        home.mkdir()
        (home / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.1\njobs_dir = jobs\n")
        # The project is on the path before any egg, as an installed copy is.
        self.process = Process([sys.executable, "-m", "scrapyd"], cwd=home, env=BARE | {"PYTHONPATH": str(ROOT)})

    def call(self, name, *pairs, post=True):
        query = urlencode([("project", "crawler_project"), *pairs])
        url = f"{self.url}{name}.json" + ("" if post else f"?{query}")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(url, query.encode() if post else None, timeout=60) as reply:
            return json.load(reply)

    def is_up(self):
        with suppress(OSError):
            return self.call("daemonstatus", post=False)

    def schedule(self, *pairs):
        return self.call("schedule", ("spider", "site"), ("setting", "CONFIG=fast"), *pairs)["jobid"]

    def log_of(self, job):
        wait_until(lambda: job in [entry["id"] for entry in self.call("listjobs", post=False)["finished"]])
        return next(self.home.glob(f"logs/*/*/{job}.log")).read_text()

    def pages_of(self, site):
        return len(list((self.home / "download" / f"{site.host}@{site.port}" / "files").rglob("*.html")))


@pytest.fixture
def scrapyd(tmp_path):
    daemon = Scrapyd(tmp_path / "scrapyd")
    try:
        wait_until(daemon.is_up)
        yield daemon
    finally:
        daemon.process.terminate()
        daemon.process.wait()


@not_on_windows("scrapyd fails there with Twisted 26.10 before Python 3.13, and Wine cannot cancel its jobs")
def test_scrapyd_runs_the_deployed_egg_on_two_sites_cancels_and_resumes(checkout, scrapyd, serve):
    config = checkout / "scrapy.cfg"
    config.write_text(config.read_text().replace("http://localhost:6800/", scrapyd.url))
    (checkout / "settings" / "new.toml").write_text('[EXTENSIONS]\n"crawler_project.new.PlugIn" = 1')
    (checkout / "crawler_project" / "new.py").write_text(PLUG_IN)
    with (checkout / "crawler_project" / "settings.py").open("a") as settings:
        settings.write('USER_AGENT = "edited"\n')
    deploy = [sys.executable, "-m", "scrapyd_client.deploy"]
    deployed = subprocess.run(deploy, cwd=checkout, env=BARE, capture_output=True, text=True)
    assert '"status": "ok"' in deployed.stdout, deployed
    long, short = serve(tree(300), delay=0.4), serve(tree(10), "127.0.0.2")
    first = scrapyd.schedule(("setting", f"SEEDS={long.url()}"))
    second = scrapyd.schedule(("seeds", short.url()), ("max_depth", "1"), ("setting", "CONFIG=fast,new"))
    wait_until(lambda: len(long.hits) > 30)
    scrapyd.call("cancel", ("job", first))
    assert "Run the same command to resume" in scrapyd.log_of(first)
    assert scrapyd.pages_of(long) < 300
    assert "Saved: 6 pages" in scrapyd.log_of(second)
    assert scrapyd.pages_of(short) == 6
    assert "A child process runs the egg" in scrapyd.log_of(second)
    assert {hit.headers["User-Agent"] for hit in short.hits} == {"edited"}

    long.delay = 0
    log = scrapyd.log_of(scrapyd.schedule(("setting", f"SEEDS={long.url()}")))
    assert "Resuming" in log
    assert "Saved: 300 pages" in log
    assert log.count("\n") < 15
    assert scrapyd.pages_of(long) == 300
    assert sorted(long.asked()) == sorted(long.pages)
    assert "ERROR: SEEDS: give a URL" in scrapyd.log_of(scrapyd.schedule())


def test_a_job_says_so_if_another_copy_hides_its_egg(crawl, serve):
    with zipfile.ZipFile(egg := crawl.work / "1.egg", "w") as archive:
        archive.writestr("crawler_project/__init__.py", "")
    crawl.environment["PYTHONPATH"] += f"{os.pathsep}{egg}"
    assert f"egg is NOT in use: this job runs the copy in {ROOT}" in crawl(serve({"/": "home"})).log
