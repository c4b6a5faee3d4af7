"""Disks fill up and servers go away."""

import time

import pytest

from tests.support.crawler import wait_until
from tests.support.postgres import free_port
from tests.support.server import Reply, page, tree
from tests.support.system import limited, not_on_windows


@pytest.mark.parametrize(
    ("what", "room"),
    [("a file", 20_000_000), ("the catalogue", 400_000), ("its first run", 200_000), ("its schema", 50_000)],
)
@not_on_windows("a process cannot be given a limit on the size of its files")
def test_a_full_disk_stops_the_crawl_and_it_resumes(crawl, serve, what, room):
    site = serve(tree(600) | ({"/p9.html": "x" * 30_000_000} if what == "a file" else {}))
    limit = limited("RLIMIT_FSIZE", room)
    last_line = crawl(site, popen=limit, status=1).log.splitlines()[-1]
    assert "Cannot" in last_line
    assert "resumes" in last_line
    assert not list(crawl.folder.rglob("*.part"))
    crawl(site)
    assert len(crawl.files()) == len(crawl.saved(site)) > 550


def test_a_folder_that_cannot_be_written_stops_the_crawl(crawl, serve):
    site = serve(tree(5))
    crawl.folder.mkdir()
    (crawl.folder / "files").write_text("in the way")
    assert "Cannot write to" in crawl(site, status=1).log
    (crawl.folder / "files").unlink()
    crawl(site)
    assert crawl.saved(site) == set(site.pages)


@pytest.mark.parametrize("how", ["closed", "503"])
def test_a_server_that_goes_away_is_waited_for(crawl, serve, how):
    pages = tree(150)
    site = serve(dict(pages), delay=0.01)
    process = crawl.start(site, RETRY_TIMES=1)
    wait_until(lambda: len(site.hits) > 40)
    if how == "closed":
        site.stop()
    else:
        site.pages = {"*": Reply(status=503), "/robots.txt": Reply(status=404)}
    wait_until(lambda: "is down" in process.log)
    asked = len(site.hits)
    time.sleep(2)  # longer than one URL's retries
    assert len(site.hits) - asked <= 5
    site.pages = pages
    if how == "closed":
        site.start()
    assert "is back" in process.finish().log
    assert crawl.saved(site) == set(pages)


def test_a_server_that_stays_away_gives_status_3_and_the_next_run_mends_it(any_crawl, serve):
    site = serve(tree(300), delay=0.01)
    process = any_crawl.start(site, OUTAGE_WAIT=1)
    wait_until(lambda: len(site.hits) > 40)
    site.stop()
    assert "OUTAGE_WAIT" in process.finish(3).log
    assert all(row.path or row.reason for row in any_crawl.rows().values())
    site.start()
    site.delay = 0
    any_crawl(site)
    assert any_crawl.saved(site) == set(site.pages)


def test_a_seed_that_never_answers_is_one_line(crawl):
    log = crawl(f"http://127.0.0.1:{free_port()}/", RETRY_TIMES=1, status=1).log
    assert "No seed could be fetched" in log.splitlines()[-1]
    assert "connection refused" in log


def test_a_seed_that_is_not_found_is_a_failure(crawl, serve):
    assert "404 Not Found" in crawl(serve({}), status=1).log


def test_passing_faults_are_retried_with_back_off_and_lasting_ones_are_not(crawl, serve):
    def once(fault):
        return lambda hit: fault if hit.number == 1 else "whole"

    cut = Reply(send=lambda handler: handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf"))
    site = serve({
        "/": page("/cut", "/junk", "/500", "/always", "/404"), "/cut": once(cut), "/500": once(Reply(status=500)),
        "/junk": once(Reply(send=lambda handler: handler.wfile.write(b"junk\r\n\r\n"))), "/always": Reply(status=502),
    })  # fmt: skip
    crawl(site, RETRY_TIMES=2, status=3)
    assert {crawl.body(site, path) for path in ("/cut", "/junk", "/500")} == {b"whole"}
    first, second, third = (hit.time for hit in site.hits_on("/always"))
    assert second - first >= 1
    assert third - second >= 2
    assert len(site.hits_on("/404")) == 1
    assert crawl.rows(site)["/always"].state == "failed"


def test_another_hosts_failing_asset_is_only_a_finding(crawl, serve):
    dead = f"http://127.0.0.2:{free_port()}/i.png"
    crawl(serve({"/": f"<img src={dead}>"}))
    assert crawl.reasons() == {dead: "network"}


def test_a_host_that_serves_only_robots_txt_is_given_up(crawl, serve):
    images = serve({"/robots.txt": Reply(status=404), "*": Reply(status=503)}, "127.0.0.2")
    crawl(
        serve(
            {"/": "".join(f"<img src={images.url(f'/{n}')}>" for n in range(300)), "/sitemap.xml": Reply(status=500)}
        ),
        waits={"UNKNOWN_HOST": 2},
    )
    assert len(images.asked()) < 100
    assert list(crawl.reasons().values()) == ["http-error"] * 300


def test_a_url_that_brings_the_server_down_is_given_up(crawl, serve):
    def while_up(reply):
        return lambda hit: Reply(status=502) if any(hit.time < h.time + 0.5 for h in site.hits_on("/bad")) else reply

    site = serve({"/": page("/bad"), "*": while_up(Reply(status=404))})
    crawl(site, RETRY_TIMES=0, SITEMAPS=False, status=3)
    assert len(site.hits_on("/bad")) == 4
