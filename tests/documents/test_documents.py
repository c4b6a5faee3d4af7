"""The text of documents, and the reason where there is none."""

import io
import re
import sys
import zipfile
from datetime import datetime

import pytest
from openpyxl import Workbook

from crawler_project.documents.reader import read_document
from tests.support.documents import PDF_PICTURE, docx, epub, opendocument, pdf, pdf_text, pptx, zipped

OFFICE, OPEN = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
PDF, EPUB = "application/pdf", "application/epub+zip"
DOCX, XLSX, PPTX = (
    OFFICE + name for name in ("wordprocessingml.document", "spreadsheetml.sheet", "presentationml.presentation")
)
ODT, ODS, ODP = (OPEN + name for name in ("text", "spreadsheet", "presentation"))
ZIPPED = [DOCX, XLSX, PPTX, ODT, ODS, ODP, EPUB]
LONG = "The kiln is fired slowly through the night and the day, until the"


def read(body, media_type, content_type=""):
    return read_document(body, media_type, "http://a.test/d/file", content_type)


def test_a_pdf_has_pages_headings_and_whole_paragraphs():
    pages = pdf_text("1 Firing", LONG, "glaze <melts>.", "Next."), "", pdf_text("年度预算报告")
    document = read(pdf(*pages, heading="Firing"), PDF)
    assert document.markdown == f"# 1 Firing\n\n{LONG} glaze \\<melts>.\n\nNext.\n\n年度预算报告"
    assert document.sections == [(0, "page=1"), (3, "page=3")]
    assert document.text.split("\n")[3] == "年度预算报告"
    assert (document.title, document.author, document.date, document.problem) == ("1 Firing", "Ann", "2031-04-05", None)


def words(text):
    return f"<p><r><t>{text}</t></r></p>"


def workbook():
    book, packed = Workbook(), io.BytesIO()
    book.properties.title, book.active.title = "预算", "一月"
    book.active.append(["名称", None, "a|b"])
    book.active.append([0.1 + 0.2, datetime(2031, 4, 5), 7])
    book.active["A9000"] = "end"
    book.create_sheet("hidden").sheet_state = "hidden"
    book.save(packed)
    return packed.getvalue()


GRID = f"<tr><tc>{words('名称')}</tc><tc>{words('b')}</tc></tr>"
FORMATS = {
    DOCX: (lambda: docx(f'<p><pPr><pStyle w:val="Heading1"/></pPr><r><t>年度</t></r></p>'
                        f'{words("&lt;b>")}<tbl>{GRID}</tbl>'),
           "# 年度\n\n\\<b>\n\n| 名称 | b |\n| --- | --- |"),
    XLSX: (workbook, "## 一月\n\n| 名称 |  | a\\|b |\n| --- | --- | --- |\n| 0.3 | 2031-04-05 | 7 |\n| end |  |  |"),
    PPTX: (lambda: pptx(f'<sp><ph type="title"/>{words("预算")}</sp><sp><ph type="sldNum"/>{words(1)}</sp>',
                        f"<tbl>{GRID}</tbl>", f"<sp>{words('Say it')}</sp>"),
           "## 预算\n\n| 名称 | b |\n| --- | --- |\n\nSay it"),
    ODT: (lambda: opendocument('<text><h outline-level="2">年度</h><list><list-item><p>a<s/><a href="/b">b</a>'
                               "<annotation><p>no</p></annotation></p></list-item></list></text>"),
          "## 年度\n\n- a [b](http://a.test/b)"),
    ODS: (lambda: opendocument('<spreadsheet><table name="一月"><table-row><table-cell number-columns-repeated="2"/>'
                               '<table-cell><p>7</p></table-cell>'
                               '<table-cell number-columns-repeated="16000"/></table-row>'
                               '<table-row number-rows-repeated="1000000"><table-cell/></table-row>'
                               "</table></spreadsheet>"),
          "## 一月\n\n|  |  | 7 |\n| --- | --- | --- |"),
    ODP: (lambda: opendocument('<presentation><page><frame class="title"><p>年度</p></frame><frame><p>a</p></frame>'
                               "</page></presentation>"), "## 年度\n\na"),
    EPUB: (lambda: epub("<h1>一</h1><p>a<br/><a href='c%201.xhtml'>b</a></p>", "<script/><h1>二</h1>"),
           "# 一\n\na  \nb\n\n# 二"),
}  # fmt: skip


@pytest.mark.parametrize("media_type", FORMATS)
def test_office_files_and_books(media_type):
    make, markdown = FORMATS[media_type]
    document = read(make(), media_type)
    assert (document.problem, document.markdown, document.title) == (None, markdown, "预算")


@pytest.mark.parametrize(
    ("encoding", "declared"), [("utf-8", ""), ("utf-16", ""), ("gbk", ""), ("gbk", "; charset=gbk")]
)
def test_plain_text_is_decoded_and_unwrapped(encoding, declared):
    first, second = "我们在这里介绍如何安装和管理系统里面常用的软", "件包。"
    body = f"{first}\r\n{second}\r\n\r\n# <b>\r\n\r\nname   size\r\n".encode(encoding)
    document = read(body, "text/plain", "text/plain" + declared)
    assert document.markdown == f"{first}{second}\n\n\\# \\<b>\n\n```\nname   size\n```"


def test_markdown_is_written_anew():
    source = '---\nauthor: "Ann"\n---\n# 茶\n\n[a](b) <script>x()</script>[c](javascript:x())\n\n```sh\nls\n```\n'
    document = read(source.encode(), "text/markdown")
    assert document.markdown == "# 茶\n\n[a](http://a.test/d/b) [c]\\(javascript:x())\n\n```sh\nls\n```"
    assert (document.title, document.author) == ("茶", "Ann")


def test_csv_is_a_table():
    assert read('名称;b\n"1;\n2";3\n'.encode(), "text/csv").markdown == "| 名称 | b |\n| --- | --- |\n| 1;<br>2 | 3 |"


@pytest.mark.parametrize("start", ["", "Prices, in euros\r\n\r\n", "sep=;\r\n"])
def test_csv_as_it_is_saved(start):
    long = "word " * 40_000 + "end"
    assert read(f'{start}a;b\r\n1,5;"{long}"\r\n2;3'.encode(), "text/csv").text.endswith(f"a\tb\n1,5\t{long}\n2\t3")
    assert read(b"tea,discount,price\nSencha,,12", "text/csv").text.endswith("\nSencha\t\t12")


@pytest.mark.parametrize("media_type", ["text/plain", "text/markdown", "text/csv"])
@pytest.mark.parametrize(("encoding", "mentioned"), [("utf-8", "gbk"), ("gbk", "utf-8")])
def test_a_text_that_mentions_a_charset_declares_none(media_type, encoding, mentioned):
    sentence = "我们在这里介绍如何声明网页的编码"
    assert sentence in read(f"`<meta charset={mentioned}>` {sentence}".encode(encoding), media_type).text


def edited(body, edit):
    """`edit` gives a member's new content, or None to leave it out."""
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        members = {name: edit(name, archive.read(name)) for name in archive.namelist()}
    return zipped({name: content for name, content in members.items() if content is not None})


def sheet_of(value, code):
    book, packed = Workbook(), io.BytesIO()
    book.active["A1"], book.active["A1"].number_format = value, code
    book.create_sheet("second")["A1"] = "last"
    book.save(packed)
    return packed.getvalue()


SHOWN = [
    (0.125, "0.0%", "12.5%"), (2450.5, '"€"#,##0.00', "€2,450.50"), (420, "00000", "00420"), (2.675, "0.00", "2.68"),
    (-1234.5, "[$¥-804]#,##0.00", "-¥1,234.50"), (-5, "#,##0_);[Red](#,##0)", "(5)"), (0, '0;-0;"nil"', "nil"),
    (-0.001, "0.0", "0.0"), (12345678, '0.0,,"M"', "12.3M"), (99999, "0.00E+00", "1.00E+05"), (1.25, "# ?/?", "1 1/4"),
    (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"), ("a", '@" kg"', "a kg"), (True, "General", "TRUE"),
    (45000, 'yyyy"年"m"月"d"日" aaaa', "2023年3月15日 星期三"), (45000.6, "d-mmm-yy h:mm AM/PM", "15-Mar-23 2:24 PM"),
    (1.5, "[h]:mm", "36:00"), (0.25, "hh:mm:ss.0", "06:00:00.0"), (45000, "mm-dd-yy", "2023-03-15"), (3, "0/0/", "3"),
]  # fmt: skip


@pytest.mark.parametrize(("value", "code", "shown"), SHOWN)
def test_a_cell_is_read_as_it_is_shown(value, code, shown):
    assert read(sheet_of(value, code), XLSX).text.split("\n")[1] == shown


def test_a_chinese_date_format_that_has_only_a_number():
    body = edited(sheet_of(45000, "0.00"), lambda name, part: part.replace(b'numFmtId="2"', b'numFmtId="31"'))
    assert "2023年3月15日" in read(body, XLSX).text


def test_strict_ooxml_is_read():
    def strict(name, part):
        return re.sub(
            rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006", rb"purl.oclc.org/ooxml/\1", part
        )

    assert read(edited(sheet_of(0.5, "0%"), strict), XLSX).text == "Sheet\n50%\nsecond\nlast"


def maths(name, **parts):
    return f"<{name}>{''.join(f'<{part}><r><t>{text}</t></r></{part}>' for part, text in parts.items())}</{name}>"


def test_equations_are_tex():
    start = '<oMath xmlns="http://schemas.openxmlformats.org/officeDocument/2006/math">'
    inline = start + maths("f", num="1%", den="&lt;k") + maths("rad", deg="", e="x") + "</oMath>"
    alone = f"<oMathPara>{start}{maths('nary', sub='0', sup='', e='y')}{maths('d', e='z')}</oMath></oMathPara>"
    paragraphs = f"<p><r><t>So </t></r>{inline}</p><p>{alone}</p>"
    expected = "So $\\frac{1\\%}{< k}\\sqrt{x}$\n\n$$\\int_{0} y(z)$$"
    assert read(docx(paragraphs), DOCX).markdown == expected
    assert read(pptx(f"<sp>{paragraphs}</sp>", "", ""), PPTX).markdown == expected
    formula = '<math xmlns="http://www.w3.org/1998/Math/MathML"><mfrac><mi>a</mi><mn>2</mn></mfrac></math>'
    text = '<c><body><p>So <frame><object href="./Object 1"/></frame></p></body></c>'
    assert read(zipped({"content.xml": text, "Object 1/content.xml": formula}), ODT).markdown == "So $\\frac{a}{2}$"


@pytest.mark.parametrize("content", [None, "<cut"])
def test_a_lost_chapter_slide_or_sheet_costs_only_itself(content):
    slides = pptx(f"<sp>{words('first')}</sp>", f"<sp>{words('last')}</sp>", "")
    cases = [(PPTX, slides, "ppt/slides/2.xml", "slides")]
    if content is None:
        cases += [(EPUB, epub("first", "last"), "book/c 0.xhtml", "chapters")]
        cases += [(XLSX, sheet_of("first", "@"), "xl/worksheets/sheet1.xml", "sheets")]
    for media_type, body, lost, noun in cases:
        document = read(edited(body, lambda name, part, lost=lost: content if name == lost else part), media_type)
        assert document.text.endswith("last")
        assert document.problem == f"1 of its 2 {noun} is missing or damaged"


def test_cdata_in_a_book_is_text():
    chapter = "<style>/*<![CDATA[*/ a > b {} /*]]>*/</style><!-- <![CDATA[ --><pre><![CDATA[a<b/> && <body>]]></pre>"
    assert read(epub(chapter), EPUB).text == "a<b/> && <body>"


def test_a_long_document_is_cut_short_and_says_so(monkeypatch):
    monkeypatch.setattr("crawler_project.documents.markup._MAX_TAGS", 30)
    document = read(b"a,b\n" * 100, "text/csv")
    assert 5 < document.text.count("a\tb") < 10
    assert "only its start" in document.problem


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<33><33>]"
UNREADABLE = [
    (PDF, b"%PDF-1.4 cut", "damaged"),
    (PDF, pdf(pdf_text("a"), trailer=LOCK), "encrypted"),
    (PDF, pdf(PDF_PICTURE), "only scanned"),
    (DOCX, b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    (ODT, opendocument("", "<encryption-data/>"), "encrypted"),
    (EPUB, epub("a", encrypted="book/c%200.xhtml"), "encrypted"),
    ("image/png", b"", "not a kind"),
    *((kind, body, "damaged") for kind in ZIPPED for body in (b"PK cut", zipped({"a": "b"}))),
]


@pytest.mark.parametrize(("media_type", "body", "problem"), UNREADABLE, ids=range(len(UNREADABLE)))
def test_an_unreadable_document_gives_its_reason(media_type, body, problem):
    document = read(body, media_type)
    assert document.problem.startswith(problem)
    assert document.text == document.markdown == ""


def test_a_zip_bomb_is_not_unpacked():
    bomb = zipped({"content.xml": bytes(11_000_000)})
    assert {read(bomb, media_type).problem for media_type in ZIPPED} == {"a zip bomb"}


def test_a_document_cannot_include_a_local_file(tmp_path):
    (tmp_path / "private").write_text("secret")
    content = f'<!DOCTYPE c [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]><c><body><p>a&e;b</p></body></c>'
    assert read(zipped({"content.xml": content}), ODT).text == "ab"


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, "crawler_project.documents.pdf", raising=False)
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    assert "needs the documents extra" in read(pdf(""), PDF).problem


def test_a_sheet_shows_its_cells_however_far_they_lie():
    book, packed = Workbook(), io.BytesIO()
    for number in range(300):
        book.active.append([f"a_x000D_\nb{number}", datetime(2020, 4, 5)])
        book.active.cell(number + 1, 2).number_format = '[$-411]ggge"年"m"月"'
    book.active["XFD2"], book.active["XFD2"].number_format = 5, "0.00 EUR"
    book.save(packed)
    document = read(packed.getvalue(), XLSX)
    assert (document.text.split("\n")[2], document.problem) == ("a b1\t令和2年4月\t5.00 EUR", None)


def test_a_hidden_open_sheet_is_left_out():
    cell = "<table-row><table-cell><p>{}</p></table-cell></table-row>"
    sheets = f'<table name="A">{cell.format(1)}</table><table name="B" style-name="off">{cell.format(2)}</table>'
    styles = '<style name="off"><table-properties display="false"/></style>'
    assert read(opendocument(f"<spreadsheet>{sheets}</spreadsheet>", styles=styles), ODS).text.split() == ["A", "1"]


def test_an_open_text_keeps_its_sentence_whole_around_a_note_and_counts_its_lists():
    note = "<note><note-citation>1</note-citation><note-body><p>Or gas.</p></note-body></note>"
    item = '<list style-name="n" continue-numbering="true"><list-item><p>Step</p></list-item></list>'
    styles = '<list-style name="n"><list-level-style-number level="1" num-format="1"/></list-style>'
    document = read(opendocument(f"<text>{item}<p>Wood{note} is burnt.</p>{item}</text>", styles=styles), ODT)
    assert document.markdown.replace("\\", "") == "1. Step\n\nWood[1] is burnt.\n\n2. Step\n\n[1] Or gas."


def test_a_filled_form_has_its_values():
    entry = "<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Ann Lee)/F 4/Rect[80 715 200 730]/DA(/Helv 10 Tf 0 g)>>"
    form = pdf(pdf_text("Name:"), catalog="/AcroForm<</Fields[7 0 R]>>", page="/Annots[7 0 R]", more=[entry])
    assert read(form, PDF).text.split() == ["Name:", "Ann", "Lee"]


def test_the_letters_of_an_arabic_ligature_keep_their_order():
    letters = "3 beginbfchar <61> <0645> <62> <06440627> <63> <0633> endbfchar"
    table = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange {letters} endcmap"
    font = "/F3<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 7 0 R>>"
    stream = f"<</Length {len(table)}>>\nstream\n{table}\nendstream"
    assert read(pdf("BT /F3 10 Tf 20 720 Td (abc) Tj ET", fonts=font, more=[stream]), PDF).text == "سلام"
