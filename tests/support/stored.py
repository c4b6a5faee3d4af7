"""Small crawls that each released format's own code made. `python -m tests.stored.make` wrote them.

A zip has a folder for each crawl, with the catalogue as SQL. The port of the site that was crawled stands as a
placeholder, so that a test can go on crawling a site of its own.
"""

import secrets
import sqlite3
import zipfile
from contextlib import closing

from tests.support.crawler import ROOT

STORED = ROOT / "tests" / "stored"
FORMATS = (1, 2, 3)
PORT, DUMP = "{{PORT}}", "catalogue.sql"


def restore(crawl, site, number, name):
    """Fills the crawl's folder, and its database if it has one."""
    prefix, port = f"{name}-{'postgres' if crawl.database_url else 'sqlite'}/", str(site.port)
    with zipfile.ZipFile(STORED / f"format-{number}.zip") as stored:
        members = {
            path.removeprefix(prefix): stored.read(path) for path in stored.namelist() if path.startswith(prefix)
        }
    catalogue = members.pop(DUMP).decode().replace(PORT, port)
    for path, content in members.items():
        (file := crawl.folder / path.replace(PORT, port)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.replace(PORT.encode(), port.encode()) if path == "crawl.settings" else content)
    (_into_postgres if crawl.database_url else _into_sqlite)(crawl, catalogue)


def _into_sqlite(crawl, catalogue):
    with closing(sqlite3.connect(crawl.folder / "crawl.db")) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; {catalogue}")


def _into_postgres(crawl, catalogue):
    """Under a new id, since the tests share one server."""
    import psycopg

    note = crawl.folder / "crawl.id"
    old, new = note.read_text().strip(), secrets.token_hex(8)
    note.write_text(f"{new}\n")
    with psycopg.connect(crawl.database_url) as db:
        db.execute(catalogue.replace(old, new).encode())
