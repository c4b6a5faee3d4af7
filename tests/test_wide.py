"""Many hosts, of which some hang."""

import resource
import threading

from tests.support.crawler import wait_until
from tests.support.server import page, tree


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


def test_idle_connections_stay_within_the_limit_on_open_files(crawl, serve):
    sites = [serve({"/": "a page"}) for _ in range(150)]
    seeds = [site.url() for site in sites]
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))}
    crawl.start(" ".join(seeds), popen=limit, CONCURRENT_REQUESTS=8, SITEMAPS=False, RETRY_TIMES=0).finish()
    assert crawl.saved() == set(seeds)
