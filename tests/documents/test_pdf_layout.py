"""Tables, columns and running heads in PDFs."""

import pytest

from crawler_project.documents.reader import read_document
from tests.support.documents import pdf, pdf_text

GLAZES = ["red", "blue", "green", "white", "black"]
ROWS = [("Glaze", "Cone", "说明"), ("red", "4", "a|b"), ("blue", "", "<thin>"), ("green", "6", "厚")]
TABLE = "| Glaze | Cone | 说明 |\n| --- | --- | --- |\n| red | 4 | a\\|b |\n| blue |  | \\<thin> |\n| green | 6 | 厚 |"


def drawn(*texts):
    """Each is a place and its words."""
    return " ".join(pdf_text(words).replace("20 720 Td", f"{x} {y} Td") for x, y, words in texts if words)


def grid(rows, top=600, step=16):
    return [(72 + 120 * k, top - step * n, cell) for n, row in enumerate(rows) for k, cell in enumerate(row)]


def read(*pages):
    return read_document(pdf(*pages), "application/pdf", "http://a.test/a.pdf")


@pytest.mark.parametrize("by_column", [False, True])
def test_aligned_cells_are_a_table(by_column):
    cells = sorted(grid(ROWS), key=lambda cell: cell[0] * by_column)
    document = read(drawn((72, 630, "Before."), *cells, (72, 520, "After.")))
    assert document.markdown == f"Before.\n\n{TABLE}\n\nAfter."
    assert document.text.split("\n")[2] == "red\t4\ta|b"


def test_a_turned_table_is_read_upright():
    assert read(f"0 1 -1 0 700 0 cm {drawn(*grid(ROWS))}").markdown == TABLE


def test_rules_make_the_cells_of_a_table():
    boxes = "70 612 240 30 re S " + " ".join(f"{x} {y} 120 30 re S" for x in (70, 190) for y in (582, 552))
    texts = [(72, 625, "Merged across the whole of the table"), *grid([("red", "two"), ("ochre", "lines")], step=12)]
    expected = "| Merged across the whole of the table |  |\n| --- | --- |\n| red ochre | two lines |\n| blue | 7 |"
    assert read(f"{boxes} {drawn(*texts, *grid([('blue', '7')], 570))}").markdown == expected


def test_a_list_is_no_table():
    items = [(x, 600 - 12 * n, text) for n, glaze in enumerate(GLAZES) for x, text in ((72, f"{n}."), (99, glaze))]
    assert read(drawn(*items)).text.split("\n") == [f"{n}. {glaze}" for n, glaze in enumerate(GLAZES)]


def test_stretched_spaces_are_no_table():
    lines = [(72 + 36 * k, 600 - 12 * n, word) for n, word in enumerate(("dune", "node")) for k in range(4)]
    assert read(drawn(*lines)).markdown.split() == ["dune"] * 4 + ["node"] * 4


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("by_line", [False, True])
def test_columns_are_read_one_after_the_other(count, by_line):
    lines = [
        (40 + 180 * k, 600 - 12 * n, f"line {n} of column {k} is long enough") for k in range(count) for n in range(7)
    ]
    title = "A title that runs across the page, over the gaps between all of its columns, from left to right"
    document = read(drawn((40, 640, title), *sorted(lines, key=lambda line: -line[1] * by_line), (40, 480, title)))
    assert document.text.split("\n") == [title, " ".join(line[2] for line in lines), title]


@pytest.mark.parametrize("footer", ["{}", "- {} -", "Page {} of 5", "第 {} 页", "Yearbook, sheet {}"])
def test_running_heads_and_page_numbers_go(footer):
    pages = [
        drawn(
            (72, 765, "Potters Guild"),
            (72, 700, f"The {glaze} glaze"),
            (72, 688, "Dry it."),
            (300, 30, footer.format(n)),
        )
        for n, glaze in enumerate(GLAZES, 11)
    ]
    document = read(*pages)
    assert document.text.split("\n") == [line for glaze in GLAZES for line in (f"The {glaze} glaze", "Dry it.")]
    assert document.sections == [(2 * n, f"page={n + 1}") for n in range(5)]


def test_a_head_that_changes_goes_with_its_page_number():
    pages = [drawn((72, 765, glaze), (500, 765, str(n)), (72, 500, "Body.")) for n, glaze in enumerate(GLAZES, 3)]
    assert read(*pages).text.split() == ["Body."] * 5


def test_what_only_looks_like_a_running_head_stays():
    invoices = [drawn((72, 765, f"Invoice {7 * n}"), (72, 500, "Body.")) for n in range(5)]
    assert read(*invoices).text.count("Invoice") == 5
    assert read(*[drawn((72, 765, "The only line"))] * 5).text.count("only") == 5
    assert read(*[drawn(*grid(ROWS, top=760, step=22))] * 5).markdown == "\n\n".join([TABLE] * 5)


def test_the_later_pages_of_a_very_long_file_are_read_without_their_layout(monkeypatch):
    monkeypatch.setattr("crawler_project.documents.pdf._LAID_OUT_PAGES", 1)
    document = read(*[drawn(*grid(ROWS))] * 2)
    assert document.markdown.startswith(f"{TABLE}\n\nGlaze Cone")
    assert document.sections[1] == (4, "page=2")


def test_a_damaged_page_costs_only_itself():
    body = pdf(pdf_text("one"), pdf_text("two")).replace(b"Kids[5 0 R", b"Kids[0 0 R")
    document = read_document(body, "application/pdf", "")
    assert (document.text, document.sections) == ("two", [(0, "page=2")])
    assert "1 of its 2 pages" in document.problem


def test_code_whose_comments_line_up_is_no_table():
    lines = ["def fire(kiln):      # slowly", "    kiln.heat(900)   # by night", "    return kiln      # when cold"]
    content = " T* ".join(f"({line}) Tj" for line in lines)
    file = pdf(f"BT /F3 10 Tf 12 TL 72 700 Td {content} ET", fonts="/F3<</Type/Font/Subtype/Type1/BaseFont/Courier>>")
    assert read_document(file, "application/pdf", "http://a.test/a.pdf").markdown.split("\n") == ["```", *lines, "```"]
