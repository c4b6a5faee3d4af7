"""`ask`, `site.chunks` and the passages of the search page, by words and by meaning."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest
from huggingface_hub import try_to_load_from_cache

from crawler_project import open_crawl
from crawler_project.api.site import Site
from crawler_project.errors import CrawlError
from crawler_project.search.model import load_model
from crawler_project.store.readers.catalogue import Catalogue
from tests.support.finished import DATABASES, finished_crawl
from tests.support.needs import need
from tests.support.server import Reply, page
from tests.support.serving import Served

pytestmark = pytest.mark.command

MODEL = "Xenova/all-MiniLM-L6-v2"
QUESTION = "How can I repair my cracked bowl?"
GUIDE = """<title>Guide</title><main><h1>Guide</h1><h2 id=fire>Firing</h2><p>Heat the kiln slowly. Set max_heat first.
<h2 id=mend>Mending</h2><p>A cracked bowl is joined with lacquer and gold. &lt;script&gt;alert(1)&lt;/script&gt;
<h2 id=sql>Orders</h2><p>Add a WHERE clause.</main>"""
OTHERS = {
    "/guide?from=home": GUIDE, "/guide": GUIDE,
    "/zh": Reply("<title>陶器</title><p>破裂的碗可以用大漆和金粉修补。".encode("gbk"), "text/html; charset=gbk"),
    "/de": "<meta charset=utf-8><p>Der Ofen wird langsam erhitzt, damit die Schalen nicht springen.",
    "/draft": "<meta name=robots content=noindex><title>Draft</title><p>A walrus sleeps.",
    "/pets": "<title>Pets</title><p>Our dog barks at night.",
    **{f"/shelf/{n}": f"<title>Shelf {n}</title><p>This shelf holds {n} plates." for n in range(30)},
}  # fmt: skip
PAGES = {"/": page(*OTHERS), **OTHERS}


@pytest.fixture(scope="module")
def crawled(request):
    with finished_crawl(request, PAGES) as (crawl, _):
        yield crawl


@pytest.fixture
def folder(crawled, tmp_path):
    """A copy of the crawl, with no index."""
    return shutil.copytree(crawled.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("search.db*", "embed*"))


@pytest.fixture(scope="module")
def model():
    return Path(need(try_to_load_from_cache(MODEL, "tokenizer.json"), f"{MODEL} (`python run.py model`)")).parent


def places(passages):
    return [passage.link.split("/", 3)[3] for passage in passages]


def steps_of(folder, label, *, model=None, stop_at=None, database_url=None):
    """How many steps of that kind a question takes."""
    steps = []

    def advance(count=1):
        steps.append(count)
        if sum(steps) == stop_at:
            raise KeyboardInterrupt

    @contextmanager
    def meter(total, name):
        yield advance if name == label else lambda count=1: None

    with Site(Catalogue(folder, database_url), meter, embedding_model=model) as site:
        site.ask(QUESTION)
    return sum(steps)


def test_the_command_gives_the_passage_once(crawled):
    (row,) = crawled.command("ask", QUESTION, "--json").json_lines()
    assert row["link"] == row["url"] + "#mend"
    assert row["url"].endswith("/guide")
    assert row["score"] > 0
    assert (row["title"], row["headings"]) == ("Guide", ["Guide", "Mending"])
    assert "lacquer" in row["text"]
    assert " 1. Guide › Mending\n" in crawled.command("ask", *QUESTION.split(), "-html").out
    assert "A walrus sleeps." in crawled.command("ask", "walrus").out
    assert "walrus" in crawled.command("ask", "walrus", "--noindex", "--only", "draft").out


@pytest.mark.parametrize(("arguments", "cause"), [
    ([" "], "Say what to ask"), (["bowl", "--limit=0"], "--limit"), (["bowl", "-sCHUNK_SIZE=3"], "CHUNK_SIZE"),
    (["bowl", "-sEMBEDDING_MODEL=./absent"], "is no folder"), (["bowl", "-sEMBEDDING_MODEL=."], "ONNX"),
])  # fmt: skip
def test_bad_input_gets_one_line(crawled, arguments, cause):
    (line,) = crawled.command("ask", *arguments, status=2).log.splitlines()
    assert cause in line


def test_what_a_question_finds(folder):
    with open_crawl(folder) as site:
        assert places(site.ask("怎麼修補破了的碗？")) == places(site.ask("碗")) == ["zh"]
        assert places(site.ask("What is the max heat?")) == places(site.ask("Where is the kiln?")) == ["guide#fire"]
        assert "guide#sql" in places(site.ask("Is WHERE needed for a kiln?"))
        assert [site.ask(odd) for odd in ("", '" * (', "zebra", "\ud800", "zz " * 9999)] == [[]] * 5
        assert [len(site.ask("plates", limit)) for limit in (0, 7, 10**30)] == [0, 7, 30]
        assert site.ask(QUESTION)[0]._replace(score=0) in site.chunks()


def test_a_part_of_the_crawl(folder):
    with open_crawl(folder) as site:
        assert places(site.ask("plates", only="shelf/7")) == places(site.chunks(only="shelf/7")) == ["shelf/7"]
        assert site.ask(QUESTION, exclude="guide") == []
        assert places(site.ask(QUESTION, exclude="guide$")) == ["guide?from=home#mend"]
        assert sum("lacquer" in passage.text for passage in site.chunks()) == 1
        assert max(len(passage.text) for passage in site.ask(QUESTION, size=60)) <= 60


@pytest.mark.parametrize("database", DATABASES)
def test_a_refresh_updates_only_what_changed(request, serve, database):
    crawl = request.getfixturevalue("crawl" if database == "sqlite" else "shared_crawl")
    site = serve({"/": page("/a", "/b"), "/a": "<p>A cracked bowl.", "/b": "<p>A cracked cup."})
    crawl(site)
    assert steps_of(crawl.folder, "Indexing", database_url=crawl.database_url) == 3
    site.pages.update({"/a": "<p>A mended bowl.", "/b": Reply(status=410)})
    crawl(site)
    assert steps_of(crawl.folder, "Indexing", database_url=crawl.database_url) == 1
    with open_crawl(crawl.folder, crawl.database_url) as opened:
        assert (places(opened.ask("cracked")), places(opened.ask("mended"))) == ([], ["a"])


def test_a_damaged_index_and_a_folder_that_cannot_be_written(folder, monkeypatch):
    with open_crawl(folder) as site:
        (folder / "search.db").write_bytes(b"junk" * 999)
        assert places(site.ask(QUESTION)) == ["guide#mend"]
    (folder / "search.db").unlink()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may write anywhere
    with open_crawl(folder) as site:
        assert places(site.ask(QUESTION)) == ["guide#mend"]
        assert not (folder / "search.db").exists()


def test_the_search_page_shows_passages_for_a_question_or_when_no_page_matches(crawled):
    served = Served(crawled)
    answer = served.get(f"/?q={quote(QUESTION)}").text
    assert "<mark>cracked</mark>" in answer
    assert '">Guide › Mending' in answer
    assert "No page matches" not in answer
    assert "<script>" not in answer
    assert "come closest" in served.get("/?q=lacquer+zebra").text
    assert not any("<blockquote" in served.get(f"/?q={query}").text for query in ("lacquer", "lacquer+type:pdf"))


def test_a_model_finds_what_is_put_in_other_words(crawled, folder, model):
    question = "noisy puppy"
    assert not crawled.command("ask", question).out
    assert crawled.command("ask", question, "--json", EMBEDDING_MODEL=MODEL).json_lines()[0]["title"] == "Pets"
    with open_crawl(folder, embedding_model=model) as site:
        assert places(site.ask("How do I fix a broken dish?", 1)) == ["guide#mend"]
        assert "pets" not in places(site.ask("a tired animal", 99, exclude="pets"))


def test_a_model_is_not_used_in_a_language_that_it_does_not_know(folder, model, caplog):
    with open_crawl(folder) as plain, open_crawl(folder, embedding_model=model) as site:
        for question in ("怎么修补破了的碗？", "Warum wird der Ofen langsam erhitzt?"):
            assert site.ask(question) == plain.ask(question) != []
    assert "words alone" in caplog.text
    assert not (folder / "embeddings.db").exists()


def test_a_passage_is_embedded_once_and_an_interrupted_run_goes_on(folder, model):
    with pytest.raises(KeyboardInterrupt):
        steps_of(folder, "Embedding", model=str(model), stop_at=16)
    rest = steps_of(folder, "Embedding", model=str(model))
    (folder / "search.db").unlink()
    assert steps_of(folder, "Embedding", model=str(model)) == 0
    (folder / "embeddings.db").write_bytes(b"junk" * 999)
    assert steps_of(folder, "Embedding", model=str(model)) == rest + 16


def test_a_model_s_settings_are_read_in_their_old_and_new_forms(model, tmp_path):
    def loaded(name, pooling=None, prompts=None):
        (tmp_path / name / "1_Pooling").mkdir(parents=True)
        for part in ("onnx", "tokenizer.json"):
            (tmp_path / name / part).symlink_to(model / part)
        (tmp_path / name / "1_Pooling/config.json").write_text(json.dumps(pooling or {}))
        (tmp_path / name / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts or {}}))
        found = load_model(str(tmp_path / name))
        return found.digest, found.of_passage("a kiln").tolist(), found.of_question("a kiln").tolist()

    mean, first = loaded("plain"), loaded("old", {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False})
    assert loaded("new", {"pooling_mode": "cls", "include_prompt": True}) == first
    assert loaded("mean", {"pooling_mode": ["mean"]}, {"query": "", "document": ""}) == mean
    last, prompted = loaded("last", {"pooling_mode": "lasttoken"}), loaded("a/e5-small")
    assert loaded("b/e5-small", prompts={"query": "", "document": ""}) == prompted
    assert all(len({str(value) for value in values}) == 4 for values in zip(mean, first, last, prompted, strict=True))
    with pytest.raises(CrawlError, match="cls and mean, is not supported"):
        loaded("both", {"pooling_mode": ["cls", "mean"]})


def test_the_absence_of_the_extra_gets_one_line(folder):
    program = "import sys; sys.modules['onnxruntime'] = None; from crawler_project.__main__ import main; main()"
    line = [sys.executable, "-c", program, "ask", "bowl", "--dir", folder, f"-sEMBEDDING_MODEL={MODEL}"]
    done = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert done.stderr.startswith("EMBEDDING_MODEL needs the meaning extra. ")
    assert done.stderr.count("\n") == 1
