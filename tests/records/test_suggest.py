"""`suggest`, and the export that needs no recipe."""

import csv
import json
import tomllib
from collections import Counter

import pytest

from crawler_project import open_crawl
from crawler_project.extract.extractor import Source
from crawler_project.records.setting import parse_records
from crawler_project.records.structured import read_facts
from crawler_project.records.suggest.markup import Elsewhere
from crawler_project.records.suggest.work import draft_from
from crawler_project.records.work import read_rows
from tests.support.finished import finished_crawl
from tests.support.server import Reply, page

HOST = "http://shop.test"
WORDS = ["Assam", "Sencha", "Keemun", "Oolong", "Matcha", "Ceylon"]
MENU = "<div class=top><ul>" + "".join(f"<li><a href=/#s{n}>Section {n}</a>" for n in range(20)) + "</ul></div>"


def source(html):
    return Source(html.encode(), "text/html; charset=utf-8", HOST + "/")


def suggested_rows(html, other=None):
    """The rows of `other`, by the recipe that is drawn from `html`."""
    elsewhere = Elsewhere(5, Counter({f"Section {n}": 5 for n in range(20)}), Counter())
    draft = draft_from(source(MENU + html), elsewhere, ("data-src",))
    recipe = parse_records({"each": draft.each, "fields": draft.fields})
    return [dict(zip(draft.fields, row, strict=True)) for row in read_rows(source(MENU + (other or html)), recipe, ())]


def card(n):
    tags = "".join(f"<a class=tag href=/#t{k}>t{k}</a>" for k in range(n % 3))
    return (
        f'<div class="card {"odd" if n % 2 else "even"} item-{n}"><img src=blank.gif data-src=/{n}.png>'
        f"{'<span class=badge>Sale</span>' * (n % 3 == 0)}<h3><a href=/item/{n}>Pot {n}</a></h3>"
        f"<span class=pr><sup>€</sup>{n}.50</span>{tags}<a class=more href=/item/{n}>Read more</a></div>"
    )


def test_cards_in_the_rows_of_a_grid():
    rows = suggested_rows("".join(f"<div class=row>{card(n)}{card(n + 1)}{card(n + 2)}</div>" for n in (0, 3, 6)))
    assert len(rows) == 9
    assert rows[3]["badge"] == "Sale"
    assert rows[5] == {
        "title": "Pot 5", "badge": None, "price": "€5.50", "tags": ["t0", "t1"], "link": f"{HOST}/item/5",
        "image": f"{HOST}/5.png",
    }  # fmt: skip


@pytest.mark.parametrize(("around", "item", "more"), [
    ("<div class=list><ul>{}</ul></div>", "<li><span>[2031-04-0{n}]</span>{link}</li><li class=line></li>",
     {"date": "[2031-04-02]"}),
    ("<div id=news><ul>{}</ul></div>", "<li>·{link} 2031年4月{n}日</li>", {"date": "2031年4月2日"}),
    ("<table><tr><td><table width=600>{}</table></table>", "<tr><td>{link}<td>作者：陈{n}<td>04-0{n}",
     {"作者": "作者：陈2", "date": "04-02"}),
    ("<dl>{}</dl>", "<dt>{link}<dd>第{n}号", {"description": "第2号"}),
])  # fmt: skip
def test_chinese_lists(around, item, more):
    link = "<a href=/n/{n}.html title=关于第{n}届茶叶博览会的通知>关于第{n}届茶叶博览...</a>"
    rows = suggested_rows(around.format("".join(item.format(n=n, link=link.format(n=n)) for n in range(1, 9))))
    assert len(rows) == 8
    assert rows[1] == {"title": "关于第2届茶叶博览会的通知", "link": f"{HOST}/n/2.html", **more}


@pytest.mark.parametrize("head", [
    "<thead><tr><th>Tea's name<th>URL<th>价格</thead><tbody>", "<tr><th>Tea's name<th>URL<th>价格",
    "<tr><td colspan=3>Teas<tr><th>Tea's name<th>URL<th>价格", "<tr><td><b>Tea's name</b><td><b>URL</b><td><b>价格</b>",
])  # fmt: skip
def test_a_table_is_found_again_by_its_headings(head):
    table = f"<table>{head}" + "".join(f"<tr><td>{word}<td>u{n}<td>{n}" for n, word in enumerate(WORDS)) + "</table>"
    rows = suggested_rows(table, f"<table><tr><th>Day<th>From<th>To<tr><td>Monday<td>9<td>5</table>{table}")
    assert len(rows) == 6
    assert rows[1] == {"tea_s_name": "Sencha", "url_2": "u1", "价格": "1"}


def test_a_merged_cell_belongs_to_each_of_its_rows():
    body = "".join(f"<tr><td rowspan=2>{word}<td>small<td>{n}<tr><td>large<td>{n}0" for n, word in enumerate(WORDS))
    rows = suggested_rows(f"<table><tr><th>Tea<th>Size<th>Price{body}</table>")
    assert rows[3] == {"tea": "Sencha", "size": "large", "price": "10"}


def test_links_under_the_letters_of_an_index_are_the_items():
    groups = (
        f"<div class=letter><h3>{word[0]}</h3><ul><li><a href=/{word}>{word} tea</a></ul></div>" for word in WORDS
    )
    rows = suggested_rows(f"{''.join(groups)}".replace("Assam tea</a>", "Assam tea</a><li><a href=/A>Anji tea</a>"))
    assert [row["title"] for row in rows[:3]] == ["Assam tea", "Anji tea", "Sencha tea"]


def json_ld(text):
    return f'<script type="application/ld+json">{text}</script>'


def test_json_ld_nodes_with_one_id_are_one():
    html = json_ld('{"@type": "Product", "@id": "#p", "name": "Cup, ]", "color": ["red",], /* note */ }')
    html += json_ld(f'{{"@type": "Product", "@id": "{HOST}/#p", "color": "blue", "sku": "C7"}}')
    fields = {"a": "jsonld:Product.name", "b": "jsonld:Product.sku", "c": ["jsonld:Product.color"]}
    recipe = parse_records({"each": "jsonld:Product", "fields": fields})
    assert read_rows(source(html), recipe, ()) == [["Cup, ]", "C7", ["red", "blue"]]]
    careless = "".join(json_ld(f'{{"@type": "Product", "@id": "#p", "name": "{name}"}}') for name in "AB")
    assert read_rows(source(careless), recipe, ()) == [["A", None, []], ["B", None, []]]
    assert "name" not in read_facts(source(careless))


def test_the_title_of_a_job_is_kept_beside_that_of_its_page():
    row = read_facts(source("<title>Jobs</title>" + json_ld('{"@type": "JobPosting", "title": "Potter"}')))
    assert row == {"type": "JobPosting", "title": "Jobs", "JobPosting.title": "Potter"}


def test_microdata_is_structured_data_too():
    html = (
        "<div itemscope itemtype=https://schema.org/Product><h1 itemprop=name>壶</h1><img itemprop=image src=a.png>"
        "<p itemprop=offers itemscope><meta itemprop=price content=9.90>"
        "<link itemprop=availability href=https://schema.org/InStock></div>"
    )
    assert read_facts(source(html)) == {
        "type": "Product", "name": "壶", "image": f"{HOST}/a.png", "offers.price": "9.90",
        "offers.availability": "InStock",
    }  # fmt: skip


@pytest.fixture(scope="module")
def shop(request):
    def listing(*numbers):
        html = f"<title>茶壶</title>{MENU}<main>{''.join(map(card, numbers))}</main>"
        return Reply(html.replace("€", "￥").encode("gbk"), "text/html; charset=gbk")

    def item(n):
        about = [{"@type": "Organization", "name": "Shop"}, {"@type": "Product", "sku": n, "offers": {"price": "9"}}]
        return f"<title>Pot {n}</title>{MENU}{json_ld(json.dumps(about))}<aside>{card(0)}{card(1)}</aside>"

    pages = {
        "/": page("/商品/1", "/商品/2", "/商品/3", "/sale", "/about"), "/商品/1": listing(0, 1, 2, 3),
        "/商品/2": listing(4, 5, 6, 7), "/商品/3": listing(8), "/sale": listing(0, 3, 6), "/about": MENU + "<p>Pots",
        **{f"/item/{n}": item(n) for n in range(9)},
    }  # fmt: skip
    with finished_crawl(request, pages, ACCEPT_TYPE="text/html") as (crawl, site):
        site.stop()
        yield crawl, site


@pytest.mark.command
def test_the_printed_recipe_gives_each_item_of_the_site_once(shop):
    crawl, site = shop
    done = crawl.command("suggest", "/商品/1")
    assert "This page gives 4 rows" in done.log
    assert "￥2.50" in done.log
    (crawl.work / "recipe.toml").write_text(done.out, encoding="utf-8")
    rows = crawl.command("export", "records", "-", RECORDS="recipe.toml").json_lines()
    assert sorted(row["title"] for row in rows) == [f"Pot {n}" for n in range(9)]
    with open_crawl(crawl.folder) as opened:
        assert opened.suggest(site.url("/商品/1")).recipe == tomllib.loads(done.out)["RECORDS"]


@pytest.mark.command
def test_a_page_with_no_list_gets_one_line(shop):
    crawl, _ = shop
    assert "Found no list" in crawl.command("suggest", "/about", status=1).log
    assert "is not a saved page" in crawl.command("suggest", "/absent", status=2).log


@pytest.mark.command
def test_without_a_recipe_each_page_is_a_row(shop):
    crawl, site = shop
    with open_crawl(crawl.folder) as opened:
        rows = {row["url"]: row for row in opened.records()}
        opened.export("records", crawl.work / "pages.csv")
    assert len(rows) == 15
    assert rows[site.url("/about")]["sku"] is None
    assert rows[site.url("/item/4")] == {
        "url": site.url("/item/4"), "title": "Pot 4", "date": None, "author": None, "description": None,
        "language": None, "type": "Product", "sku": "4", "offers.price": "9",
    }  # fmt: skip
    with (crawl.work / "pages.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == [{k: v or "" for k, v in row.items()} for row in rows.values()]
