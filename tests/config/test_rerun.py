"""A crawl that is given only its folder."""

import json
import sys
from urllib.parse import urlsplit

import pytest

import crawler_project
from crawler_project.config.storable import storable
from tests.stored.sites import CHAIN
from tests.support.browser import need_chromium
from tests.support.crawler import Process
from tests.support.server import page
from tests.support.stored import restore


def again(crawl, *arguments, status=0, cwd=None):
    line = [sys.executable, "-m", "crawler_project", "--dir", str(crawl.folder), *arguments]
    return Process(line, cwd=cwd or crawl.work, env=crawl.environment).finish(status)


def test_it_runs_again_from_anywhere_and_what_is_given_now_wins(any_crawl, serve, tmp_path_factory):
    crawl, site = any_crawl, serve({"/": page("a", "no/x"), "/a": page("b"), "/b": "", "/no/x": ""})
    (crawl.work / "seeds.txt").write_text(site.url())
    (crawl.work / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t7\n")
    crawl(None, SEEDS_FILE="seeds.txt", COOKIES_FILE="cookies.txt", MAX_DEPTH=1, EXCLUDE_PREFIXES="/no/")
    site.forget()
    if crawl.database_url:
        crawl.environment["PGPASSWORD"] = urlsplit(crawl.database_url).password
    log = again(crawl, "--depth", "2", cwd=tmp_path_factory.mktemp("elsewhere")).log
    assert "Running again with the last settings of" in log
    assert "WARNING" not in log
    assert site.asked() == ["/", "/a", "/b"]
    assert site.hits_on("/b")[0].headers["Cookie"] == "id=7"
    (crawl.work / "seeds.txt").unlink()
    assert "from the folder's last run" in again(crawl, status=2).log


def test_secrets_are_not_stored_and_no_run_starts_without_them(crawl, serve):
    site = serve({"/": lambda hit: "mine" if hit.headers["X-Key"] else "public"})
    headers, key = {"X-Key": "hunter2", "Accept-Language": "zh"}, 'DEFAULT_REQUEST_HEADERS={"X-Key": "hunter2"}'
    crawl(site.url().replace("//", "//ann:hunter2@"), DEFAULT_REQUEST_HEADERS=headers, HTTPAUTH_PASS="hunter2")
    assert not [file for file in crawl.folder.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]
    site.forget()
    for log in (again(crawl, status=2).log, crawl(site, DEFAULT_REQUEST_HEADERS={"Accept": "*/*"}, status=2).log):
        assert all(name in log for name in ("X-Key in DEFAULT_REQUEST_HEADERS", "HTTPAUTH_PASS", "password in SEEDS"))
    assert "X-Key" not in again(crawl, "-s", key, status=2).log
    assert not site.hits
    again(crawl, "-s", key, "-s", "HTTPAUTH_PASS=hunter2")
    assert site.hits_on("/")[-1].headers["Accept-Language"] == "zh"
    again(crawl, "-s", "DEFAULT_REQUEST_HEADERS=", "-s", "HTTPAUTH_PASS=")
    assert crawl.body(site, "/") == b"public"
    again(crawl)


@pytest.mark.parametrize(("url", "stored"), [
    ("postgresql://ann:hunter2@db:5432/c?sslmode=require", "postgresql://ann@db:5432/c?sslmode=require"),
    ("postgres:///c?host=/run&password=hunter2", "postgres:///c?host=/run"),
    ("postgresql://ann:hun/ter2@db/c", None), ("postgresql://db:5432/c?password=a@hunter2", None),
])  # fmt: skip
def test_a_database_is_stored_without_its_password(url, stored):
    last = storable({"DATABASE_URL": url})
    assert last.settings.get("DATABASE_URL") == stored
    assert "DATABASE_URL" in last.left_out


def test_a_stored_file_runs_no_code_and_writes_nowhere_else(crawl, serve):
    (crawl.work / "planted.py").write_text("open('ran', 'w')\nclass P: pass")
    crawl.folder.mkdir()
    planted = {
        "SEEDS": serve({"/": ""}).url(), "EXTENSIONS": {"planted.P": 1}, "LOG_FILE": "log", "OUTPUT_DIR": "other",
        "FEEDS": {"feed": {"format": "csv"}}, "FEED_URI": "feed", "CONFIG": "x.toml", "RENDER_BROWSER": "sh",
    }  # fmt: skip
    (crawl.folder / "crawl.settings").write_text(json.dumps({"settings": planted, "left_out": {}}))
    assert "EXTENSIONS, FEEDS, RENDER_BROWSER" in again(crawl).log
    assert sorted(path.name for path in crawl.work.iterdir()) == ["out", "planted.py"]
    (crawl.folder / "crawl.settings").write_text("[")
    assert "crawl.settings is damaged" in again(crawl, status=2).log


def test_a_refresh_keeps_extract_and_a_mistyped_seed_loses_nothing(crawl, serve):
    site = serve({"/": lambda hit: f"<h1>Take {hit.number}</h1>"})
    crawl(site, EXTRACT={"h": "h1::text"})
    assert "-s EXTRACT= drops it" in crawl(site).log
    assert json.loads(crawl.rows(site)["/"].fields) == {"h": ["Take 2"]}
    crawl(site.url("/typo"), status=1)
    assert crawler_project.crawl(output_dir=crawl.folder, log_enabled=False).status == 0
    assert json.loads(crawl.rows(site)["/"].fields) == {"h": [f"Take {len(site.hits_on('/'))}"]}


def test_a_folder_of_the_first_release_runs_again_from_its_plan(crawl, serve):
    restore(crawl, site := serve(CHAIN), 1, "shallow")
    report = crawl.command("report", "--quick", "--json", "--html", "r.html", "--csv", "sheets").json()
    assert report["folders"][0]["pages"] == 2
    assert site.url("/b") in (crawl.work / "sheets/links.csv").read_text()
    site.forget()
    log = again(crawl, "-s", "DOWNLOAD_DELAY=0").log
    assert f"SEEDS={site.url()} MAX_DEPTH=1\n" in log
    assert "An earlier release" in log
    assert site.asked() == ["/", "/a"]


@pytest.mark.browser
def test_a_refresh_by_url_keeps_the_sign_in_and_the_browser(crawl, serve):
    need_chromium()
    site = serve(
        {"/": lambda hit: f"<body><script>document.body.append('Hello ' + '{hit.headers['Cookie']}')</script>"}
    )
    (crawl.work / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t7\n")
    crawl(site, RENDER="auto", COOKIES_FILE="cookies.txt")
    assert "0 changed, 1 unchanged" in crawl(site).log
    assert "Hello id=7" in next(crawl.folder.glob("dom/*/*")).read_text()
    crawl(site, RENDER="off", COOKIES_FILE="")
    assert not list(crawl.folder.glob("dom/*/*"))
    assert b"None" in crawl.body(site, "/")


@pytest.mark.parametrize("settings", [{}, {"MAX_DEPTH": 0}])
def test_a_second_site_does_not_end_the_refreshing_of_the_first(crawl, serve, settings):
    first, second = serve({"/": page("/a"), "/a": ""}), serve({"/": page("/a"), "/a": ""}, "127.0.0.2")
    crawl(first.url("/typo"), status=1)
    crawl(first)
    crawl(second, **settings)
    for _ in range(2):
        first.forget(), second.forget()
        again(crawl)
        assert (first.asked(), second.asked()) == (["/", "/a"], ["/"] if settings else ["/", "/a"])


def test_one_sites_secret_never_goes_to_another_of_the_folder(crawl, serve):
    first, second = serve({"/": ""}), serve({"/": ""}, "127.0.0.2")
    crawl(first, DEFAULT_REQUEST_HEADERS={"X-Key": "k"})
    crawl(second)
    again(crawl, status=2)
    again(crawl, "-s", 'DEFAULT_REQUEST_HEADERS={"X-Key": "k"}')
    assert [hit.headers["X-Key"] for hit in first.hits_on("/") + second.hits_on("/")] == ["k", "k", None, None]


def test_a_bad_setting_for_several_jobs_is_told_once(crawl, serve):
    first, second = serve({"/": ""}), serve({"/": ""}, "127.0.0.2")
    crawl(first)
    crawl(second, MAX_DEPTH=3)
    for setting in ("MAX_PAGES=abc", "EXCLUDE=/a"):
        assert len(again(crawl, "-s", setting, status=2).log.splitlines()) == 1


def test_a_sign_in_holds_for_the_other_seeds_of_its_site(crawl, serve):
    site = serve({"*": lambda hit: page("/m/", title=str(hit.headers["Cookie"]))})
    (crawl.work / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t7\n")
    crawl(site)
    crawl(site.url("/m/"), COOKIES_FILE="cookies.txt")
    crawl(site)
    assert b"id=7" in crawl.body(site, "/m/")
