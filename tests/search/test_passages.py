"""How a main text is divided into passages."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crawler_project.documents.markup import from_html
from crawler_project.documents.reader import read_document
from crawler_project.search.passages import passages_of
from crawler_project.text.model import Origin
from tests.support.documents import pdf, pdf_text

URL = "http://a.test/guide"


def divide(html, size=200):
    passages = passages_of(from_html(html, URL), Origin(URL, "Guide"), size)
    assert all(0 < len(passage.text) <= size for passage in passages)
    return passages


def texts(html, size=200):
    return [passage.text for passage in divide(html, size)]


def test_passages_follow_the_headings_and_link_to_their_sections():
    html = """<h1>Pots</h1><h2 id=a>Firing <code>kiln_1</code></h2><p>Hot.<pre># no heading</pre>
        <h3 id=b>Notes</h3><p><img src=x.png alt=Kiln><table><tr><th>A<th>B<tr><td>Notes<td>2</table>
        <h2 id=c><a href=/m>Mending</a> a*b</h2><p>Gold.<h3 id=d>Notes</h3><ul><li>Slowly.</ul>"""
    assert [(passage.headings[1:], passage.link[-2:]) for passage in divide(html)] == [
        (["Firing kiln_1"], "#a"), (["Firing kiln_1", "Notes"], "#b"),
        (["Mending a*b"], "#c"), (["Mending a*b", "Notes"], "#d"),
    ]  # fmt: skip


def test_a_long_paragraph_is_cut_between_sentences():
    english = texts("<p>" + "Fire it slowly, e.g. for 2.5 hours, as <a href=/k>Mr. Lee. The potter</a> does. " * 9)
    assert len(english) > 2
    assert all(text.startswith("Fire") and text.endswith("does.") for text in english)
    chinese = texts("<p>" + "他说：“先烧窑，再上釉。”" * 40)
    assert len(chinese) > 2
    assert all(text.endswith("。”") for text in chinese)


def test_code_stays_whole_if_it_fits_and_else_each_part_is_code():
    code = "heat(kiln)\n\n" * 15 + "wait()"
    assert f"```\n{code}\n```" in texts(f"<h2>A heading</h2><pre>{code}</pre>")
    lines = [f"    step({number})" for number in range(60)]
    parts = [MarkdownIt().parse(text) for text in texts("<pre>" + "\n".join(lines) + "</pre>")]
    assert len(parts) > 2
    assert "".join(fence.content for (fence,) in parts).splitlines() == lines


def test_each_part_of_a_table_has_its_heading_row_and_a_long_cell_keeps_its_column():
    rows = "".join(f"<tr><td>cone {number}<td>{number}00" for number in range(30))
    parts = texts(f"<table><tr><th>Cone<th>Heat{rows}<tr><td>last<td>{'Very hot. ' * 50}</table>")
    assert all(part.startswith("| Cone | Heat |\n| --- | --- |\n| ") for part in parts)
    cells = [row.split("|")[1:-1] for part in parts for row in part.splitlines()[2:]]
    assert "".join(first for first, _ in cells).count("cone") == 30
    assert "".join(second for _, second in cells).count("Very hot.") == 50


def test_a_passage_that_begins_deep_in_a_list_is_not_taken_for_code():
    parts = texts("<ul><li>a<ul><li>b<ul>" + "<li>An item of the innermost list" * 20 + "</ul></ul></ul>")
    assert len(parts) > 2
    assert not any("<pre>" in MarkdownIt().render(part) for part in parts)


@pytest.mark.parametrize("label", ["<summary>Delivery</summary>", "<dt>Delivery</dt>", "<p>Delivery？</p>"])
def test_a_summary_stays_with_its_answer(label):
    for before in range(100, 200, 7):
        for answer in (5, 18, 40):
            parts = texts(f"<p>{'x' * before}<details>{label}<p>{'Two days. ' * answer}</details>")
            assert all("Two days" in part for part in parts if "Delivery" in part)


def test_sections_that_begin_alike_have_their_own_links():
    html = "".join(f"<h2 id={name}>Cost</h2><p><img src=a.png><p>It is free.<pre>x</pre>" for name in "abc")
    assert [passage.link[-1] for passage in divide(html)] == list("abc")


def test_the_passages_of_a_pdf_have_their_page():
    body = pdf(pdf_text("The same line."), pdf_text(), pdf_text("The same line."), pdf_text("上釉"))
    passages = passages_of(read_document(body, "application/pdf", URL), Origin(URL, ""), 2000)
    assert [(passage.page, passage.link) for passage in passages] == [(n, f"{URL}#page={n}") for n in (1, 3, 4)]


def test_an_id_changes_only_with_its_passage():
    same = "<h2>B</h2><p>Two." * 2
    before = {passage.id for passage in divide(f"<h2>A</h2><p>One.{same}")}
    after = divide(f"<h2>New</h2><p>Zero.<h2>A</h2><p>One more.{same}")
    assert len(before) == 3
    assert [passage.id in before for passage in after] == [False, False, True, True]


SHAPES = [
    "<p>{}</p>", "<h2>{}</h2>", "<h4 id=x>{}</h4>", "<pre>{}</pre>", "<ul><li>{}</ul>", "<ol><li><pre>{}</pre></ol>",
    "<blockquote><p>{}</blockquote>", "<p><a href=/>{}</a>", "<table><tr><th>A<th>B<tr><td>A<td>{}</table>",
    "<table><tr><th>A<th>{}</table>", "<dl><dt id=y>{}</dl>",
]  # fmt: skip
GAPS = [" ", ". ", "。", "\n", "\n\n", "<br>", "", " | ", " ``` ", "\n" + " " * 90]


@settings(max_examples=200)
@given(
    st.lists(st.tuples(st.sampled_from(SHAPES), st.sampled_from(GAPS), st.integers(1, 90)), max_size=8),
    st.integers(50, 400),
)
def test_no_text_is_lost_or_repeated(blocks, size):
    characters = map(chr, range(0x4E00, 0x9FFF))
    html = "".join(shape.format(gap.join(next(characters) for _ in range(count))) for shape, gap, count in blocks)
    assert re.findall("[一-鿿]", "".join(texts(html, size))) == re.findall("[一-鿿]", html)
