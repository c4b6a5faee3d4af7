"""STORAGE_URL, against a real S3 server. Every `place` is a machine: it shares no folder with another."""

import os
import random
import shutil
from hashlib import sha256
from threading import Event

import pytest
from warcio.archiveiterator import ArchiveIterator

import crawler_project
from crawler_project.errors import CrawlError
from crawler_project.store.s3 import bucket
from tests.support.browser import need_chromium
from tests.support.crawler import SHORT_LEASE, TIMEOUT, Crawler, wait_until
from tests.support.needs import need
from tests.support.postgres import free_port
from tests.support.s3 import BUCKET, KEY, S3, SECRET, find_weed
from tests.support.server import Reply, image, page, tree
from tests.support.serving import Served

pytestmark = pytest.mark.command


@pytest.fixture(scope="module")
def s3():
    # Only conda-forge has it, so a machine without micromamba skips even in CI.
    if not find_weed() and not shutil.which("micromamba"):
        pytest.skip("SeaweedFS is not installed")
    need(find_weed(), "SeaweedFS")
    server = S3()
    yield server
    server.remove()


@pytest.fixture
def url(s3):
    return s3.new_url()


class Place(Crawler):
    def __init__(self, work, database_url, storage_url, s3):
        super().__init__(work, database_url)
        self.storage_url = storage_url
        kept = {name: value for name, value in self.environment.items() if not name.startswith("AWS_")}
        self.environment = kept | s3.environment | {"XDG_CACHE_HOME": str(work / "cache")}

    def start_command(self, *arguments, **settings):
        return super().start_command(*arguments, **{"OUTPUT_DIR": None, "STORAGE_URL": self.storage_url} | settings)

    def written(self):
        return [path for path in self.work.rglob("*") if path.is_file()]


@pytest.fixture
def place(tmp_path, postgres, s3, url):
    places = []

    def new():
        places.append(Place(tmp_path / f"place{len(places)}", postgres.url, url, s3))
        return places[-1]

    yield new
    for each in places:
        each.close()


@pytest.fixture
def opened(tmp_path, postgres, s3, url, monkeypatch):
    """Opens the crawl in this process."""
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in (s3.environment | {"XDG_CACHE_HOME": str(tmp_path / "cache")}).items():
        monkeypatch.setenv(name, value)
    return lambda: crawler_project.open_crawl(database_url=postgres.url, storage_url=url)


def digest(body):
    return sha256(body.encode() if isinstance(body, str) else body).hexdigest()


def tagged(html):
    return Reply(html, headers={"ETag": f'"{digest(html)}"'})


def responses_in(path):
    with path.open("rb") as file:
        records = (r for r in ArchiveIterator(file) if r.rec_type == "response" and not r.rec_headers["Sitecrawl-Note"])
        return {record.content_stream().read() for record in records}


def test_workers_with_no_common_folder_survive_a_kill_and_a_restart_of_the_store(place, serve, s3, url):
    site = serve(tree(400), delay=1)  # so that the first cannot finish before the second has joined
    one, two, third = place(), place(), place()
    doomed = one.start(site, waits=SHORT_LEASE)
    wait_until(site.asked)
    survivor = two.start(site)
    wait_until(lambda: "Joining" in survivor.log)
    site.delay = 0.1
    wait_until(lambda: len(site.hits) > 150)
    doomed.kill()
    s3.stop()
    wait_until(lambda: "Lost the store" in survivor.log)
    site.delay = 0
    s3.start()
    log = survivor.finish().log
    assert "400 pages" in log
    assert f"Files: {url}" in log
    assert len(site.asked()) < 500
    assert s3.keys(url, "bodies") == set(map(digest, site.pages.values()))
    third.command("export", "warc", "site.warc.gz")
    assert responses_in(third.work / "site.warc.gz") == {html.encode() for html in site.pages.values()}
    assert not [path for path in one.written() + two.written() if b"<title>" in path.read_bytes()]
    assert KEY not in log
    assert SECRET not in log


def test_a_worker_that_gives_up_waiting_has_lost_nothing(place, serve, s3, url):
    site, here = serve(tree(60), delay=0.1), place()
    worker = here.start(site, OUTAGE_WAIT=1, WARC=True, waits=SHORT_LEASE)
    wait_until(lambda: len(site.hits) > 20)
    s3.stop()
    try:
        assert "does not answer. Once that is mended, the same command resumes" in worker.finish(1).log
    finally:
        s3.start()
        s3.wait()
    site.delay = 0
    assert "60 pages" in place()(None).log
    assert s3.keys(url, "bodies") == set(map(digest, site.pages.values()))
    here.command("export", "warc", "site.warc.gz")
    assert responses_in(here.work / "site.warc.gz") >= {html.encode() for html in site.pages.values()}


def test_every_reader_needs_only_the_two_urls(place, serve, url, opened):
    tea = page("/", title="乌龙茶", extra="<p>Oolong is steeped for three minutes.</p><img src=/cup.png>")
    site, reader = serve({"/": page("/茶", "/lost", title="Home"), "/茶": tea, "/cup.png": image()}), place()
    place()(site, WARC=True, RECORDS={"fields": {"name": "title::text"}})
    assert "乌龙茶" in reader.command("search", "oolong").out
    assert "three minutes" in reader.command("ask", "how long is oolong steeped").out
    assert f"{url}/bodies/{digest(tea)[:2]}/{digest(tea)}" in reader.command("why", site.url("/茶")).out
    assert "乌龙茶" in reader.command("shell", site.url("/茶"), "-c", "select('title::text')").out
    served = Served(reader)
    with opened() as crawl:
        found = crawl.get(site.url("/茶"))
        assert found.body == found.path.read_bytes() == tea.encode()
        assert "three minutes" in found.text
        assert "Oolong" in served.get(f"/saved/{found._record.id}").text
        assert [row["name"] for row in crawl.records()] == ["Home", "乌龙茶"]  # the recipe came from the bucket
        assert crawl.report()["bytes"] > len(tea)
        for form in ("mirror", "markdown", "llms", "jsonl", "chunks", "sitemap", "warc", "wacz"):
            assert crawl.export(form, reader.work / form).count
    assert image().data in [path.read_bytes() for path in (reader.work / "mirror").rglob("*.png")]
    with (reader.work / "warc").open("rb") as file:
        assert sum(record.rec_type == "request" for record in ArchiveIterator(file)) == len(site.hits)
    assert not any(secret.encode() in path.read_bytes() for path in reader.written() for secret in (KEY, SECRET))


def test_a_refresh_elsewhere_gets_304s_keeps_versions_and_mends_objects(place, serve, s3, url, opened):
    large = random.Random(1).randbytes(12_000_000)
    same, damaged = page(title="twin"), page(title="damaged")
    pages = {"/": page("/a", "/twin1", "/twin2", "/damaged", "/large.bin"), "/a": "<p>first</p>"}
    pages = {
        path: tagged(html) for path, html in (pages | {"/twin1": same, "/twin2": same, "/damaged": damaged}).items()
    }
    site = serve(pages | {"/large.bin": Reply(large, "application/octet-stream", headers={"ETag": '"1"'})})
    place()(site, ACCEPT_TYPE="*/*", KEEP_VERSIONS=1)
    assert s3.keys(url, "bodies") == {digest(reply.data) for reply in site.pages.values()}

    s3.client(url).put(f"bodies/{digest(damaged)[:2]}/{digest(damaged)}", b"other bytes")
    site.pages["/a"], site.pages["/twin1"], here = tagged("<p>second</p>"), tagged("<p>alone</p>"), place()
    here(None)
    statuses = {path: [hit.status for hit in site.hits_on(path)][1:] for path in ("/", "/large.bin", "/damaged")}
    assert statuses == {"/": [304], "/large.bin": [304], "/damaged": [304, 200]}
    assert {path.name for path in here.written()} <= {
"crawl.ending", "crawl.id", "crawl.settings", "crawl.storage", "search.texts"}  # fmt: skip
    assert "first" in here.command("diff").out
    with opened() as crawl:
        assert crawl.get(site.url("/damaged")).body == damaged.encode()
        with crawl.catalogue.open(crawl.catalogue.by_url(site.url("/large.bin"))) as file:
            assert file.read() == large

    site.pages["/a"], site.pages["/twin1"] = tagged("<p>third</p>"), tagged("<p>still alone</p>")
    here(None)
    kept = {digest(reply.data) for reply in site.pages.values()} | {digest("<p>second</p>"), digest("<p>alone</p>")}
    assert s3.keys(url, "bodies") == kept


def test_prune_keeps_shared_bodies_and_keeps_clear_of_a_running_crawl(place, serve, s3, url, opened, monkeypatch):
    monkeypatch.setattr(bucket, "_LISTED_AT_ONCE", 2)
    shown = "<img src=/kept.png><img src=/twin.png><img src=/old.png>"
    site, here = serve({"/": shown, "/kept.png": image(), "/twin.png": image(), "/old.png": image("old")}), place()
    here(site)
    asked, answer = Event(), Event()
    site.pages["/"] = lambda hit: asked.set() or (answer.wait(TIMEOUT) and "<img src=/kept.png>")
    worker = here.start(site)
    wait_until(asked.is_set)
    before = s3.keys(url, "bodies")
    with opened() as crawl:
        with pytest.raises(CrawlError, match=f"A crawl is running in {url}"):
            crawl.prune(versions=0)
        assert s3.keys(url, "bodies") == before
        answer.set()
        worker.finish()
        s3.client(url).put(f"bodies/{digest('left')[:2]}/{digest('left')}", b"left")  # as by a killed worker
        expected = (2, 1, 0, len(shown) + len(image("old").data) + len("left"), 0)
        assert crawl.prune(versions=0, dry_run=True) == expected == crawl.prune(versions=0)
    assert s3.keys(url, "bodies") == {digest("<img src=/kept.png>"), digest(image().data)}


@pytest.mark.browser
def test_doms_and_screenshots_are_objects(place, serve, s3, url, opened):
    site = serve({"/": "<body><script>document.write('drawn ' + 'late')</script>"})
    place()(site, SCREENSHOTS=True, RENDER_BROWSER=need_chromium())
    with opened() as crawl:
        home = crawl.get(site.url())
        assert home.text == "drawn late"
        assert crawl.catalogue.body(crawl.catalogue.screenshots(home._record)[0]).startswith(b"\x89PNG")
    assert len(s3.keys(url, "bodies")) == 3


@pytest.mark.parametrize(
    ("environment", "settings", "status", "said"),
    [
        ({"AWS_ACCESS_KEY_ID": f"{KEY}2"}, {}, 2, "does not know AWS_ACCESS_KEY_ID"),
        ({"AWS_SECRET_ACCESS_KEY": f"{SECRET}2"}, {}, 2, "AWS_SECRET_ACCESS_KEY is wrong"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, {}, 2, "set the environment variables"),
        ({"AWS_ENDPOINT_URL": f"http://{KEY}:{SECRET}@127.0.0.1:1"}, {}, 2, "with no keys in it"),
        ({"AWS_ENDPOINT_URL": "http://127.0.0.1:{port}"}, {}, 1, "does not answer"),
        ({"AWS_REGION": "us-east-1\r"}, {}, 2, "AWS_REGION: it has a character"),
        ({"AWS_CA_BUNDLE": "absent.pem"}, {}, 2, "AWS_CA_BUNDLE: cannot read it"),
        ({}, {"STORAGE_URL": "s3://absent/news"}, 2, "no such bucket"),
        ({}, {"STORAGE_URL": f"s3://{KEY}:{SECRET}@{BUCKET}/news"}, 2, "expected s3://BUCKET/PREFIX"),
        ({}, {"DATABASE_URL": None}, 2, "needs DATABASE_URL"),
    ],
)
def test_a_mistake_is_one_line_before_any_request(place, serve, environment, settings, status, said):
    site, here = serve({}), place()
    # If the check for keys should ever fail, the client must still stay on this machine.
    here.environment["AWS_METADATA_ENDPOINT"] = site.url("")
    here.environment |= {name: value.format(port=free_port()) for name, value in environment.items()}
    log = here(site, status=status, **settings).log
    assert log.count("\n") == 1
    assert said in log
    assert KEY not in log
    assert SECRET not in log
    assert not site.hits
    assert not here.written()


def test_an_audit_keeps_its_crawl_in_the_bucket(place, serve, s3, url):
    site = serve({"/": page("/lost")})
    assert "/lost" in place().command("audit", site.url(), status=4).out
    assert s3.keys(url, "bodies") == {digest(site.pages["/"])}


def test_two_crawls_never_mix(place, serve, s3, url):
    site, here = serve(tree(2)), place()
    assert f"{url} holds no crawl" in here.command("report", status=1).log
    here(site, OUTPUT_DIR="cached")
    assert "holds another crawl" in here(site, OUTPUT_DIR="cached", STORAGE_URL=s3.new_url(), status=2).log
    assert "so this must name it" in here(site, OUTPUT_DIR="cached", STORAGE_URL=None, status=2).log
    other_database = here.database_url.removesuffix("postgres") + "template1"
    assert "does not hold the crawl" in here(site, DATABASE_URL=other_database, status=2).log
