"""Large downloads, and what they are."""

import gzip
import io
import random
import re
import time
import zipfile

import pytest

from crawler_project.web.headers import given_name
from tests.support.crawler import wait_until
from tests.support.server import Reply, page, text

FIRST, SECOND = (random.Random(seed).randbytes(6 << 20) for seed in (1, 2))
ARCHIVES = {"ACCEPT_TYPE": "default,archives"}
PDF = b"%PDF-1.4 " + b"x" * 3000


def sending(status, headers, body, length=None, then=lambda: None):
    def send(handler):
        fields = {
            "Content-Type": "application/zip",
            "Content-Length": length or len(body),
            "Connection": "close",
        } | headers
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        handler.wfile.write(f"HTTP/1.1 {status} X\r\n{head}\r\n".encode() + body)
        then()

    return Reply(status=status, send=send)


def cut_then(rest, later=FIRST, tag='"1"', **cut):
    """`rest` answers a request for a range, given its start."""

    def route(hit):
        if hit.number == 1:
            return sending(200, {"ETag": '"1"'}, FIRST[: 2 << 20], len(FIRST), **cut)
        asked = re.fullmatch(r"bytes=(\d+)-", hit.headers.get("Range", ""))
        return rest(int(asked[1])) if asked and rest else sending(200, {"ETag": tag}, later)

    return route


def ranged(start, body=FIRST, tag='"1"', claimed=None, most=None):
    headers = {
        "ETag": tag,
        "Content-Range": f"bytes {start if claimed is None else claimed}-{len(body) - 1}/{len(body)}",
    }
    return sending(206, headers, body[start : most and start + most], len(body) - start)


def test_a_cut_download_goes_on_and_is_never_spliced(crawl, serve):
    files = {
        "/goes-on": cut_then(ranged),
        "/cut-again-and-again": cut_then(lambda start: ranged(start, most=1_500_000)),
        "/ignores-the-range": cut_then(None),
        "/wrong-range": cut_then(lambda start: ranged(start + 1)),
        "/lies-of-its-range": cut_then(lambda start: ranged(0, claimed=start)),
        "/refuses": cut_then(lambda start: Reply(status=416)),
        "/changed": cut_then(None, SECOND, '"2"'),
        "/changed-and-ignores-if-range": cut_then(lambda start: ranged(start, SECOND, '"2"'), SECOND, '"2"'),
        "/changed-under-one-tag": cut_then(lambda start: ranged(start, SECOND), SECOND),
    }
    site = serve(files | {"/": page(*files)})
    crawl(site, RETRY_TIMES=0, WARC=True, **ARCHIVES)
    assert [path for path in files if crawl.body(site, path) != (SECOND if "changed" in path else FIRST)] == []
    assert [hit.status for hit in site.hits_on("/goes-on")] == [200, 206]
    assert not (crawl.folder / "tmp").exists()
    assert site.hits_on("/goes-on")[1].headers["If-Range"] == '"1"'
    assert gzip.decompress(next(crawl.folder.glob("warc/*.gz")).read_bytes()).count(FIRST) == 6


def test_a_killed_crawl_goes_on_with_its_download(any_crawl, serve):
    site = serve({"/": page("/big"), "/big": cut_then(ranged, then=lambda: time.sleep(60))})
    process = any_crawl.start(site, LOGSTATS_INTERVAL=0.1, **ARCHIVES)
    wait_until(lambda: "receiving 2.1 MB of 6.3 MB" in process.log)
    process.terminate() if any_crawl.database_url else process.kill()  # a killed worker's lease takes long to end
    process.wait()
    any_crawl(site, **ARCHIVES)
    assert any_crawl.body(site, "/big") == FIRST
    assert site.hits_on("/big")[-1].status == 206


def test_a_steady_download_outlasts_the_time_out_but_a_drip_and_an_endless_stream_do_not(crawl, serve):
    def paced(size, count, length):
        def send(handler):
            handler.wfile.write(
                b"HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\n%bConnection: close\r\n\r\n" % length
            )
            for _ in range(count):
                handler.wfile.write(bytes(size))
                time.sleep(0.05)

        return Reply(send=send)

    files = {
        "/steady": paced(1000, 100, b"Content-Length: 100000\r\n"),
        "/drip": paced(1, 2000, b"Content-Length: 2000\r\n"),
        "/endless": paced(150, 2000, b""),
    }  # fmt: skip
    site = serve(files | {"/": page(*files)})
    # With the default itself shortened, so that it does not count as set.
    (crawl.work / "shorter.py").write_text(
        "from crawler_project.settings import *\nDOWNLOAD_TIMEOUT = table.DEFAULTS['DOWNLOAD_TIMEOUT'] = 3"
    )
    crawl.environment["SCRAPY_SETTINGS_MODULE"] = "shorter"
    crawl(site, RETRY_TIMES=0, status=3, **ARCHIVES)
    assert crawl.reasons(site) == {"/drip": "timeout", "/endless": "timeout"}
    assert len(crawl.body(site, "/steady")) == 100_000


def workbook():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("[Content_Types].xml", FIRST[:5000])
        archive.writestr("xl/workbook.xml", "")
    return packed.getvalue()


def named(name, body=PDF):
    return text(body, "application/force-download", headers={"Content-Disposition": f"attachment; {name}"})


def test_documents_are_known_by_their_bytes_or_names_and_mirrored_under_their_own(crawl, serve):
    tarball = gzip.compress(b"ustar" * 1000)
    files = {
        "/get.php?id=1": named('filename="报告.pdf"'.encode("gbk").decode("latin-1")),
        "/get.php?id=2": named("filename*=UTF-8''%E6%8A%A5%E5%91%8A.pdf"),
        "/get.php?id=3": named('filename="../../run.exe"'),
        "/get.php?id=4": named("filename=prices.csv", b"a,b"),
        "/get.php?id=5": text(workbook(), "application/octet-stream"),
        "/view": Reply(PDF), "/a.tar.gz": text(tarball, "application/x-tar", headers={"Content-Encoding": "gzip"}),
        "/b.tar.gz": text(gzip.compress(tarball), "application/gzip", headers={"Content-Encoding": "gzip"}),
    }  # fmt: skip
    site = serve(files | {"/": page(*files)})
    assert "6 documents left out; -s ACCEPT_TYPE=default,documents" in crawl(site).log
    crawl(site, ACCEPT_TYPE="default,documents,archives")
    assert [crawl.rows(site)[path].path.rpartition(".")[2] for path in files] == [
        "pdf",
        "pdf",
        "pdf",
        "csv",
        "xlsx",
        "pdf",
        "gz",
        "gz",
    ]
    assert crawl.body(site, "/a.tar.gz") == crawl.body(site, "/b.tar.gz") == tarball
    crawl.command("export", "mirror", "copy")
    names = [path.name for path in crawl.work.glob("copy/127*/*")]
    assert {"报告.pdf", "run.exe.pdf", "prices.csv"} <= set(names)
    assert len(names) == 9
    assert 'href="prices.csv"' in next(crawl.work.glob("copy/*/index.html")).read_text()


@pytest.mark.parametrize("header", [
    "attachment; filename=other.pdf; filename*=utf-8'zh'%E5%B9%B4%E6%8A%A5.pdf",
    "inline; FILENAME=%E5%B9%B4%E6%8A%A5.pdf",
    "attachment;filename*=GBK''%C4%EA%B1%A8.pdf", 'attachment; filename="=?UTF-8?B?5bm05oqlLnBkZg==?="',
    'attachment; filename="C:\\\\d\\\\年报.pdf"'.encode().decode("latin-1"),
])  # fmt: skip
def test_given_names(header):
    assert given_name(header) == "年报.pdf"
