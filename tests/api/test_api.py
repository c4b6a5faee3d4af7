"""The Python API."""

import asyncio
import gc
import logging
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import crawler_project
from crawler_project import open_crawl
from crawler_project.errors import CrawlError
from crawler_project.system.processes import most_files
from tests.support.crawler import ROOT, Process, wait_until
from tests.support.server import Reply, page, redirect, tree

PAGES = {
    "/": page("/旧", "/dead", title="Home", extra="<h1>Kettles</h1>"),
    "/旧": redirect("/%E8%8C%B6"),
    "/茶": Reply(
        "<title>茶</title><nav>Menu</nav><main><h1>绿茶</h1><p>Steep it.</main>".encode("gbk"), "text/html; charset=gbk"
    ),
}


def surroundings():
    handlers = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM), logging.root.handlers[:]
    return handlers, gc.isenabled(), gc.get_threshold(), most_files()


def test_it_crawls_again_and_again_from_anywhere_and_leaves_the_caller_alone(tmp_path, serve):
    site, before = serve(tree(7)), surroundings()

    def run(depth):
        return crawler_project.crawl(site.url(), output_dir=tmp_path, max_depth=depth, download_delay=0)

    async def under_a_loop():
        return run(1)

    with ThreadPoolExecutor() as threads:
        done = [run(0), asyncio.run(under_a_loop()), threads.submit(run, 2).result()]
    assert [(each.status, each.folder) for each in done] == [(0, tmp_path)] * 3
    assert [re.search(r"Saved: (\d)", each.summary)[1] for each in done] == ["1", "6", "7"]
    assert surroundings() == before


@pytest.mark.parametrize("settings", [{"max_depth": -1}, {"max_dept": 1}, {"extract": lambda: 1}])
def test_a_bad_setting_raises(tmp_path, settings):
    with pytest.raises(ValueError, match=f"^{next(iter(settings)).upper()}: "):
        crawler_project.crawl("http://127.0.0.1:1/", output_dir=tmp_path / "out", **settings)
    with pytest.raises(CrawlError, match="holds no crawl"):
        open_crawl(tmp_path / "out")


def test_a_crawl_is_read(any_crawl, serve, caplog):
    site = serve(PAGES)
    any_crawl(site)
    with open_crawl(any_crawl.folder, any_crawl.database_url) as opened:
        home, tea = opened.pages()
        assert (tea.title, tea.body, tea.css("h1::text").getall()) == ("茶", PAGES["/茶"].body, ["绿茶"])
        assert (tea.text.split(), tea.markdown) == (["绿茶", "Steep", "it."], "# 绿茶\n\nSteep it.")
        assert opened.get(site.url("/旧#top")).url == tea.url
        assert opened.get(site.url("/dead")) is None
        assert [(hit.url, hit.title) for hit in opened.search("kettle")] == [(home.url, "Home")]
        assert opened.report() == any_crawl.command("report", "--json").json()
        tea.path.write_bytes(bytes(len(tea.body)))
        assert [found.url for found in opened.pages()] == [home.url]
        assert "/茶 is missing or damaged" in caplog.text


def test_the_manuals_script_runs_once_with_no_main_guard(crawl, serve):
    site = serve({"/docs/": page(title="Start", extra="<h1>Install</h1>")})
    script = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1]
    (crawl.work / "script.py").write_text(script.replace("https://example.com", site.url("")))
    out = Process([sys.executable, "script.py"], cwd=crawl.work, env=crawl.environment).finish().out
    assert "['Install']" in out
    assert site.asked() == ["/docs/"]


def test_the_crawl_stops_when_its_caller_is_killed(crawl, serve):
    site = serve(tree(3000))
    code = f"import crawler_project; crawler_project.crawl('{site.url()}')"
    caller = Process([sys.executable, "-c", code], cwd=crawl.work, env=crawl.environment)
    wait_until(site.asked)
    caller.kill()
    wait_until(lambda: "Interrupted" in caller.log)
    assert caller.wait()
    assert len(site.asked()) < 3000
