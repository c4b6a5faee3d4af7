"""Many workers, one crawl, on PostgreSQL."""

import signal
import time
from itertools import pairwise

import pytest

from tests.support.crawler import SHORT_LEASE, Crawler, wait_until
from tests.support.postgres import PASSWORD, free_port
from tests.support.server import Reply, page, text, tree
from tests.support.system import not_on_windows


def test_three_workers_share_a_site_and_survive_a_kill(shared_crawl, serve):
    site = serve(tree(3000), delay=0.02)
    workers = [
        shared_crawl.start(site, "-O", f"{n}.jsonl", CONCURRENT_REQUESTS_PER_DOMAIN=12, waits=waits)
        for n, waits in enumerate([SHORT_LEASE, None, None])
    ]
    wait_until(lambda: len(site.hits) > 1000)
    workers[0].kill()
    for worker in workers[1:]:
        assert "3,000 pages" in worker.finish().log
    assert sorted(shared_crawl.files().values()) == sorted(html.encode() for html in site.pages.values())
    assert len(site.asked()) < 3300
    assert site.peak <= 12
    assert all((shared_crawl.work / f"{n}.jsonl").read_text().count("\n") > 300 for n in (1, 2))


def test_workers_keep_a_hosts_delay_together(shared_crawl, serve):
    site = serve(tree(25) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.2")})
    for worker in [shared_crawl.start(site) for _ in range(3)]:
        worker.finish()
    times = [hit.time for hit in site.hits if hit.path != "/robots.txt"]
    assert len(times) == 26
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.19


@not_on_windows("there is no SIGSTOP")
def test_a_stalled_worker_cannot_undo_newer_work(shared_crawl, serve):
    site = serve({"/": page("/a"), "/a": lambda hit: Reply("old", delay=1) if hit.number == 1 else "new"})
    stalled = shared_crawl.start(site, waits=SHORT_LEASE)
    wait_until(lambda: site.hits_on("/a"))
    stalled.send_signal(signal.SIGSTOP)
    shared_crawl(site)
    stalled.send_signal(signal.SIGCONT)
    stalled.finish()
    assert shared_crawl.body(site, "/a") == b"new"
    assert shared_crawl.rows(site)["/a"].size == 3


def test_a_database_restart_is_ridden_out(shared_crawl, serve, postgres):
    site = serve(tree(400), delay=0.01)
    workers = [shared_crawl.start(site) for _ in range(2)]
    wait_until(lambda: len(site.hits) > 100 and any("Joining" in worker.log for worker in workers))
    postgres.stop()
    time.sleep(1)
    postgres.start()
    assert not any(PASSWORD in worker.finish().log for worker in workers)
    assert shared_crawl.saved(site) == set(site.pages)


def test_a_worker_with_another_scope_is_refused_and_one_that_leaves_gives_its_work_back(shared_crawl, serve):
    site = serve(tree(400), delay=1)  # the first worker must still be there, however late the second starts
    first = shared_crawl.start(site)
    wait_until(site.asked)
    assert "MAX_DEPTH differs" in shared_crawl(site, MAX_DEPTH=1, status=2).log
    first.send_signal(signal.SIGINT)
    first.finish(130)
    site.delay = 0
    shared_crawl(site)
    assert sorted(site.asked()) == sorted(site.pages)


def test_one_database_holds_several_crawls(shared_crawl, serve, tmp_path):
    one, two, other_crawl = serve(tree(3)), serve(tree(5)), Crawler(tmp_path / "two", shared_crawl.database_url)
    for process in (shared_crawl.start(one), other_crawl.start(two)):
        process.finish()
    assert (len(shared_crawl.saved()), len(other_crawl.saved())) == (3, 5)
    assert "holds a crawl on PostgreSQL" in shared_crawl(one, DATABASE_URL=None, status=2).log


def test_an_unreachable_database_is_one_line_without_its_password(crawl, serve):
    site = serve({})
    log = crawl(site, DATABASE_URL=f"postgresql://ann:{PASSWORD}@127.0.0.1:{free_port()}/db", status=1).log
    assert log.count("\n") == 1
    assert "Cannot use the database" in log
    assert PASSWORD not in log
    assert not site.hits
    assert not crawl.folder.exists()


def test_shared_limits_bound_the_whole_crawl(shared_crawl, serve):
    site, limits = serve(tree(400), delay=0.1), {"SHARED_LIMITS": True, "MAX_PAGES": 70}
    for worker in [shared_crawl.start(site, **limits) for _ in range(3)]:
        assert "Stopped at MAX_PAGES" in worker.finish().log
    assert len(shared_crawl.saved()) == len(site.asked()) == 70


@pytest.mark.parametrize(("name", "limit", "higher"), [("MAX_PAGES", 5, 8), ("MAX_BYTES", 900, 1800)])
def test_a_shared_limit_holds_until_it_is_raised(crawl, serve, name, limit, higher):
    site = serve(tree(100))
    crawl(site, SHARED_LIMITS=True, **{name: limit})
    first = len(site.asked())
    assert "raise it to go on" in crawl(site, SHARED_LIMITS=True, **{name: limit}).log
    assert len(site.asked()) == first
    crawl(site, SHARED_LIMITS=True, **{name: higher})
    assert first < len(site.asked()) < 3 * first


def test_a_worker_that_joins_late_has_no_time_of_its_own(shared_crawl, serve):
    site, limits = serve(tree(400), delay=0.2), {"SHARED_LIMITS": True, "MAX_TIME": 1}
    shared_crawl(site, **limits)
    asked = len(site.asked())
    assert "Stopped at MAX_TIME" in shared_crawl(site, **limits).log
    assert len(site.asked()) == asked
