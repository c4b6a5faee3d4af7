"""WARC, Markdown and JSON Lines, and the care that every export takes of its destination."""

import gzip
import subprocess
import sys

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler_project.errors import BadSetting
from crawler_project.export.jsonl import export_jsonl
from crawler_project.export.markdown import export_markdown
from crawler_project.export.mirror import export_mirror
from crawler_project.export.warc import export_warc
from tests.support.crawler import Process, wait_until
from tests.support.finished import DATABASES, finished_crawl
from tests.support.server import Reply, image, page, redirect
from tests.support.system import ESCAPE_IN_MARKDOWN

pytestmark = pytest.mark.command

MANUAL = """<title>手册: "一"</title><nav><a href=/>Home</a></nav><main><h1>安装</h1>
<p>See <a href="../a.html#x">this</a>, <a href="javascript:go()">that</a> and <code>a&lt;b&gt;</code>.
&lt;script&gt; \\&lt;b> [x](y)\x1b</p><h2>Steps</h2><img data-src="/i.png" alt="图">
<div class="highlight-python"><div><pre>if a:\n    <a href=/>run</a>()</pre></div></div>
<dl><dt class=sig>f(<em>*args</em>)<dd>Calls.</dl>
<table><tr><th>名称<th>值<tr><td>内核<td>6</table></main><footer>Copyright</footer>"""
DISPOSITION = 'inline; filename="文"'.encode("gbk").decode("latin-1")
PAGES = {
    "/": page(
        "/docs/", "/a.html", "/a.htm", "/old", "/missing", "/deep", "/frames.html", "mailto:a@b.test",
    ),
    "/docs/": Reply(MANUAL.encode("gbk"), "text/html; charset=gbk", headers={"Content-Disposition": DISPOSITION}),
    "/a.html": Reply(gzip.compress(b"<p>packed"), headers={"Content-Encoding": "gzip", "Set-Cookie": "secret=1"}),
    "/a.htm": "<form><table><td><h2>other</h2><table><tr><td>1<td>2<tr><td>3<td>4</table></table></form>",
    "/frames.html": "<frameset><frame src=a.html><noframes>Framed</noframes></frameset>",
    "/old": redirect("/a.html", 301), "/i.png": image(), "/deep": "<div>" * 200_000 + "bottom",
}  # fmt: skip


@pytest.fixture(scope="module", params=DATABASES)
def crawled(request):
    with finished_crawl(request, PAGES, EXTRACT={"heading": "h1::text"}) as (crawl, site):
        originals = crawl.files()
        yield crawl, site
        assert crawl.files() == originals


def test_warc_agrees_with_the_stored_bodies(crawled):
    crawl, site = crawled
    crawl.command("export", "warc", "new/site.warc.gz")
    archive = crawl.work / "new/site.warc.gz"
    subprocess.run([sys.executable, "-m", "warcio.cli", "check", archive], check=True)
    with archive.open("rb") as file:
        (info, about), *rest = [
            (record, record.raw_stream.read()) for record in ArchiveIterator(file, check_digests="raise")
        ]
    assert (info.rec_type, info.rec_headers.protocol) == ("warcinfo", "WARC/1.1")
    assert b"rebuilt" in about
    responses = {record.rec_headers["WARC-Target-URI"]: (record.http_headers, body) for record, body in rest}
    moved, _ = responses.pop(site.url("/old"))
    assert (moved.get_statuscode(), moved["Location"]) == ("301", site.url("/a.html"))
    assert set(responses) == crawl.saved()
    for url, (headers, body) in responses.items():
        assert body == crawl.body(site, url.removeprefix(site.url("")))
        assert (headers["Content-Length"], headers["Content-Encoding"]) == (str(len(body)), None)
    whole = gzip.decompress(archive.read_bytes())
    assert DISPOSITION.encode("latin-1") in whole
    assert b"secret" not in whole


def test_markdown_has_the_main_content(crawled):
    crawl, site = crawled
    crawl.command("export", "markdown", "md")
    files = {path.name: path.read_text() for path in (crawl.work / "md").glob("*/*.md")}
    assert "packed" in files["a.md"]
    assert files["frames.md"].endswith("\nFramed\n")
    assert len(files) == 5
    assert files["a.htm.md"].endswith("\n## other\n\n| 1 | 2 |\n| --- | --- |\n| 3 | 4 |\n")
    assert any(text.endswith("\nbottom\n") for text in files.values())
    manual = next((crawl.work / "md").glob("*/docs/index.md")).read_text()
    assert manual.startswith(f'---\nurl: "{site.url("/docs/")}"\ntitle: "手册: \\"一\\""\n')
    assert manual.split("---\n\n", 1)[1].strip().split("\n\n") == [
        "# 安装",
        f"See [this]({site.url('/a.html#x')}), that and `a<b>`. \\<script> \\\\\\<b> [x]\\(y)" + ESCAPE_IN_MARKDOWN,
        "## Steps",
        f"![图]({site.url('/i.png')})",
        "```python\nif a:\n    run()\n```",
        "`f(*args)`",
        "Calls.",
        "| 名称 | 值 |\n| --- | --- |\n| 内核 | 6 |",
    ]


def test_jsonl_has_every_known_url(crawled):
    crawl, site = crawled
    lines = {line["url"]: line for line in crawl.command("export", "jsonl", "-").json_lines()}
    assert {url: (line["state"], line["reason"]) for url, line in lines.items()} == {
        url: (row.state, row.reason) for url, row in crawl.rows().items()
    }
    manual = lines[site.url("/docs/")]
    assert (manual["fields"], manual["referrer"], manual["inlinks"]) == ({"heading": ["安装"]}, site.url(), 1)
    assert lines[site.url()]["rank"] > manual["rank"] > 0


def test_an_export_replaces_only_what_it_made(crawl, serve):
    site = serve({"/": page("/a.html", "/b/"), "/a.html": "a", "/b/": "b"})
    crawl(site)
    work, copy, mine = crawl.work, crawl.work / "copy", crawl.work / "copy/notes.txt"
    copy.mkdir()
    for file in (mine, work / "index.html"):
        file.write_text("mine")
    with crawl.catalogue() as catalogue:
        for export, name in [(export_mirror, "copy"), (export_warc, "a.warc.gz"), (export_jsonl, "a.jsonl")] * 2:
            export(catalogue, work / name)
        originals = crawl.files()
        for export, name in [
            (export_mirror, "."), (export_markdown, "copy"), (export_jsonl, mine), (export_warc, "a.jsonl"),
            (export_markdown, mine), (export_mirror, "out"), (export_mirror, "out/files/copy"),
            (export_jsonl, "out/crawl.db-journal"),
        ]:  # fmt: skip
            with pytest.raises(BadSetting):
                export(catalogue, work / name)
    assert crawl.files() == originals

    (crawl.folder / crawl.rows(site)["/b/"].path).unlink()
    assert "Left out: 1 file" in crawl.command("export", "mirror", "copy", status=3).log
    assert sorted(path.name for path in copy.glob("127*/*")) == ["a.html", "index.html"]
    assert f'href="{site.url("/b/")}"' in next(copy.glob("*/index.html")).read_text()
    assert "Cannot use" in crawl.command("export", "jsonl", mine / "x", status=1).log
    assert "Choose from" in crawl.command("export", "pdf", "x", status=2).log
    assert mine.read_text() == (work / "index.html").read_text() == "mine"


WRITER = """
import pathlib, sys, time
from crawler_project.export.destination import OutputFile
with OutputFile(pathlib.Path(sys.argv[1]), pathlib.Path("out"), bool).open():
    print("writing", flush=True)
    time.sleep(90)
"""


def test_the_draft_of_a_killed_export_goes_with_the_next_but_that_of_a_running_one_stays(crawl, serve):
    def drafts():
        return list(crawl.work.glob("to/.*.part"))

    crawl(serve({"/": page()}))
    writer = Process([sys.executable, "-c", WRITER, "to/other.wacz"], cwd=crawl.work, env=crawl.environment)
    try:
        wait_until(lambda: writer.out)
        crawl.command("export", "jsonl", "to/all.jsonl")
        [draft] = drafts()
    finally:
        writer.kill()
        writer.wait()
    for command in ("export wacz to/a.wacz", "export markdown to/a.zip", "report --quick --html to/a.html"):
        assert draft.exists()
        crawl.command(*command.split())
        assert not drafts()
        draft.touch()
