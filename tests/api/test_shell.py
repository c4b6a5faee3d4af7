"""`scrapy shell`, as a place to try selectors and rules."""

import ast
import subprocess
import sys

from tests.support.server import Reply, page, text

# Too short for its encoding to be guessed, so only the header tells.
NEWS = Reply(
    page("a.html", "/out", "no/b", extra="<h1 data-x>镕</h1><img src=/i.png>").encode("gbk"),
    "text/html; charset=gb2312",
)
ALL = "select('[^data-]::text'), response.css('h1::text').get(), extract(), [tuple(link[:3]) for link in links()]"


def expected(site):
    links = [("/i.png", "asset", "follow"), ("/d/a.html", "page", "follow"), ("/out", "page", "scope")]
    links.append(("/d/no/b", "page", "excluded-pattern"))
    return ["镕"], "镕", {"heading": ["镕"]}, [(site.url(path), kind, verdict) for path, kind, verdict in links]


def test_a_url_needs_no_seeds_and_nothing_is_written(crawl, serve):
    site = serve({"/d/": NEWS})
    config = crawl.work / "site.toml"
    config.write_text(
        'EXCLUDE_PATTERNS = "no/"\nLOG_FILE = "log"\n[EXTRACT]\nheading = "h1::text"\n[FEEDS."a.csv"]\nformat = "csv"'
    )
    result = crawl.command("shell", site.url("/d/"), "-c", ALL, CONFIG=config)
    assert ast.literal_eval(result.out) == expected(site)
    assert result.log == ""
    assert list(crawl.work.iterdir()) == [config]


def test_a_saved_file_is_read_with_its_url_header_and_rules(any_crawl, serve):
    site = serve({"/d/": NEWS})
    any_crawl(site.url("/d/"), EXCLUDE_PATTERNS="no/")
    path = any_crawl.rows(site)["/d/"].path
    before = {file: file.stat().st_mtime_ns for file in any_crawl.folder.rglob("*")}
    result = any_crawl.command("shell", f"out/{path}", "-c", ALL, EXTRACT={"heading": "h1::text"})
    assert ast.literal_eval(result.out) == expected(site)
    assert {file: file.stat().st_mtime_ns for file in any_crawl.folder.rglob("*")} == before
    site.stop()
    result = any_crawl.command("shell", "/d/", "--dir", "out", "-c", ALL, EXTRACT={"heading": "h1::text"}, WARC=True)
    assert ast.literal_eval(result.out) == expected(site)
    assert "WARC has no effect on `shell`" in result.log


def test_the_banner_lists_the_helpers_and_fetch_ignores_the_scope(crawl, serve):
    site = serve({"/d/": NEWS})
    (crawl.work / "page").write_text("<html><h1>local</h1><a href=b.html>b</a>")
    line = [sys.executable, "-m", "scrapy", "shell", "page", "-s", f"SEEDS={site.url('/other/')}"]
    typed = f"select('h1::text')\nlinks()\nfetch('{site.url('/d/')}')\nselect('h1::text')\n"
    environment = crawl.environment | {"SCRAPY_PYTHON_SHELL": "python"}
    done = subprocess.run(
        line, input=typed, cwd=crawl.work, env=environment, capture_output=True, encoding="utf-8", timeout=60
    )
    assert all(usage in done.stderr for usage in ("select(selector)", "extract()", "links()"))
    assert "['local']" in done.stdout
    assert "/b.html" in done.stdout
    assert "['镕']" in done.stdout


def test_robots_txt_has_its_say(crawl, serve):
    site = serve({"/": page("/secret"), "/robots.txt": text("User-agent: *\nDisallow: /secret")})
    result = crawl.command("shell", site.url(), "-c", "links()[0].verdict, fetch(links()[0].url)")
    assert result.out == "('robots', None)\n"
    assert "robots.txt" in result.log
    assert site.asked() == ["/"]


def test_a_failure_is_one_line(crawl, serve):
    site = serve({"/": "home"})
    assert crawl.command("shell", site.url(), "-c", "select('a[')", status=1).log.count("\n") == 1
    assert "neither a file nor a URL" in crawl.command("shell", "./missing.html", status=2).log
    site.stop()
    assert crawl.command("shell", site.url(), "-c", "1", RETRY_TIMES=0, status=1).log.count("\n") == 1
