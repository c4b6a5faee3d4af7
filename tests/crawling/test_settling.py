"""A stop between any two steps of the work leaves all that the next run needs."""

import shutil
import signal
import threading
from itertools import count

import pytest

from crawler_project import open_crawl
from crawler_project.store.answers import ResponseCache
from crawler_project.store.body import Body
from crawler_project.store.folder_bodies import FolderBodies
from tests.support.crawler import wait_until
from tests.support.server import Reply, page, text
from tests.support.system import KILLED_STATUS

KILLER = """
import os
from crawler_project.store.folder_bodies import FolderBodies
from crawler_project.store.frontier.worker import Frontier

class Killer:
    '''Dies before or after the nth step that touches a saved file, or commits an outcome.'''

    @classmethod
    def from_crawler(cls, crawler):
        left = [crawler.settings.getint("STEPS")]

        def step():
            left[0] -= 1
            if not left[0]:
                os.kill(os.getpid(), 9)

        def watch(owner, name, counts=lambda *arguments: True):
            real = getattr(owner, name)

            def watched(self, *arguments):
                if not counts(*arguments):
                    return real(self, *arguments)
                step()
                result = real(self, *arguments)
                step()
                return result

            setattr(owner, name, watched)

        watch(FolderBodies, "_place")
        watch(FolderBodies, "remove")
        watch(Frontier, "_apply", lambda batch: any(outcome.task.url.endswith("/a") for outcome in batch.outcomes))
        return cls()
"""


@pytest.mark.parametrize("later", [Reply(status=404), Reply("newest")], ids=["gone", "changed again"])
def test_a_kill_at_any_step_of_replacing_a_file_loses_no_copy(crawl, serve, later):
    (crawl.work / "killer.py").write_text(KILLER)
    site, settings = serve({"/": page("/a"), "/a": "old"}), {"SITEMAPS": False, "KEEP_VERSIONS": 0}
    crawl(site, **settings)
    shutil.copytree(crawl.folder, crawl.work / "first")
    kept = set()
    for steps in count(1):
        shutil.rmtree(crawl.folder)
        shutil.copytree(crawl.work / "first", crawl.folder)
        site.pages["/a"] = "newer"
        if not (status := crawl(site, EXTENSIONS={"killer.Killer": 0}, STEPS=steps, status=None, **settings).status):
            break
        assert status == KILLED_STATUS
        with open_crawl(crawl.folder) as opened:
            assert opened.get(site.url("/a")).body in (b"old", b"newer")
        site.pages["/a"] = later
        crawl(site, **settings)
        with open_crawl(crawl.folder) as opened:
            assert opened.get(site.url("/a")).body == crawl.body(site, "/a")
        kept.add(crawl.body(site, "/a"))
    assert steps > 7
    assert (b"newest" if later.status == 200 else b"old") in kept


def test_an_import_map_still_holds_after_a_stop(any_crawl, serve):
    stopped = threading.Event()
    site = serve({
        "/": """<script type=importmap>{"imports": {"lib/": "/vendor/"}}</script>"""
        "<script type=module src=main.js></script>",
        "/main.js": lambda hit: (stopped.wait(60), text('import "lib/x.js"', "text/javascript"))[1],
        "/vendor/x.js": text("1", "text/javascript"),
    })  # fmt: skip
    process = any_crawl.start(site)
    wait_until(lambda: site.hits_on("/main.js"))
    process.send_signal(signal.SIGINT)
    process.finish(130)
    stopped.set()
    any_crawl(site)
    assert "/vendor/x.js" in any_crawl.saved(site)


def test_a_query_that_breeds_gets_no_new_budget_from_a_stop(crawl, serve):
    site = serve({"*": lambda hit: page(hit.path + "a", hit.path + "b", title=hit.path)})
    settings = {"MAX_QUERY_REPEATS": 20, "FOLLOW_VIEWS": True, "SITEMAPS": False}
    assert any("Finished" in crawl(site.url("/s?x=1"), MAX_PAGES=30, **settings).log for _ in range(4))
    assert len(site.asked()) == 2**6 - 1 + 20


def test_a_later_answer_takes_the_place_of_an_earlier(tmp_path):
    answers = ResponseCache(FolderBodies(tmp_path))
    for body in (b"first", b"second"):
        answers.put("https://a.test/", 200, [], Body.of(body), "files/a", None)
    assert answers.get("https://a.test/").body == b"second"
