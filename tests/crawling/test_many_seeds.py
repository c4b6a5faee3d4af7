"""A long list of seeds costs little more than a short one."""

import os
import sys

from crawler_project.web.scope import Prefix, Prefixes, Scope

COUNTER = """
from crawler_project.store.frontier.worker import Frontier

class Counter:
    def __init__(self):
        sync = Frontier.sync
        Frontier.sync = lambda *arguments: print("commit", flush=True) or sync(*arguments)
"""


def test_seeds_are_committed_in_batches(crawl, serve):
    site = serve({"*": "a page"})
    (crawl.work / "counter.py").write_text(COUNTER)
    (crawl.work / "seeds.txt").write_text("".join(site.url(f"/{n}/") + "\n" for n in range(6000)))
    crawl.environment["PYTHONPATH"] += f"{os.pathsep}{crawl.work}"
    result = crawl(None, SEEDS_FILE="seeds.txt", MAX_PAGES=5, EXTENSIONS={"counter.Counter": 0})
    assert 0 < result.out.count("commit") < 60
    assert len(crawl.saved()) == 5
    assert sum(row.depth == 0 for row in crawl.rows().values()) >= 6000


def lines_run(work):
    lines = []

    def trace(*event):
        lines.append(event[1])
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return len(lines)


def test_judging_a_url_takes_no_more_steps_with_more_seeds():
    def steps(count):
        scope = Scope([f"http://a.test/{n:05}/" for n in range(count)])
        assert f"http://a.test/{count - 1:05}/page" in scope
        assert "http://a.test/other/" not in scope
        return lines_run(lambda: "http://a.test/other/" in scope)

    assert steps(5000) == steps(5)


def test_a_prefix_that_was_added_twice_outlasts_one_removal():
    prefix = Prefix.of("https://a.test/docs/", exact=True)
    prefixes = Prefixes([prefix, prefix])
    prefixes.remove(prefix)
    assert prefixes.match("https://a.test/docs/x") == prefix
    assert not prefixes.match("http://a.test/docs/x")
    prefixes.remove(prefix)
    assert not prefixes.match("https://a.test/docs/x")
