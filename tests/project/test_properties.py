"""The readers of crawled content take any bytes, and find what was put in."""

import gzip
import re
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.readers import READERS, filled
from crawler_project.extract.attributes import srcset_spans
from crawler_project.extract.css_tokens import css_urls
from crawler_project.extract.extractor import Reading, Source
from crawler_project.extract.registry import extractor_for
from crawler_project.web import sitemaps, urls
from crawler_project.web.compression import Corrupt, decompress, zstd
from crawler_project.web.json_ld import Graph
from crawler_project.web.links import Links
from crawler_project.web.roles import PAGE

URL = "http://site.test/a/page"
READING = Reading((), "bot")
NAMES = st.lists(st.text("abc019-_.茶", min_size=1, max_size=8).map("n{}".format), min_size=1, max_size=6)


def links_in(body, kind="text/html"):
    links = Links(urls.Identity([], []), 100_000, 8192)
    extractor_for(kind, READING).extract(Source(body, kind, URL), links)
    return set(links.kinds)


def pieces_of(shapes):
    text = "".join(shapes).replace("№", "1")
    return sorted({piece.encode("latin-1") for piece in re.split("[«»]", text) + re.findall(r"\w+|[^\w«»]", text)})


@pytest.mark.parametrize("name", READERS)
def test_a_reader_survives_its_own_syntax_in_any_order(name):
    reader = READERS[name]

    @settings(max_examples=40)
    @given(
        st.sampled_from(reader.shapes),
        st.lists(st.sampled_from(pieces_of(reader.shapes)) | st.binary(max_size=4), max_size=20),
    )
    def read(shape, pieces):
        body = filled(shape, 60)[: 10 * len(pieces)] + b"".join(pieces)
        assert reader.read(body) == reader.read(body)  # it raises nothing, and keeps no state

    read()


@given(NAMES, st.sampled_from([" 1x,", " 200w , ", ", ", "\n2x,\t", " (a,b) 1x,"]))
def test_each_candidate_of_a_srcset_is_found(names, gap):
    value = gap.join(names)
    assert [value[start:end] for start, end in srcset_spans(value)] == names


@given(NAMES, st.sampled_from(["a{b:url(%s)}", "a{b:URL( '%s' )}/*url(no)*/", '@import "%s";', "@x{a{b:url(%s)}}"]))
def test_each_url_of_a_style_sheet_is_found(names, rule):
    assert sorted(css_urls("".join(rule % name for name in names))) == sorted(names)


@given(NAMES, st.sampled_from(["", "Warning: x<br>", "\ufeff\n"]), st.booleans())
def test_each_address_of_a_sitemap_is_found(names, noise, escaped):
    wanted = [f"http://site.test/{name}?a&b" for name in names]
    listed = "".join(f"<url><loc> {escape(url) if escaped else url} </loc></url>" for url in wanted)
    entries = sitemaps.sitemap_entries(f"{noise}<urlset>{listed}</urlset>".encode(), 0)
    assert [entry.location for entry in entries] == wanted


@given(NAMES, st.sampled_from(['<a href="%s">x</a>', "<img src=%s >", "<p style='b:url(%s)'>", '<img srcset="%s 2x">']))
def test_rewriting_reaches_every_link(names, tag):
    body = ("<meta charset=utf-8>" + "".join(tag % name for name in names)).encode()
    rewritten = extractor_for("text/html", READING).rewrite(Source(body, "text/html", URL), lambda url: "local")
    assert len(links_in(body)) == len(set(names))
    assert links_in(rewritten) == {"http://site.test/a/local"}


@given(st.lists(st.binary(max_size=40), min_size=1, max_size=5), st.sampled_from(["gzip", "zstd"]))
def test_a_body_in_several_compressed_parts_is_joined(parts, coding):
    pack = gzip.compress if coding == "gzip" else zstd.compress
    assert decompress(b"".join(map(pack, parts)), coding, 0) == b"".join(parts)


def test_endless_parts_or_codings_are_refused():
    with pytest.raises(Corrupt, match="parts"):
        decompress(gzip.compress(b"a") * 50_001, "gzip", 0)
    with pytest.raises(Corrupt, match="times"):
        decompress(b"a", ",".join(["gzip"] * 6), 0)


def test_a_number_too_long_for_python_hides_no_url():
    assert css_urls(f"a{{b:{'1' * 5000};c:url(kept)}}") == ["kept"]


def test_an_endless_base_is_ignored():
    assert links_in(b"<base href=/%b/><a href=x>" % (b"b" * 9000)) == {"http://site.test/a/x"}


def test_long_links_have_a_budget():
    links = Links(urls.Identity([], []), 100_000, 8192)
    links.add(map(str, range(2000)), PAGE, f"http://site.test/{'b' * 4980}/")
    assert links.overflowed
    assert 900 < len(links.kinds) < 1100


def test_objects_that_refer_to_each_other_do_not_multiply_without_end():
    others = [{"@id": str(n)} for n in range(100)]
    graph = Graph([{"@type": "T", "k": others, **other} for other in others])
    assert len(graph.follow(graph.of_type("T", graph.documents), "kkkkk")) == 100_000
