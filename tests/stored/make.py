"""Crawls with the code of each release, and stores the results. It needs Git, PostgreSQL and Chromium.

After a release with a new format, add its commit here and its number to `FORMATS`, then run:

    python -m tests.stored.make NUMBER
"""

import io
import re
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from tests.stored import sites
from tests.support.crawler import ROOT, Crawler, wait_until
from tests.support.postgres import Postgres, find_programs
from tests.support.server import Reply, Site
from tests.support.stored import DUMP, PORT, STORED

COMMITS = {1: "a3aa271", 2: "4aba0f7", 3: "fef155c"}


def finished(crawl):
    crawl(site := Site(sites.tea()))
    return site


def stopped(crawl):
    crawl(site := Site(sites.tea()), MAX_PAGES=4)
    return site


def killed(crawl):
    process = crawl.start(site := Site(sites.tea() | {"/p19.html": Reply("last", delay=60)}))
    wait_until(lambda: site.hits_on("/p19.html") and len(crawl.saved()) > 10)
    process.kill()
    process.wait()
    return site


def two_nights(crawl):
    return sites.nights(crawl, Site, 2)


def shallow(crawl):
    crawl(site := Site(sites.CHAIN), MAX_DEPTH=1)
    return site


def acted(crawl):
    crawl(site := Site(sites.with_actions()), MAX_PAGES=3, **sites.BASIC_AUTH)
    assert site.asked() == ["/", "/w?do=x&sectok=000001", "/more"]
    return site


def recorded(crawl):
    headers = {"Authorization": "Bearer word"}
    crawl(site := Site(sites.with_tokens()), RENDER="always", WARC=True, DEFAULT_REQUEST_HEADERS=headers)
    return site


ON_BOTH_DATABASES = [finished, stopped, killed]
ON_SQLITE = {1: [two_nights, shallow], 2: [two_nights, acted], 3: [two_nights, recorded]}


def dump(crawl):
    if not crawl.database_url:
        with closing(sqlite3.connect(crawl.folder / "crawl.db")) as db:
            return "\n".join(db.iterdump())
    schema = f"crawl_{(crawl.folder / 'crawl.id').read_text().strip()}"
    line = [find_programs() / "pg_dump", "--inserts", "--no-owner", "-n", schema, crawl.database_url]
    return re.sub(r"(?m)^(?:--|\\|SET ).*\n", "", subprocess.check_output(line, text=True))


def pack(crawl, site, name, stored):
    """The database's address stays out of it, so a crawl on PostgreSQL has no `crawl.settings`."""
    port = re.compile(rf"(?<=127\.0\.0\.1:){site.port}|(?<=@http-){site.port}")
    stored.writestr(f"{name}/{DUMP}", port.sub(PORT, dump(crawl)))
    for file in sorted(filter(Path.is_file, crawl.folder.rglob("*"))):
        path, content = file.relative_to(crawl.folder).as_posix(), file.read_bytes()
        if path == "crawl.settings":
            content = port.sub(PORT, content.decode()).encode()
        if not (path.startswith("crawl.db") or (path == "crawl.settings" and crawl.database_url)):
            stored.writestr(f"{name}/{port.sub(PORT, path)}", content)


def make(number, work, postgres):
    source = subprocess.check_output(["git", "archive", COMMITS[number], "crawler_project", "settings"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(source)) as files:
        files.extractall(work / "release", filter="data")
    jobs = [(job, None) for job in ON_BOTH_DATABASES + ON_SQLITE[number]]
    jobs += [(job, postgres.url) for job in ON_BOTH_DATABASES]
    with zipfile.ZipFile(STORED / f"format-{number}.zip", "w", zipfile.ZIP_DEFLATED) as stored:
        for job, database_url in jobs:
            name = f"{job.__name__}-{'postgres' if database_url else 'sqlite'}"
            crawl = Crawler(work / name, database_url)
            crawl.environment["PYTHONPATH"] = str(work / "release")
            site = job(crawl)
            site.stop()
            pack(crawl, site, name, stored)


if __name__ == "__main__":
    server = Postgres()
    try:
        with tempfile.TemporaryDirectory() as folder:
            make(int(sys.argv[1]), Path(folder), server)
    finally:
        server.remove()
