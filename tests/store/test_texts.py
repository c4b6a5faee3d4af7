"""One main text for search, the exports and the API: of pages and documents, read once and kept."""

import os
import sqlite3
import time
from contextlib import closing

import pytest

from crawler_project import open_crawl
from crawler_project.store.texts import work
from crawler_project.store.texts.work import FAILURE_SECONDS
from crawler_project.system.pool import AsyncPool
from tests.support import documents
from tests.support.finished import finished_crawl
from tests.support.server import Reply, page
from tests.support.serving import Served

pytestmark = pytest.mark.command

DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
FRUITS = ("apple", "banana", "cherry", "damson", "elder", "fig")
ABOUT = "<html lang=en><meta name=author content='Ann &lt;b&gt;'><meta name=description content='On fruit'>"
GLAZES = documents.pdf(
    documents.pdf_text("Glazes", "Mix the ash."), documents.pdf_text("Fire the celadon slowly."), heading="Glazes"
)
LISTED = {
    **{
        f"/{name}": f"{ABOUT}<title>{name}</title><div><h1>{name}</h1><p class=own>The {name} is ripe.</div>"
        "<div><p>Visit our emporium</div>"
        for name in FRUITS
    },
    "/glazes.pdf": Reply(GLAZES, "application/pdf"),
    "/glazes.pdf.html": "<p>About the glazes",
    "/budget.docx": Reply(documents.docx("<p><r><t>年度預算 &lt;img src=x></t></r></p>"), DOCX),
    "/notes.txt": Reply("Plain celadon notes", "text/plain"),
    "/cut.pdf": Reply(GLAZES[:60], "application/pdf"),
    "/deep": "<div>" * 5000 + "bottom",
}


@pytest.fixture(scope="module")
def crawled(request):
    with finished_crawl(request, LISTED | {"/": page(*LISTED)}, ACCEPT_TYPE="default,documents") as found:
        yield found


@pytest.fixture
def opened(crawled):
    with open_crawl(crawled[0].folder) as site:
        yield site


@pytest.fixture
def jobs(monkeypatch):
    """The functions that the pool's processes have run."""
    done, run = [], AsyncPool.run
    monkeypatch.setattr(AsyncPool, "run", lambda pool, work, *rest: done.append(work) or run(pool, work, *rest))
    return done


def texts_of(crawl, **settings):
    with open_crawl(crawl.folder, **settings) as site:
        return {found.url.rpartition("/")[2]: found.text for found in site.pages()}


def test_documents_become_markdown_and_what_cannot_be_read_is_named(crawled):
    crawl, site = crawled
    log = crawl.command("export", "markdown", "md").log
    assert "/cut.pdf cannot be read: damaged." in log
    assert "/deep was read plainly: nested too deeply." in log
    files = {path.name: path.read_text() for path in (crawl.work / "md").glob("*/*.md")}
    assert "Wrote 12 files" in log
    assert len(files) == 12
    assert not any("cut" in name for name in files)
    assert "About the glazes" in files["glazes.pdf.md"]
    assert any("年度預算" in text for text in files.values())
    pdf = files[f"glazes.pdf.{crawl.rows(site)['/glazes.pdf'].id}.md"]
    assert 'title: "Glazes"' in pdf
    assert 'author: "Ann"\ndate: "2031-04-05"\n---\n\n# Glazes' in pdf
    (apple,) = (text for name, text in files.items() if name.startswith("apple"))
    assert apple.endswith(
        '"en"\ndescription: "On fruit"\nauthor: "Ann \\u003cb>"\n---\n\n# apple\n\nThe apple is ripe.\n'
    )


def test_the_stream_and_the_api_have_the_same_text(crawled, opened):
    crawl, site = crawled
    lines = {line["url"]: line for line in crawl.command("export", "jsonl", "-", "--text").json_lines()}
    assert {url: (line["title"], line["markdown"]) for url, line in lines.items() if "markdown" in line} == {
        found.url: (found.title, found.markdown) for found in opened.pages()
    }
    assert lines[site.url("/cut.pdf")]["text_problem"] == opened.get(site.url("/cut.pdf")).problem == "damaged"
    glazes = opened.get(site.url("/glazes.pdf"))
    opened.close()
    assert (glazes.title, glazes.body, glazes.css("p").getall()) == ("Glazes", GLAZES, [])
    with pytest.raises(ValueError, match="--text goes with jsonl"):
        opened.export("warc", "a.warc", text=True)


def test_documents_are_found_with_their_page(crawled, opened):
    crawl, site = crawled
    (hit,) = crawl.command("search", "celadon", "type:pdf", "--json").json_lines()
    assert (hit["url"], hit["title"], hit["page"]) == (site.url("/glazes.pdf"), "Glazes", 2)
    assert hit["link"] == site.url("/glazes.pdf#page=2") == opened.search("slowly")[0].link
    for query, path in {"预算": "/budget.docx", "celadon -type:pdf": "/notes.txt", "type:txt": "/notes.txt"}.items():
        assert [found.url for found in opened.search(query)] == [site.url(path)]
    assert "Did you mean: celadon" in crawl.command("search", "celdaon").log


def test_serve_shows_a_document_as_text(crawled):
    crawl, site = crawled
    served, rows = Served(crawl), crawl.rows(site)
    glazes = rows["/glazes.pdf"].id
    assert f'href="/text/{glazes}?q=slowly&' in served.get("/?q=slowly").text
    assert "Page 2</a></h2> <p>Fire the celadon" in " ".join(served.get(f"/text/{glazes}").text.split())
    assert served.get(f"/saved/{glazes}").text == GLAZES.decode()
    assert "&lt;img src=x&gt;" in served.get(f"/text/{rows['/budget.docx'].id}").text
    assert 'Did you mean <a href="/?q=celadon">' in served.get("/?q=celdaon").text


def test_what_a_site_repeats_is_left_out_and_a_selector_decides(crawled, opened):
    crawl, _ = crawled
    assert texts_of(crawl)["fig"] == "fig\nThe fig is ripe."
    assert len(opened.search("emporium")) == 1
    assert texts_of(crawl, content_selector=".own")["fig"] == "The fig is ripe."
    assert len(crawl.command("search", "emporium", "--json", CONTENT_SELECTOR="p").json_lines()) == len(FRUITS)
    assert len(opened.search("emporium")) == 1
    with pytest.raises(ValueError, match="not valid CSS"):
        texts_of(crawl, content_selector="p[")


def test_a_text_is_read_once_for_all_its_uses(crawled, opened, jobs):
    crawl, _ = crawled
    for name in ("search.texts", "search.db"):
        for path in crawl.folder.glob(f"{name}*"):
            path.unlink()
    opened.export("markdown", crawl.work / "once")
    assert opened.search("celadon")
    assert len(list(opened.diff())) == len(texts_of(crawl)) == len(LISTED) + 1
    assert jobs.count(work.read_text) == len(LISTED) + 1


def scrambled(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE results SET value = substr(value, 1, 20) WHERE name LIKE 'http%'")


@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(b"not a database" * 500), scrambled])
def test_a_damaged_cache_is_made_again(crawled, jobs, damage):
    crawl, _ = crawled
    before = texts_of(crawl)
    damage(crawl.folder / "search.texts")
    assert texts_of(crawl) == before
    assert jobs
    jobs.clear()
    assert texts_of(crawl) == before
    assert not jobs


def test_a_folder_that_cannot_be_written_is_left_alone(crawled, monkeypatch):
    crawl, _ = crawled
    for path in crawl.folder.glob("search.texts*"):
        path.unlink()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # permissions do not hold root back
    assert texts_of(crawl)["fig"] == "fig\nThe fig is ripe."
    assert not list(crawl.folder.glob("search.texts*"))


def test_a_body_that_takes_too_long_stops_nothing(crawled, monkeypatch, caplog):
    crawl, site = crawled
    monkeypatch.setattr("crawler_project.store.texts.reader.seconds_for", lambda source: 0.0001)
    with open_crawl(crawl.folder, content_selector="h1") as opened:
        assert opened.get(site.url("/fig")).text == "fig\nThe fig is ripe.\nVisit our emporium"
    assert "/fig was read plainly: it takes too much time or memory." in caplog.text


def test_a_template_that_took_too_long_is_learnt_later(crawled, monkeypatch):
    crawl, _ = crawled
    for path in crawl.folder.glob("search.texts*"):
        path.unlink()
    with monkeypatch.context() as stalled:
        stalled.setattr("crawler_project.store.texts.templates.seconds_for", lambda source: 0.000001)
        assert "emporium" in texts_of(crawl)["fig"]
    later = time.time() + FAILURE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert texts_of(crawl)["fig"] == "fig\nThe fig is ripe."
