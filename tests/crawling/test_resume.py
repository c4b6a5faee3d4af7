"""However a crawl is stopped, the same command ends with the files of an unbroken run."""

import random
import signal
import sqlite3

import pytest

from tests.support.crawler import Crawler, wait_until
from tests.support.server import Reply, image, page, redirect, tree


def rich_site(count):
    pages = {
        path: html + f"<img src=/i{n % 40}.png><a href=/r{n % 7}>" for n, (path, html) in enumerate(tree(count).items())
    }
    return (
        pages
        | {f"/i{n}.png": image(str(n)) for n in range(40)}
        | {f"/r{n}": redirect(f"/p{n + 1}.html") for n in range(7)}
    )


def facts(crawler):
    return {url: (row.state, row.reason, row.depth, row.sha256) for url, row in crawler.rows().items()}


def links(crawler):
    with crawler.catalogue() as catalogue:
        sql = "SELECT a.url, b.url, kind FROM links JOIN urls a ON a.id = source JOIN urls b ON b.id = target"
        return set(catalogue.db.query(sql))


@pytest.mark.parametrize("seed", [1, 2])
def test_kills_at_random_moments_lose_nothing(crawl, serve, tmp_path, seed):
    site, chance = serve(rich_site(1200)), random.Random(seed)
    unbroken = Crawler(tmp_path / "unbroken")
    unbroken(site, MAX_DEPTH=4)
    site.forget()
    for _ in range(5):
        moment = len(site.hits) + chance.randrange(1, 150)
        process = crawl.start(site, MAX_DEPTH=4)
        wait_until(lambda: len(site.hits) >= moment)  # noqa: B023
        process.kill()
        process.wait()
    assert "Resuming" in crawl(site, MAX_DEPTH=4).log
    assert crawl.files() == unbroken.files()
    assert facts(crawl) == facts(unbroken)
    assert links(crawl) == links(unbroken)


def test_a_kill_costs_about_a_second_of_work(crawl, serve):
    site = serve(tree(300), delay=0.04)
    process = crawl.start(site)
    wait_until(lambda: len(site.hits) > 250)
    process.kill()
    process.wait()
    crawl(site)
    assert crawl.saved(site) == set(site.pages)
    assert len(site.asked()) <= 300 + 100


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_back_what_hangs_and_says_how_to_resume(crawl, serve, stop):
    site = serve(tree(60), delay=0.02)
    site.pages["/p1.html"] = lambda hit, html=site.pages["/p1.html"]: Reply(html, delay=600 * (hit.number == 1))
    process = crawl.start(site, DOWNLOAD_TIMEOUT=600)
    wait_until(lambda: len(site.hits) > 15)
    process.send_signal(stop)
    assert "same command to resume" in process.finish(130).log
    assert "scrapy export jsonl" in crawl(site, "-O", "items.jsonl").log
    assert sorted(site.asked()) == sorted([*site.pages, "/p1.html"])


def test_what_a_power_cut_damaged_is_repaired(crawl, serve):
    site = serve(tree(30))
    crawl(site, MAX_PAGES=20)
    rows = crawl.rows(site)
    (crawl.folder / rows["/p1.html"].path).write_bytes(bytes(rows["/p1.html"].size))
    (crawl.folder / rows["/p2.html"].path).unlink()
    (crawl.folder / "tmp").mkdir()
    (crawl.folder / "tmp" / "0000-1.part").write_text("half")
    crawl(site)
    assert sorted(crawl.files().values()) == sorted(html.encode() for html in site.pages.values())


def test_a_second_crawl_on_a_folder_in_use_is_refused(crawl, serve):
    site = serve({"/": lambda hit: Reply("home", delay=30 * (hit.number == 1))})
    first = crawl.start(site)
    wait_until(site.asked)
    log = crawl(site, status=1).log
    assert "in use" in log
    assert log.count("\n") == 1
    first.kill()
    first.wait()
    crawl(site)
    assert crawl.saved(site) == {"/"}


@pytest.mark.parametrize("harm", ["newer", "garbage", "inner page", "foreign"])
def test_a_catalogue_that_cannot_be_used_is_named_and_left_untouched(crawl, serve, harm):
    site, path = serve(tree(100) | {"/": page("/p1.html")}), crawl.folder / "crawl.db"
    crawl(site)
    if harm in ("newer", "foreign"):
        db = sqlite3.connect(path, isolation_level=None)
        db.execute("UPDATE meta SET value = '99' WHERE name = 'format'" if harm == "newer" else "DROP TABLE meta")
        db.close()
    else:
        with path.open("r+b") as file:
            file.seek(0 if harm == "garbage" else path.stat().st_size - 8192)
            file.write(b"rubbish!" * 1024)
    before = path.read_bytes()
    site.forget()
    log = crawl(site, status=1).log
    assert "crawl.db" in log
    assert "untouched" in log
    assert log.count("\n") == 1
    assert ("upgrade" if harm == "newer" else "Restore it") in log
    assert path.read_bytes() == before
    assert not site.hits


def test_a_resumed_crawl_gets_the_seeds_cookie_again(any_crawl, serve):
    paths = [f"/{n}" for n in range(10)]
    site = serve(dict.fromkeys(paths, lambda hit: "in" if hit.headers["Cookie"] else Reply(status=403)))
    site.pages["/"] = Reply(page(*paths), headers={"Set-Cookie": "k=1"})
    any_crawl(site, MAX_PAGES=3)
    any_crawl(site)
    assert any_crawl.saved(site) == set(site.pages)
    assert len(site.hits_on("/")) == 2


def test_a_crawl_resumed_during_an_outage_waits_for_the_host(crawl, serve):
    site = serve(tree(20))
    crawl(site, MAX_PAGES=3)
    site.pages["/robots.txt"] = lambda hit: Reply(status=503 if hit.number < 4 else 404)
    crawl(site, RETRY_TIMES=0)
    assert crawl.saved(site) == set(tree(20))
