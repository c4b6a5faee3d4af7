"""Crawls that earlier releases made are read as they are, and upgraded by the next crawl."""

import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from crawler_project import open_crawl
from tests.support.crawler import Process, wait_until
from tests.support.released import COMMITS, unpack_release
from tests.support.server import Reply, image, page, redirect, tree
from tests.support.system import KILLED_STATUS

KILLED_IN_THE_UPGRADE = """
import os, sys
from contextlib import ExitStack
from pathlib import Path
from crawler_project.store.backends import folder, upgrade

rewrite = upgrade._rewrite
upgrade._rewrite = lambda db: (rewrite(db), os.kill(os.getpid(), 9))
folder.open_for_crawl(Path(sys.argv[1]), sys.argv[2] or None, ExitStack())
"""


def pages():
    tagged = {path: Reply(html, headers={"ETag": '"1"'}) for path, html in tree(20).items()}
    home = page(
        "/p1.html",
        "/p2.html",
        "/p3.html",
        "/p4.html",
        "/p5.html",
        "/old",
        "/dead",
        title="绿茶",
        extra="<img src=i.png>",
    )
    return tagged | {"/": Reply(home, headers={"Set-Cookie": "k=1"}), "/old": redirect("/dead"), "/i.png": image()}


def as_released(crawl, release, *arguments, **settings):
    ours, crawl.environment = crawl.environment, crawl.environment | {"PYTHONPATH": str(release)}
    try:
        return crawl.start(*arguments, **settings)
    finally:
        crawl.environment = ours


def format_of(crawl):
    with crawl.catalogue() as catalogue:
        return catalogue.db.format


def readings(crawl, site):
    with open_crawl(crawl.folder, crawl.database_url) as opened:
        opened.export("jsonl", crawl.work / "urls.jsonl")
        return {
            "report": opened.report(),
            "why": opened.why(site.url("/old")),
            "search": opened.search("绿茶"),
            "pages": {found.url: found.body for found in opened.pages()},
            "exports": [opened.export(form, crawl.work / form).number for form in ("mirror", "markdown", "warc")],
            "jsonl": (crawl.work / "urls.jsonl").read_text(),
        }


def upgrade_alone(crawl, code):
    process = Process([sys.executable, "-c", code, crawl.folder, crawl.database_url or ""], env=crawl.environment)
    return process.finish(None).status


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_finished_crawl_reads_the_same_before_and_after_and_a_kill_harms_nothing(any_crawl, serve, tmp_path, number):
    site, release = serve(pages()), unpack_release(tmp_path / "release", COMMITS[number - 1])
    as_released(any_crawl, release, site).finish()
    before = readings(any_crawl, site)
    assert format_of(any_crawl) == number and len(before["pages"]) == 20 and before["search"][0].url == site.url()
    assert not any(before["report"][key] for key in ("anchors", "repeated_titles", "orphans"))
    assert bool(before["report"]["missing_descriptions"]) == (number > 1)  # format 1 has no descriptions on record
    assert before["report"]["broken"][0]["referrers"] == [site.url()]

    assert upgrade_alone(any_crawl, KILLED_IN_THE_UPGRADE) == KILLED_STATUS
    assert format_of(any_crawl) == number and readings(any_crawl, site) == before
    assert upgrade_alone(any_crawl, KILLED_IN_THE_UPGRADE.replace("upgrade._rewrite =", "_ =")) == 0
    assert format_of(any_crawl) == 4 and readings(any_crawl, site) == before

    site.forget()
    assert "0 new, 0 changed, 21 unchanged" in any_crawl(site).log
    assert sorted(hit.path for hit in site.hits if hit.status == 200) == ["/", "/i.png"]


@pytest.mark.parametrize("how", ["stopped", "killed"])
def test_an_interrupted_crawl_goes_on_with_its_cookie(any_crawl, serve, release, how):
    site = serve(pages())
    site.pages["/p19.html"] = lambda hit: Reply("last", delay=60 * (how == "killed" and hit.number == 1))
    process = as_released(any_crawl, release, site, MAX_PAGES=4 if how == "stopped" else None)
    if how == "killed":
        wait_until(lambda: site.hits_on("/p19.html") and len(any_crawl.saved()) > 10)
        process.kill()
    process.wait()
    assert readings(any_crawl, site)["report"]["finished_at"] is None
    assert "Resuming" in any_crawl(site).log
    assert len(any_crawl.saved()) == 21 and site.hits_on("/p19.html")[-1].headers["Cookie"] == "k=1"


def test_reading_leaves_the_catalogue_as_it_is(crawl, serve, release):
    site = serve(pages())
    as_released(crawl, release, site).finish()
    shutil.copy(crawl.folder / "crawl.db", crawl.work / "before.db")
    crawl.command("select", "title")
    readings(crawl, site)
    assert (crawl.folder / "crawl.db").read_bytes() == (crawl.work / "before.db").read_bytes()


def test_links_keep_their_texts_and_fragments_and_pages_their_anchors(crawl, serve):
    crawl(
        serve(
            {
                "/": "<a href=a#x> Green <b>tea</b></a><a href=a#y>2</a><a href=b><img alt=Cup></a>",
                "*": "<p id=x><a name=z>",
            }
        )
    )
    with closing(sqlite3.connect(crawl.folder / "crawl.db")) as db:
        assert set(db.execute("SELECT text, fragments FROM links WHERE text NOT NULL")) == {
            ("Green tea", "x\ny"),
            ("Cup", None),
        }
        assert set(db.execute("SELECT anchors FROM captures")) == {("",), ("x\nz",)}
        assert "inbound" in str(db.execute("EXPLAIN QUERY PLAN SELECT source FROM links WHERE target = 1").fetchall())


def test_the_actions_that_an_earlier_release_queued_or_saved_are_not_requested(crawl, serve, tmp_path):
    def home(hit):
        return f'<a href="/w?do=x&sectok=00000{hit.number}">Old</a> <a href=/more>More</a>'

    site = serve({"/": home, "/more": '<a href="/q">Log out</a> <a href=/last>Last</a>', "*": "done"})
    signed_in = {"HTTPAUTH_USER": "ann", "HTTPAUTH_PASS": "word", "CONCURRENT_REQUESTS": 1, "SITEMAPS": False}
    as_released(crawl, unpack_release(tmp_path / "release", COMMITS[1]), site, MAX_PAGES=3, **signed_in).finish()
    assert site.asked() == ["/", "/w?do=x&sectok=000001", "/more"]
    crawl(site, **signed_in)
    crawl(site, **signed_in)
    assert set(site.asked()[3:]) == {"/", "/more", "/last"}
    assert crawl.rows(site)["/w?do=x&sectok=000001"].state == "saved"
