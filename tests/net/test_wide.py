"""Many hosts, of which some hang."""

import threading

from scrapy import Request
from scrapy.utils.project import get_project_settings

from crawler_project.config.load import load_options
from crawler_project.crawling.requests import unrecorded_task
from crawler_project.net.hosts import Hosts
from tests.support.crawler import wait_until
from tests.support.server import page, tree
from tests.support.system import limited, not_on_windows


def test_hosts_that_hang_give_up_their_places(crawl, serve):
    over = threading.Event()

    def hang(hit):
        over.wait(90)
        return "late"

    at_once = [serve({"*": hang}) for _ in range(5)]
    later = [serve({"/": page("/a", "/b"), "/a": hang, "/b": hang}) for _ in range(3)]
    healthy = serve(tree(12), "127.0.0.2")
    seeds = " ".join(site.url() for site in [*at_once, *later, healthy])
    process = crawl.start(seeds, CONCURRENT_REQUESTS=4, CONCURRENT_REQUESTS_PER_DOMAIN=2, DOWNLOAD_TIMEOUT=80)
    wait_until(lambda: len(healthy.asked()) == 12 and all(len(site.asked()) == 3 for site in later))
    over.set()
    process.finish()  # with status 0, so nothing had to time out first
    assert len(crawl.saved()) >= 5 + 9 + 12


def test_a_slow_host_never_has_more_than_the_limit_of_the_whole_crawl(crawl, serve):
    site = serve(
        {"/": page("/a", "/b", "/c"), "*": lambda hit: threading.Event().wait(1.5 * (len(hit.path) < 3)) or ""}
    )
    crawl(site, CONCURRENT_REQUESTS=2)
    assert site.peak == 2


@not_on_windows("sockets do not count as open files")
def test_idle_connections_stay_within_the_limit_on_open_files(crawl, serve):
    sites = [serve({"/": "a page"}) for _ in range(150)]
    seeds = [site.url() for site in sites]
    limit = limited("RLIMIT_NOFILE", 128)
    crawl.start(" ".join(seeds), popen=limit, CONCURRENT_REQUESTS=8, SITEMAPS=False, RETRY_TIMES=0).finish()
    assert crawl.saved() == set(seeds)


def test_a_hosts_first_tasks_go_ahead_of_those_of_a_host_that_is_known():
    settings = {"seeds": "a.test", "download_delay": 0, "robotstxt_obey": False, "concurrent_requests_per_domain": 99}
    hosts = Hosts(load_options(get_project_settings(), settings), settle=print, wake=print)

    def add_and_take(name, count):
        hosts.add(name, [unrecorded_task(Request(f"http://{name}/{n}")) for n in range(20)])
        return [hosts.take()[1].name for _ in range(count)]

    add_and_take("known.test", 5)
    assert add_and_take("new.test", 6) == [*["new.test"] * 4, "known.test", "new.test"]


def test_the_wait_for_a_host_counts_from_when_it_fell_silent(crawl, serve):
    over = threading.Event()
    site = serve({"/": page("/a"), "/a": lambda hit: site.pages.update(silent) or over.wait(90) or ""})
    silent = {"/robots.txt": lambda hit: over.wait(90) or ""}
    # The first probe ends at 16 s. Counted from the time-out, the wait would leave room for a second.
    result = crawl(site, DOWNLOAD_TIMEOUT=8, OUTAGE_WAIT=15, RETRY_TIMES=0, SITEMAPS=False, status=None)
    over.set()
    assert "Gave up" in result.log
    assert [hit.path for hit in site.hits].count("/robots.txt") == 2
