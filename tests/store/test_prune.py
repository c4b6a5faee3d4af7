"""`prune` removes what nothing names, and leaves a crawl that is whole."""

import sys
import threading

import pytest

from crawler_project import open_crawl
from tests.stored.sites import night, nights
from tests.support.crawler import Process, wait_until
from tests.support.server import image, page, redirect, text
from tests.support.stored import FORMATS, restore
from tests.support.system import KILLED_STATUS

KILLED = """
import os, sys
from crawler_project import open_crawl
from crawler_project.store.folder_bodies import FolderBodies
from crawler_project.store.prune import removal
owner = FolderBodies if sys.argv[3] == "delete" else removal

step = getattr(owner, sys.argv[3])
setattr(owner, sys.argv[3], lambda *arguments: (step(*arguments), os.kill(os.getpid(), 9)))
open_crawl(sys.argv[1], sys.argv[2] or None).prune(versions=0)
"""


def assets(*nights):
    return {path for n in nights for path in (f"/s{n}.css", f"/img{n}/i.png")}


def on_disk(crawl):
    files = (path for part in ("files", "versions") for path in (crawl.folder / part).rglob("*") if path.is_file())
    return {path.relative_to(crawl.folder).as_posix(): path.stat().st_size for path in files}


def recorded(crawl):
    with crawl.catalogue() as catalogue:
        return {version.record.path for record in catalogue.records() for version in catalogue.versions(record)}


def prune(crawl, **options):
    with open_crawl(crawl.folder, crawl.database_url) as opened:
        return opened.prune(**options)


ALWAYS = {"/", "/leaving", "/logo.png", "/own.png"}


def test_assets_stay_for_as_long_as_a_kept_version_names_them(any_crawl, serve):
    crawl, site = any_crawl, nights(any_crawl, serve, 3)
    assert crawl.command("prune").out == "Nothing to remove.\n"
    before = on_disk(crawl)
    foreseen = prune(crawl, versions=1, dry_run=True)
    assert on_disk(crawl) == before
    assert crawl.saved(site) == ALWAYS | assets(1, 2, 3)
    assert prune(crawl, versions=1) == foreseen == (2, 1, 0, sum(before.values()) - sum(on_disk(crawl).values()), 0)
    assert crawl.saved(site) == ALWAYS | assets(2, 3)
    assert "/r1.png" not in crawl.rows(site)
    assert crawl.command("prune", "--versions", 0).out.startswith("Removed 2 unused assets, 1 earlier version: ")
    assert crawl.saved(site) == ALWAYS | assets(3)
    assert set(on_disk(crawl)) == recorded(crawl)
    assert [path.name for path in crawl.folder.glob("files/*/img*")] == ["img3"]
    site.pages |= night(1)
    crawl(site, SITEMAPS=False)
    assert crawl.saved(site) == ALWAYS | assets(1, 3)


def test_an_earlier_style_sheet_and_a_moved_page_keep_their_images(crawl, serve):
    site = serve({
        "/": page("/moving", "/linked.png", extra="<link rel=stylesheet href=/s.css>"), "*": image(),
        "/s.css": text("p { background: url(old.png) }", "text/css"), "/moving": page(extra="<img src=/shown.png>"),
    })  # fmt: skip
    crawl(site, SITEMAPS=False)
    site.pages |= {"/s.css": text("p {}", "text/css"), "/moving": redirect("/")}
    site.pages["/"] = site.pages["/"].replace("/linked.png", "/")
    crawl(site, SITEMAPS=False)
    assert prune(crawl).assets == 0
    assert prune(crawl, versions=0).assets == 1
    assert crawl.saved(site) == {"/", "/moving", "/s.css", "/shown.png", "/linked.png"}


def test_images_stay_when_their_pages_are_only_read(crawl, serve):
    site = serve({"/": page(extra="<img src=/a.png>"), "/a.png": image()})
    crawl(site, ACCEPT_TYPE="image/*")
    assert prune(crawl, versions=0, gone=True) == (0, 0, 0, 0, 0)
    assert crawl.saved(site) == {"/a.png"}


def test_a_gone_page_goes_on_request_and_is_still_a_broken_link(any_crawl, serve):
    crawl, site = any_crawl, nights(any_crawl, serve, 1)
    leaving = site.pages.pop("/leaving")
    crawl(site, SITEMAPS=False)
    with open_crawl(crawl.folder, crawl.database_url) as opened:
        assert opened.prune() == (0, 0, 0, 0, 0)
        assert opened.get(site.url("/leaving"))
        assert opened.prune(gone=True)[:3] == (1, 0, 1)
        assert opened.get(site.url("/leaving")) is None
        assert [found["url"] for found in opened.report()["broken"]] == [site.url("/leaving")]
        assert opened.why(site.url("/leaving"))["status"] == 404
        assert opened.export("mirror", crawl.work / "mirror").number == 4
        assert not opened.catalogue.damaged
    assert set(on_disk(crawl)) == recorded(crawl)
    site.pages["/leaving"] = leaving
    crawl(site, SITEMAPS=False)
    assert crawl.saved(site) == ALWAYS | assets(1)


def test_search_forgets_a_document_that_was_only_an_asset(crawl, serve):
    site = serve({"/": page(extra="<img src=/n.md>"), "/n.md": text("walrus", "text/markdown")})
    crawl(site, ACCEPT_TYPE="default,documents")
    site.pages["/"] = page(extra="nothing")
    crawl(site, ACCEPT_TYPE="default,documents")
    with open_crawl(crawl.folder) as opened:
        assert opened.search("walrus")
        opened.prune(versions=0)
        assert not opened.search("walrus")


def test_a_kill_at_any_step_loses_nothing_that_is_recorded(any_crawl, serve):
    crawl, site = any_crawl, nights(any_crawl, serve, 2)
    for step in ("_remove_rows", "delete", "_remove_listed"):
        line = [sys.executable, "-c", KILLED, crawl.folder, crawl.database_url or "", step]
        Process(line, env=crawl.environment).finish(KILLED_STATUS)
        assert recorded(crawl) <= set(on_disk(crawl))
    site.pages |= night(1)  # saves again what is listed for removal
    crawl(site, SITEMAPS=False)
    prune(crawl, versions=0)
    assert crawl.saved(site) == ALWAYS | assets(1)
    assert set(on_disk(crawl)) == recorded(crawl)


def test_the_next_crawl_clears_what_a_kill_left(crawl, serve):
    site = nights(crawl, serve, 2)
    Process([sys.executable, "-c", KILLED, crawl.folder, "", "delete"], env=crawl.environment).finish(KILLED_STATUS)
    assert recorded(crawl) < set(on_disk(crawl))
    crawl(site, SITEMAPS=False)
    assert recorded(crawl) == set(on_disk(crawl))


def test_the_next_prune_clears_what_a_kill_left(crawl, serve):
    nights(crawl, serve, 2)
    Process([sys.executable, "-c", KILLED, crawl.folder, "", "delete"], env=crawl.environment).finish(KILLED_STATUS)
    assert recorded(crawl) < set(on_disk(crawl))
    assert crawl.command("prune").out.startswith("Removed leftover files: ")
    assert recorded(crawl) == set(on_disk(crawl))


def test_it_is_refused_while_a_crawl_runs(any_crawl, serve):
    crawl, site, release = any_crawl, nights(any_crawl, serve, 2), threading.Event()
    asked = []
    site.pages["/"] = lambda hit: (asked.append(hit), release.wait(60), night(2)["/"])[-1]
    running, before = crawl.start(site, SITEMAPS=False), on_disk(crawl)
    try:
        wait_until(lambda: asked)
        (line,) = crawl.command("prune", "--versions", 0, status=1).log.splitlines()
        assert line.startswith("A crawl is running in ")
        assert on_disk(crawl) == before
    finally:
        release.set()
    running.finish()


def test_a_stopped_run_keeps_the_versions_that_it_may_bring_back(crawl, serve):
    site = nights(crawl, serve, 2)
    site.pages |= night(3)
    crawl(site, SITEMAPS=False, MAX_PAGES=1, status=None)
    assert prune(crawl, versions=0).versions == 1
    assert crawl.saved(site) >= assets(2)
    crawl(site, SITEMAPS=False)
    assert crawl.saved(site) == ALWAYS | assets(2, 3)


@pytest.mark.parametrize("number", FORMATS)
def test_it_takes_the_crawls_of_earlier_releases(crawl, serve, number):
    restore(crawl, site := serve({}), number, "two_nights")
    stored = (crawl.folder / "crawl.db").read_bytes()
    assert crawl.command("prune", "--versions", 0, "--dry-run").out.startswith("Would remove 2 unused assets")
    assert (crawl.folder / "crawl.db").read_bytes() == stored
    with open_crawl(crawl.folder) as opened:
        assert opened.prune(versions=0).assets == 2
        assert len(list(opened.pages())) == 2
    assert crawl.saved(site) == ALWAYS | assets(2)


def test_bad_input_gets_one_line_and_makes_nothing(crawl):
    assert crawl.command("prune", "--versions=-1", status=2).log == "--versions takes a whole number from 0.\n"
    assert "holds no crawl" in crawl.command("prune", status=1).log
    assert not crawl.folder.exists()


def test_skipped_urls_that_no_page_names_any_more_are_forgotten(any_crawl, serve):
    site = serve({"/": lambda hit: page(f"/?add-to-cart=1&_wpnonce={hit.number:010}", "https://a.test/")})
    any_crawl(site)
    first = len(any_crawl.rows())
    any_crawl(site)
    any_crawl(site)
    assert "Would remove 2 skipped URLs" in any_crawl.command("prune", "--dry-run").out
    assert prune(any_crawl).skipped == 2
    assert len(any_crawl.rows()) == first
    assert any_crawl.reasons(site) == {"/?add-to-cart=1&_wpnonce=0000000003": "action"}
