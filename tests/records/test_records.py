"""RECORDS: from saved pages to rows, and from rows to files."""

import csv
import json

import openpyxl
import pytest

from crawler_project import open_crawl
from crawler_project.errors import BadSetting
from crawler_project.export import spreadsheets
from crawler_project.extract.extractor import Source
from crawler_project.records.setting import parse_records
from crawler_project.records.work import read_rows
from tests.support.finished import finished_crawl
from tests.support.server import Reply, image, page
from tests.support.system import ESCAPE_IN_A_TREE

URL = "http://shop.test/list/1"


def rows_of(html, fields, each=None):
    recipe = parse_records({"each": each, "fields": dict(zip("abcdef", fields, strict=False))})
    return read_rows(Source(html.encode(), "text/html; charset=utf-8", URL), recipe, ("data-original",))


def json_ld(value):
    return f'<script type="application/ld+json">{value if isinstance(value, str) else json.dumps(value)}</script>'


@pytest.mark.parametrize(("html", "selector", "value"), [
    ("<h2>\n 普洱 <b>茶</b>饼<!-- c -->!\n</h2>tail<h2>next", "h2", "普洱 茶饼!"),
    ("<div>a<br>b<p>c</p><p>d</p><script>go()</script><style>p{}</style>e</div>", "div", "a b c d e"),
    ("<p>\n <b>¥</b> 9 </p>", "p::text", "9"),
    ("", "p", None), ("<p></p>", "p", ""), ("<p>", "h2", None), ("<p>", ["h2"], []),
    ("<i>x</i><i> y</i>", ["i"], ["x", "y"]),
    ("<img src=' ../图.png' alt=a/b>", "img::attr(src)", "http://shop.test/%E5%9B%BE.png"),
    ("<img src=a.png alt=a/b>", "img::attr(alt)", "a/b"), ("<img src=''>", "//img/@src", ""),
    ("<base href=/b/><a href=x#y>", "//a/@href", "http://shop.test/b/x#y"),
    ("<img data-original=a.png>", "img::attr(data-original)", "http://shop.test/list/a.png"),
    ("<img srcset='/a 1x, /b 2x'>", "img::attr(srcset)", "http://shop.test/a 1x, http://shop.test/b 2x"),
    ("<meta property=og:image content=/a>", "meta::attr(content)", "http://shop.test/a"),
    ("<meta name=size content=1/2>", "meta::attr(content)", "1/2"),
    ("<i></i><i></i>", "count(//i)", "2"), ("<p>", "normalize-space(//h1)", None), ("<p>", "boolean(//p)", "true"),
    ("<p class='a b'>7", "//p[has-class('b') and re:test(., '[0-9]')]", "7"),
])  # fmt: skip
def test_what_a_match_gives(html, selector, value):
    assert rows_of(html, [selector]) == [[value]]


def test_a_template_is_no_record_unless_it_is_named_or_shown():
    html = "<template><p>blank</p></template><div><template shadowrootmode=open><p>shadow</p></template></div><p>plain"
    assert rows_of(html, ["."], "p") == [["shadow"], ["plain"]]
    assert rows_of(html, ["template p"]) == [["blank"]]


def test_selectors_start_at_the_record():
    html = "<h1>Teas</h1><dl><dt id=1><a>A</a></dt><dd>9</dd><dt id=2>B</dt><dd>8</dd></dl>"
    assert rows_of(html, ["@id", ".//a", "a", "following-sibling::dd[1]", "//h1"], "dt") == [
        ["1", "A", "A", "9", "Teas"],
        ["2", None, None, "8", "Teas"],
    ]


def test_json_ld_is_followed_through_graphs_lists_and_references():
    product = {
        "@type": ["Thing", "https://schema.org/Product"], "name": "Tea &amp; cup", "brand": {"name": "B"},
        "image": [{"name": "front", "url": "/a.png"}], "offers": [{"@id": "#o"}, {"sku": "008"}],
        "isRelatedTo": {"@type": "Product", "name": "Other", "color": "red"},
    }  # fmt: skip
    graph = json.dumps({"@graph": [{"@type": "WebPage", "mainEntity": product}]})
    html = json_ld("{broken") + json_ld(f"//<![CDATA[\n{graph}\n//]]>") + json_ld('{"@id":"#o","sku":"007","p":9.90};')
    names = [["jsonld:Product.name"], "jsonld:Product.brand", "jsonld:Product.image", ["jsonld:Product.offers.sku"]]
    assert rows_of(html, [*names, "jsonld:Product.offers.p", "jsonld:Product.color"]) == [
        [["Tea & cup"], "B", "http://shop.test/a.png", ["007", "008"], "9.90", None]
    ]


def test_a_record_never_gets_the_json_ld_of_another():
    first, second = {"@type": "Product", "sku": "1"}, {"@type": "Product", "sku": "2"}
    shop, fields = json_ld({"@type": "Store", "name": "S"}), ["jsonld:Product.sku", "jsonld:Store.name"]
    assert rows_of(f"{shop}<div>{json_ld(first)}</div><div></div>", fields, "div") == [["1", "S"], [None, "S"]]
    listed = json_ld({"@type": "ItemList", "itemListElement": [{"item": first}, {"item": second}]})
    assert rows_of(f"{shop}{listed}<div></div>", fields, "div") == [[None, "S"]]
    assert rows_of(f"{shop}{listed}<h1>T", [*fields, "h1"], "jsonld:Product") == [["1", "S", "T"], ["2", "S", "T"]]


@pytest.mark.parametrize(("value", "words"), [
    (None, "not set"), ("{", "JSON"), ("[1]", "JSON object"), ({"field": {}}, "did you mean fields"),
    ({"name": "h2"}, "go in fields"), ({"fields": ["h2"]}, "fields must be"), ({"fields": {"a": "h2["}}, "'a'.*CSS"),
    ({"fields": {"a": ["b", "i"]}}, "list of one"), ({"fields": {"a": 1}}, "'a'"), ({"fields": {"url": "a"}}, "link"),
    ({"fields": {"a": "jsonld:Product..sku"}}, "its properties"), ({"fields": {"OUTPUT_DIR": "shop"}}, "move it"),
    ({"pages": "(", "fields": {"a": "b"}}, "pages"), ({"each": "a::text", "fields": {"a": "b"}}, "gives text"),
    ({"each": "count(//a)", "fields": {"a": "b"}}, "gives text"),
])  # fmt: skip
def test_bad_records_get_one_line(value, words):
    with pytest.raises(BadSetting, match=rf"\ARECORDS.*{words}.*\Z"):
        parse_records(value)


NAMES = ["普洱茶", "007", "=1+1", "-5", "a\x1bb", "<r>& _x1200_x000D_</r>", "😀" * 20_000]
CARDS = "".join(f"<p><b>{name.replace('<', '&lt;')}</b><i>x</i><i>y</i></p>" for name in NAMES)
RECORDS = {"pages": "/商品/", "each": "p", "fields": {"名称": "b", "tags": ["i"], "link": "a::attr(href)", "typo": "u"}}


@pytest.fixture(scope="module")
def shop(request):
    pages = {
        "/": page("/商品/1", "/商品/2", extra="<p><b>Advert</b><img src=a.png>"), "/a.png": image(), "/商品/1": CARDS,
        "/商品/2": Reply("<p><b>镕</b><a href='?q=中'></a>".encode("gbk"), "text/html; charset=gbk"), "*": "other",
    }  # fmt: skip
    with finished_crawl(request, pages, MAX_DEPTH=1, EXTRACT={"old": "b::text"}, RECORDS=RECORDS) as (crawl, site):
        site.stop()
        yield crawl, site


@pytest.mark.command
def test_the_command_and_the_api_give_the_same_rows(shop, caplog):
    crawl, site = shop
    done = crawl.command("export", "records", "-", RECORDS=RECORDS)
    url = site.url("/%E5%95%86%E5%93%81/2")
    assert done.json_lines()[-1] == {"url": url, "名称": "镕", "tags": [], "link": f"{url}?q=%D6%D0", "typo": None}
    names = [name.replace("\x1b", ESCAPE_IN_A_TREE) for name in NAMES]
    assert [row["名称"] for row in done.json_lines()] == [*names, "镕"]
    assert "7 of 8  tags" in done.log
    assert done.log.count("WARNING") == 1
    assert "'typo' ('u') never matched" in done.log
    with open_crawl(crawl.folder) as opened:
        assert list(opened.records(RECORDS)) == done.json_lines()
        assert "'typo'" in caplog.text
        assert list(opened.records()) == done.json_lines()  # as the crawl was told
        assert list(opened.records(**RECORDS, only="/2$")) == done.json_lines()[-1:]
        for key in ("pages", "each"):
            assert not list(opened.records(RECORDS | {key: "absent"}))
            assert f"`{key}` ('absent') never" in caplog.text
        assert not list(opened.records(RECORDS | {"each": "tbody tr"}))
        assert "A browser adds tbody" in caplog.text


@pytest.mark.command
def test_a_page_that_fails_costs_no_other(shop, caplog):
    crawl, site = shop
    invalid_on_one_page = "//b[re:test('', substring('(', 1, . = 'Advert'))]"
    with open_crawl(crawl.folder) as opened:
        rows = list(opened.records(fields={"name": invalid_on_one_page}))
    assert [row["name"] for row in rows] == ["普洱茶", "镕"]
    assert f"{site.url()} was passed over" in caplog.text
    assert "1 page could not be read" in caplog.text


@pytest.mark.command
def test_spreadsheets_keep_text_as_text(shop, monkeypatch):
    crawl, _ = shop
    monkeypatch.setattr(spreadsheets, "MOST_ROWS", 6)
    sheet, book = crawl.work / "a.csv", crawl.work / "a.xlsx"
    with open_crawl(crawl.folder) as opened:
        said = ["\n".join(opened.export("records", path, records=RECORDS).lines()) for path in (sheet, book) * 2]
        shown = ["普洱茶", "007", "=1+1", "-5", "a\ufffdb", NAMES[5], "😀" * 16_383 + "…", "镕"]
        with sheet.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        assert [row["名称"] for row in rows] == [*shown[:2], "'=1+1", *shown[3:6], NAMES[6], "镕"]
        assert rows[0]["tags"] == "x | y"
        assert "1 cell gained an apostrophe" in said[0]
        assert "1 code such as 007" in said[0]

        saved = openpyxl.load_workbook(book)
        cells = [row[1] for part in saved for row in part.iter_rows(min_row=2)]
        assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in shown]
        assert [part["B1"].value for part in saved] == ["名称"] * 2
        assert "2 sheets" in said[1]
        assert "Cut to" in said[1]

        saved.properties.lastModifiedBy = "Somebody"
        saved.save(book)
        opened.export("jsonl", crawl.work / "urls.jsonl")
        for name in (book.name, "urls.jsonl", "a.xls"):
            with pytest.raises(BadSetting):
                opened.export("records", crawl.work / name, records=RECORDS)


@pytest.mark.command
def test_jsonl_applies_a_given_extract(shop):
    crawl, site = shop
    lines = crawl.command("export", "jsonl", "-", "--text", EXTRACT={"new": "img::attr(src)"}).json_lines()
    fields = {line["url"]: line["fields"] for line in lines}
    assert (fields[site.url()], fields[site.url("/a.png")]) == ({"new": ["a.png"]}, {})
    with open_crawl(crawl.folder) as opened, pytest.raises(BadSetting, match="EXTRACT: field 'a'"):
        opened.export("jsonl", "-", extract={"a": "["})
