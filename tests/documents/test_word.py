"""A Word document reads as Word shows it."""

import pytest

from crawler_project.documents.reader import read_document
from tests.support.documents import docx

DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


def read(body, **parts):
    return read_document(docx(body, **parts), DOCX, "http://a.test/a.docx")


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def mark(kind, data=""):
    return f'<r><fldChar w:fldCharType="{kind}">{data}</fldChar></r>'


def field(instruction, shown):
    return f"{mark('begin')}<r><instrText>{instruction}</instrText></r>{mark('separate')}{run(shown)}{mark('end')}"


@pytest.mark.parametrize(("runs", "markdown"), [
    (f'<fldSimple w:instr="DATE">{run("5 April")}</fldSimple>', "5 April"),
    (field("PAGEREF x", "12") + run(" on"), "12 on"),
    (field('HYPERLINK "http://b.test/"', "here") + run("."), "[here](http://b.test/)."),
    (f"<r><ruby><rt>{run('hàn')}</rt><rubyBase>{run('汉')}</rubyBase></ruby></r>{run('字')}", "汉字"),
    (f"<dir><bdo>{run('שלום')}</bdo></dir>", "שלום"),
    (run("Shown") + run(" secret", "<vanish/>") + run(" too", '<vanish w:val="0"/>'), "Shown too"),
    (f"<del><r><delText>old</delText></r></del><ins>{run('new')}</ins>", "new"),
    ('<r><sym w:font="Wingdings" w:char="F0FE"/><t> yes </t><sym w:font="Wingdings" w:char="F0A8"/></r>', "☑ yes ☐"),
    (mark("begin", "<ffData><checkBox><checked/></checkBox></ffData>") + mark("end") + run(" agreed"), "☒ agreed"),
    (run("5 ") + run("m", '<rFonts w:ascii="Symbol"/>') + run("g"), "5 μg"),
    ('<r><sym w:font="Symbol" w:char="F0BB"/><sym w:font="Calibri" w:char="2264"/><symEx char="274C"/></r>', "≈≤❌"),
    (mark("begin") + field("MERGEFIELD g", "F") + mark("separate") + run("Ms") + mark("end"), "Ms"),
    (f"<pPr><rPr><del/></rPr></pPr>{run('It costs ')}</p><p>{run('ten.')}", "It costs ten."),
    (run("CO") + run("2", '<vertAlign w:val="subscript"/>'), "CO<sub>2</sub>"),
    (run("bo", "<b/>") + run("ld", "<b/>"), "**bold**"),
])  # fmt: skip
def test_a_line(runs, markdown):
    document = read(f"<p>{runs}</p>")
    assert (document.markdown, document.problem) == (markdown, None)


def test_a_carriage_return_parts_words():
    assert read("<p><r><t>one</t><cr/><t>two</t></r></p>").text.split() == ["one", "two"]


def level(number, form, text):
    return f'<lvl w:ilvl="{number}"><start w:val="1"/><numFmt w:val="{form}"/><lvlText w:val="{text}"/></lvl>'


def numbered(levels, *depths):
    rules = f'<abstractNum w:abstractNumId="0">{levels}</abstractNum><num w:numId="1"><abstractNumId w:val="0"/></num>'
    item = '<p><pPr><numPr><ilvl w:val="{}"/><numId w:val="1"/></numPr></pPr><r><t>x</t></r></p><p><r><t>y</t></r></p>'
    markdown = read("".join(map(item.format, depths)), numbering=rules).markdown
    return [line.removesuffix(" x") for line in markdown.split("\n") if line.endswith("x")]


def test_clauses_are_counted_across_the_paragraphs_between_them():
    levels = level(0, "decimal", "%1.") + level(1, "decimal", "%1.%2") + level(2, "lowerRoman", "(%3)")
    assert numbered(levels, 0, 1, 1, 2, 2, 0, 1) == ["1.", "1.1", "1.2", "(i)", "(ii)", "2.", "2.1"]
    assert numbered(level(0, "chineseCounting", "第%1条"), *[0] * 21)[9::11] == ["第十条", "第二十一条"]


def series(name, *values):
    def points(texts):
        return "".join(f'<pt idx="{n}"><v>{text}</v></pt>' for n, text in enumerate(texts))

    return f"<ser><tx>{points([name])}</tx><cat>{points(['Q1', 'Q2'])}</cat><val>{points(values)}</val></ser>"


def test_text_boxes_charts_and_diagrams_follow_their_paragraph():
    box = f"<txbxContent><p>{run('Boxed')}</p></txbxContent>"
    drawings = f"<AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent>"
    drawings += '<chart r:id="chart"/><relIds r:dm="diagramData"/>'
    document = read(
        f"<p>{run('Half ')}<r>{drawings}</r>{run('a line')}</p>",
        chart=f"<title><p>{run('Sales')}</p></title>{series('茶', '4.4000000000000004', 7)}",
        diagramData=f"<pt><p>{run('Plan')}</p></pt><pt/><pt><p>{run('Do')}</p></pt>",
    )
    chart = "Sales\n\n|  | 茶 |\n| --- | --- |\n| Q1 | 4.4 |\n| Q2 | 7 |"
    assert document.markdown == f"Half a line\n\nBoxed\n\n{chart}\n\n- Plan\n- Do"


def test_an_imported_page_notes_and_comments():
    document = read(
        f'<p>{run("A")}<r><footnoteReference w:id="7"/></r></p><altChunk r:id="aFChunk"/>',
        aFChunk="<p>Imported</p>",
        footnotes=f'<footnote w:id="7"><p>{run("Noted")}</p></footnote>',
        comments=f"<comment><p>{run('Is it?')}</p></comment>",
    )
    assert (document.text.split("\n"), document.asides) == (["A[1]", "Imported", "Noted"], ["Is it?"])


def test_what_is_passed_over_is_told():
    document = read(f'<p>{run("A")}<r><object><OLEObject/></object><chart r:id="lost"/></r></p>')
    assert (document.text, document.problem) == ("A", "1 embedded object was not read; 1 damaged drawing was not read")


def test_a_very_large_table_is_whole():
    rows = ("".join(f"<tc><p>{run(f'{n}-{k}')}</p></tc>" for k in range(8)) for n in range(6000))
    document = read(f"<tbl>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbl>")
    assert (len(document.text.split()), document.problem) == (48_000, None)
