"""WARC=True, and the archives that are made of its records."""

import gzip
import hashlib
import json
import zipfile

from warcio.archiveiterator import ArchiveIterator

from crawler_project.store import warc_files
from crawler_project.store.folder_bodies import FolderBodies
from tests.support.crawler import wait_until
from tests.support.server import Reply, page, redirect, tree

SECRET = "hunter2-xyz"
CHUNKED = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n"
CHUNKS = b"3\r\n<p>\r\n2\r\nhi\r\n0\r\n\r\n"
HOME = gzip.compress(page("/old", "/dead", "/chunked", "/tagged?utm_source=x").encode(), mtime=0)
PAGES = {
    "/": Reply(HOME, headers={"Content-Encoding": "gzip", "Set-Cookie": f"id={SECRET}"}),
    "/old": redirect("/", 301), "/tagged": Reply("tagged", headers={"ETag": '"1"'}),
    "/chunked": Reply(send=lambda handler: handler.wfile.write(CHUNKED + CHUNKS)),
}  # fmt: skip


def records(*paths):
    """The type, URL, status and payload as sent of each; their digests are checked on the way."""
    found = []
    for path in paths:
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                status = record.http_headers.get_statuscode() if record.http_headers else None
                found.append((record.rec_type, record.rec_headers["WARC-Target-URI"], status, record.raw_stream.read()))
    return found


def test_exchanges_are_recorded_as_they_were_and_a_refresh_gives_revisits(any_crawl, serve):
    site, crawl = serve(PAGES), any_crawl
    (crawl.work / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t{SECRET}\n")
    settings = {
        "WARC": True,
        "COOKIES_FILE": "cookies.txt",
        "HTTPAUTH_USER": "ann",
        "HTTPAUTH_PASS": "x",
        "DEFAULT_REQUEST_HEADERS": {"X-Key": SECRET},
    }
    crawl(site)
    site.forget()
    crawl(site, **settings)
    (first,) = crawl.folder.glob("warc/*")
    answers = {url.removeprefix(site.url("")): rest for kind, url, *rest in records(first) if kind == "response"}
    assert answers == {
        "/": ["200", HOME], "/old": ["301", b""], "/dead": ["404", b"not found"], "/chunked": ["200", CHUNKS],
        "/tagged": ["200", b"tagged"], "/tagged?utm_source=x": ["307", b""], "/robots.txt": ["404", b"not found"],
        "/sitemap.xml": ["404", b"not found"],
    }  # fmt: skip
    whole = gzip.decompress(first.read_bytes())
    assert whole.count(b"WARC-Type: request") == len(site.hits)
    assert SECRET.encode() not in whole
    assert b"Basic" not in whole

    crawl(site, **settings)
    (second,) = set(crawl.folder.glob("warc/*")) - {first}
    revisits = {url.removeprefix(site.url("")): status for kind, url, status, _ in records(second) if kind == "revisit"}
    assert revisits == {"/": "200", "/chunked": "200", "/tagged": None}
    assert [block.split()[2] for kind, _, _, block in records(second) if kind == "metadata"] == [b"304"]

    site.pages = PAGES | {"/tagged": "changed while nothing was recorded"}
    crawl(site, **settings | {"WARC": False})
    crawl.command("export", "warc", "all.warc")
    assert records(crawl.work / "all.warc")[1:] == [
        *records(first, second),
        ("response", site.url("/tagged"), "200", site.pages["/tagged"].encode()),
    ]


def test_a_wacz_indexes_its_records_and_lists_its_pages(crawl, serve):
    site = serve(PAGES)
    crawl(site, WARC=True)
    for _ in range(2):
        crawl.command("export", "wacz", "site.wacz")
    with zipfile.ZipFile(crawl.work / "site.wacz") as package:
        files = {name: package.read(name) for name in package.namelist()}
    resources = json.loads(files["datapackage.json"])["resources"]
    assert [r["hash"] for r in resources] == [
        f"sha256:{hashlib.sha256(files[r['path']]).hexdigest()}" for r in resources
    ]
    lines = gzip.decompress(files["indexes/index.cdx.gz"]).decode().splitlines()
    assert lines == sorted(lines)
    assert len(lines) == 8
    assert lines[0].startswith(f"1,0,0,127:{site.port})/ ")
    for entry in (json.loads(line.split(" ", 2)[2]) for line in lines):
        record = files[f"archive/{entry['filename']}"][int(entry["offset"]) :][: int(entry["length"])]
        assert f"WARC-Target-URI: {entry['url']}\r\n".encode() in gzip.decompress(record)
    assert {json.loads(line)["url"] for line in files["pages/pages.jsonl"].splitlines()[1:]} == crawl.saved()


def test_after_a_kill_no_saved_url_lacks_its_record_and_a_torn_end_is_mended(crawl, serve):
    site = serve(tree(200), delay=0.02)
    process = crawl.start(site, WARC=True)
    wait_until(lambda: len(site.hits) > 100)
    process.kill()
    process.wait()
    (file,) = crawl.folder.glob("warc/*.gz")
    with file.open("ab") as torn:
        torn.write(gzip.compress(b"WARC/1.1\r\n" * 1000)[:30])
    crawl(site, WARC=True)
    assert gzip.decompress(file.read_bytes()).endswith(b"\r\n\r\n")
    assert len(list(crawl.folder.glob("warc/*"))) == 2
    assert crawl.saved() <= {url for kind, url, _, _ in records(*crawl.folder.glob("warc/*")) if kind == "response"}


def test_files_rotate(tmp_path, monkeypatch):
    monkeypatch.setattr(warc_files, "ROTATION", 1000)
    files = warc_files.WarcFiles(tmp_path, FolderBodies(tmp_path), {})
    names = {files.append([warc_files.info_record("x", {})]) for _ in range(10)}
    files.close()
    paths = list(tmp_path.glob("warc/*"))
    assert len(records(*paths)) == 10 + len(names) > 12
    assert all(path.stat().st_size <= 1000 for path in paths)
