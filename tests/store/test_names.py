"""File names are readable, portable and free of clashes."""

import re
import unicodedata
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler_project.store.names import file_name
from crawler_project.web import urls
from tests.support.server import page

AWKWARD = [
    "a", "A", "a.html", "A.html", "a.HTML", "index.html", "index", "a.png", "", "con", "CON.html", "a.", "a%20", "%2F",
    "..%2F", "%252F", "é", "e\u0301", "ß", "ss", "新闻", "%D0%C2%CE%C5", "长" * 100,
    "a:b", "a_b", "%00", "%", "~", "K", "\u212a",
]  # fmt: skip
segments = st.one_of(st.sampled_from(AWKWARD), st.text(max_size=6))
addresses = st.builds(
    lambda origin, path, query: urls.Identity()(urls.resolve(f"{origin}/{'/'.join(path)}{query}"))[0],
    st.sampled_from(["https://a.test", "http://a.test", "https://a.test:81", "https://[::1]", "https://nul"]),
    st.lists(segments, max_size=3) | st.lists(st.just("长" * 100), max_size=12),
    st.sampled_from(["", "", "", "?", "?a=1", "?A=1", "?a=../b"]),
)
types = st.sampled_from(["text/html", "text/html", "image/png", "application/x-unknown"])


def folded(name):
    return unicodedata.normalize("NFD", name.upper().casefold())


@pytest.mark.parametrize(("url", "media", "name"), [
    ("https://example.com/docs/", "text/html", "example.com/docs/index.html"),
    ("https://example.com/img/logo.png", "image/png", "example.com/img/logo.png"),
    ("http://example.com:8080/%E6%96%B0%E9%97%BB/a.htm", "text/html", "example.com@http-8080/新闻/a.htm"),
    ("https://example.com/list?page=2", "text/html", "example.com/list@page=2~HASH.html"),
])  # fmt: skip
def test_ordinary_urls_keep_readable_names(url, media, name):
    assert re.sub("~[a-z2-7]{12}", "~HASH", file_name(url, media)) == f"files/{name}"


@given(addresses, types)
@settings(max_examples=400)
def test_names_are_valid_everywhere(url, media):
    name = file_name(url, media)
    assert name.startswith("files/")
    assert len(name.encode()) < 950
    for part in name.split("/"):
        assert 0 < len(part.encode()) <= 200
        assert not part.endswith((".", " "))
        assert not re.search(r'[<>:"\\|?*\x00-\x1f]', part)
        assert not re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", part)


@given(st.dictionaries(addresses, types, min_size=20, max_size=40))
@settings(max_examples=40)
def test_no_two_urls_claim_one_name(site):
    names = [folded(file_name(url, media)) for url, media in site.items()]
    folders = {str(folder) for name in names for folder in PurePosixPath(name).parents}
    assert len(set(names)) == len(site)
    assert not folders & set(names)


def test_awkward_urls_all_reach_the_disk(crawl, serve):
    links = [f"/d/{name}{tail}" for name in AWKWARD for tail in ("", "/", "/x.html", "?q")]
    site = serve({"/": page(*links), "*": lambda hit: hit.path})
    crawl.environment |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    crawl(site, SITEMAPS=False, ROBOTSTXT_OBEY=False)
    assert len(set(crawl.files().values())) == len(site.asked()) == len(crawl.rows()) > 110
    assert [path.name for path in crawl.work.iterdir()] == ["out"]
