"""One bad input, one full disk or one busy database is told of, and harms nothing else."""

import csv
import secrets
import signal
import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.support.crawler import wait_until
from tests.support.server import Reply, image, page, redirect, text, tree
from tests.support.system import limited, not_on_windows

CAPPED = limited("RLIMIT_DATA", 2 << 30)


def test_absurd_urls_cost_only_themselves(any_crawl, serve):
    long_host = f"http://{secrets.token_hex(1500)}.test/i.png"
    site = serve({"/": page("/far", extra=f"<img src={long_host}>"), "/far": redirect("/" + "x" * 9000)})
    any_crawl(site)
    assert sorted(any_crawl.reasons().values()) == ["invalid", "url-length"]
    assert "/far was left out" in any_crawl.command("export", "warc", "a.warc.gz").log


def test_huge_files_are_read_plainly_by_name(crawl, serve):
    sheet = text("a{content:'x';color:red}\n" * 250_000 + "b{background:url(i.png)}", "text/css")
    table = "<table>" + f"<tr><td>{'cell ' * 40}" * 100_000 + "</table>end"
    site = serve(
        {
            "/": page("/big.html", extra="<link rel=stylesheet href=s.css>home"),
            "/s.css": sheet,
            "/big.html": table,
            "/i.png": image(),
        }
    )
    assert "/big.html is too large for EXTRACT" in crawl(site, EXTRACT={"cells": "td"}, popen=CAPPED).log
    assert crawl.reasons(site) == {"/s.css": "read-plainly"}
    assert crawl.saved(site) == set(site.pages)
    for command in ("export markdown md", "select td"):
        assert "/big.html" in crawl.command(*command.split(), popen=CAPPED).log
    assert len(list(crawl.work.glob("md/*/*.md"))) == 2


@not_on_windows("there is no /dev/full")
@pytest.mark.parametrize("pages", [1, 200])
def test_a_feed_that_cannot_be_written_fails_the_crawl_in_one_line(crawl, serve, pages):
    log = crawl(serve(tree(pages)), "-o", "/dev/full:jsonlines", status=1).log
    assert "Cannot write the feed: No space left" in log
    assert "Finished" not in log


@not_on_windows("there is no SIGHUP")
def test_a_hang_up_stops_the_crawl_as_sigterm_does(crawl, serve):
    site = serve(tree(2000), delay=0.05)
    process = crawl.start(site, popen={"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)})
    wait_until(lambda: len(site.hits) > 10)
    process.send_signal(signal.SIGHUP)
    assert "same command to resume" in process.finish(130).log


def test_another_writer_is_waited_for_and_an_open_reader_leaves_no_log(crawl, serve):
    site = serve(tree(100), delay=0.03)
    process = crawl.start(site)
    wait_until(lambda: len(site.hits) > 10)
    with closing(sqlite3.connect(crawl.folder / "crawl.db", isolation_level=None, timeout=60)) as db:
        db.executescript("BEGIN IMMEDIATE; INSERT INTO meta VALUES ('mine', '')")
        with pytest.raises(AssertionError):
            wait_until(process.poll, 1.5)
        db.execute("COMMIT")
        process.finish()
        assert (crawl.folder / "crawl.db-wal").stat().st_size == 0
        assert len(crawl.saved()) == 100


def test_a_database_that_cannot_hold_chinese_is_refused_at_the_start(shared_crawl, postgres, serve):
    with psycopg.connect(postgres.url, autocommit=True) as db:
        db.execute("CREATE DATABASE western ENCODING LATIN1 TEMPLATE template0")
    site = serve({})
    log = shared_crawl(site, DATABASE_URL=postgres.url.replace("/postgres", "/western"), status=2).log
    assert "LATIN1" in log
    assert not site.hits
    assert not shared_crawl.folder.exists()


def test_no_cell_is_a_formula_whatever_the_separator_and_a_long_query_is_told_of(crawl, serve):
    crawl(serve({"/": Reply(page(title='x;=1+1;";@a'))}), "-O", "items.csv")
    crawl.command("report", "--quick", "--csv", ".")
    for name in ("items.csv", "urls.csv"):
        for separator in ",;":
            rows = list(csv.reader((crawl.work / name).read_text().splitlines(), delimiter=separator))
            assert "1+1" in str(rows)
            assert not [cell for row in rows for cell in row if cell.startswith(("=", "@"))]
    assert "8 more were left out" in crawl.command("search", *(f"w{n}" for n in range(40))).log
