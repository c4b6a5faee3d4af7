"""`sitecrawl URL`, and the commands that follow it, with no manual at hand."""

import sys

import pytest

from crawler_project.commands.short_form import as_crawl, names_a_command
from crawler_project.errors import BadSetting
from tests.support.crawler import Process
from tests.support.server import page
from tests.support.system import words_of


@pytest.fixture
def sitecrawl(crawl):
    def run(*words, status=0):
        line = [sys.executable, "-m", "crawler_project", *words]
        return Process(line, cwd=crawl.work, env=crawl.environment).finish(status)

    return run


def test_from_nothing_to_the_links_to_mend(sitecrawl, crawl, serve):
    site, other = serve({"/": page("/lost", title="Kettles")}), serve({"/": "other"}, "127.0.0.2")
    folder, log = f"127.0.0.1@{site.port}", sitecrawl(site.url(), "--check-links").log
    suggested = words_of(log.partition("Next:")[2].splitlines()[0])
    assert suggested == ["sitecrawl", "report", "--dir", folder]
    assert "holds a crawl" not in log
    assert f"404  {site.url('/lost')}  on /" in sitecrawl("report", "--quick").out
    (crawl.work / "second").mkdir()
    (crawl.work / "second/crawl.db").touch()
    assert f"--dir {folder}, --dir second\n" in sitecrawl("why", "/", status=2).log
    assert "Kettles" in sitecrawl("search", "kettle", "--dir", folder).out
    assert f"holds a crawl of {site.url()}" in sitecrawl("--dir", folder, other.url()).log


def test_the_help_fits_a_screen(sitecrawl):
    lines = sitecrawl("--help").out.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    assert lines[0].startswith("Usage: sitecrawl URL")


def test_options_become_settings():
    words, folder = as_crawl(["a.test/docs/", "--depth", "2", "b.test", "--render", "--documents", "-O", "x.csv"])
    assert folder == "a.test"
    assert (words == [
        "crawl", "site", "--set=SEEDS=https://a.test/docs/ https://b.test/", "--set=MAX_DEPTH=2", "--set=RENDER=auto",
        "--set=ACCEPT_TYPE=default,documents", "-O=x.csv",
    ])  # fmt: skip
    assert names_a_command(["--nolog", "report"])
    assert not names_a_command(["--dir", "report", "a.test"])


@pytest.mark.parametrize("words", [["--depth", "2"], ["a.test", "--dept", "2"], ["ftp://a.test/"], ["a.test", "--dir"]])
def test_a_slip_gets_one_line(words):
    with pytest.raises(BadSetting, match=r"^[^\n]+$"):
        as_crawl(words)
