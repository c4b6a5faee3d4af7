"""Crawls that earlier releases made are read as they are, and upgraded by the next crawl."""

import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from crawler_project import open_crawl
from tests.stored.sites import BASIC_AUTH, tea, with_actions
from tests.support.crawler import Process
from tests.support.stored import FORMATS, restore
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


@pytest.mark.parametrize("number", FORMATS)
def test_a_finished_crawl_reads_the_same_before_and_after_and_a_kill_harms_nothing(any_crawl, serve, number):
    restore(any_crawl, site := serve(tea()), number, "finished")
    before = readings(any_crawl, site)
    assert format_of(any_crawl) == number
    assert len(before["pages"]) == 20
    assert before["search"][0].url == site.url()
    assert not any(before["report"][key] for key in ("anchors", "repeated_titles", "orphans"))
    assert bool(before["report"]["missing_descriptions"]) == (number > 1)  # format 1 has no descriptions on record
    assert before["report"]["broken"][0]["referrers"] == [site.url()]

    assert upgrade_alone(any_crawl, KILLED_IN_THE_UPGRADE) == KILLED_STATUS
    assert format_of(any_crawl) == number
    assert readings(any_crawl, site) == before
    assert upgrade_alone(any_crawl, KILLED_IN_THE_UPGRADE.replace("upgrade._rewrite =", "_ =")) == 0
    assert format_of(any_crawl) == 4
    assert readings(any_crawl, site) == before

    site.forget()
    assert "0 new, 0 changed, 21 unchanged" in any_crawl(site).log
    assert sorted(hit.path for hit in site.hits if hit.status == 200) == ["/", "/i.png"]


@pytest.mark.parametrize("number", FORMATS)
@pytest.mark.parametrize("how", ["stopped", "killed"])
def test_an_interrupted_crawl_goes_on_with_its_cookie(any_crawl, serve, number, how):
    restore(any_crawl, site := serve(tea()), number, how)
    assert readings(any_crawl, site)["report"]["finished_at"] is None
    assert "Resuming" in any_crawl(site).log
    assert len(any_crawl.saved()) == 21
    assert site.hits_on("/p19.html")[-1].headers["Cookie"] == "k=1"


def test_an_upgrade_waits_for_a_killed_worker_and_is_not_held_up_by_a_reader(shared_crawl, serve):
    restore(shared_crawl, site := serve(tea()), 1, "killed")
    with shared_crawl.catalogue() as reader:
        expires = reader.db.now() + 2
        reader.db.query("SET default_transaction_read_only = off")
        assert reader.db.query("UPDATE workers SET expires = ? RETURNING id", expires)
        shared_crawl(site)
    assert len(shared_crawl.saved()) == 21
    with shared_crawl.catalogue() as upgraded:
        assert upgraded.db.value("SELECT resumed_at FROM runs") >= expires


@pytest.mark.parametrize("number", FORMATS)
def test_reading_leaves_the_catalogue_as_it_is(crawl, serve, number):
    restore(crawl, site := serve(tea()), number, "finished")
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


def test_the_actions_that_an_earlier_release_queued_or_saved_are_not_requested(crawl, serve):
    restore(crawl, site := serve(with_actions()), 2, "acted")
    crawl(site, **BASIC_AUTH)
    crawl(site, **BASIC_AUTH)
    assert set(site.asked()) == {"/", "/more", "/last"}
    assert crawl.rows(site)["/w?do=x&sectok=000001"].state == "saved"


@pytest.mark.parametrize("is_finished", [True, False])
def test_what_another_release_skipped_is_judged_again(crawl, serve, is_finished):
    """Neither DELTAFETCH_ENABLED nor a resumed run would read the linking page again."""
    links = "<a href=/b/reviews>Reviews</a><a href=/b/x data-method=delete>X</a>"
    site = serve({"/": "<a href=/a>A</a>", "/a": "<a href=/b>B</a>", "/b": links, "*": "Text"})
    crawl(site, EXCLUDE_PATTERNS="reviews")
    with closing(sqlite3.connect(crawl.folder / "crawl.db")) as db, db:
        db.execute("UPDATE entries SET reason = 'view', detail = NULL WHERE reason = 'excluded-pattern'")
        db.execute("UPDATE runs SET settings = json_remove(settings, '$.release')")
        db.execute("UPDATE runs SET finished_at = NULL WHERE NOT ?", [is_finished])
    crawl(site, DELTAFETCH_ENABLED=True)
    assert "/b/reviews" in crawl.saved(site)
    assert "/b/x" not in site.asked()
