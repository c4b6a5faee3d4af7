"""A row for each item: `key`, `follow` and `detail`, and how `suggest` fills them in."""

import tomllib

import pytest

from crawler_project import open_crawl
from crawler_project.errors import BadSetting
from crawler_project.records.setting import parse_records
from tests.support.finished import finished_crawl
from tests.support.server import page

pytestmark = pytest.mark.command

ABOUT = "This jar was thrown by hand and fired for two days, and it holds {} litres."


def listing(title, numbers, price=True):
    cards = (
        f"<li class=card><h3><a href=/p/{n}>{'青白绿红'[n % 4]} {n} celadon j…</a></h3>"
        + f"<b class=price>£{n + 5}.50</b>" * price
        for n in numbers
    )
    return f"<title>{title}</title><main><h1>{title}</h1><ul>{''.join(cards)}</ul></main>"


def product(n):
    related = "".join(f"<li class=other><h4><a href=/p/{k}>Jar {k}</a></h4><i class=price>£1</i>" for k in (0, 1, 2))
    return (
        f"<title>Jar</title><main><h1>{'青白绿红'[n % 4]} {n} celadon jar</h1><ul class=related>{related}</ul>"
        f"<p>{ABOUT.format(n)}</p><del class=cost>£91</del><p class=stock>{'In stock' if n else 'Sold out'}"
        f"<table><tr><th>Code<td>K{n}00</table><div>产地：龙泉{n}号窑</div></main>"
    )


def topic(numbers):
    posts = (
        f"<div class=post id=p{n}><span>By <a href=/#{n % 2}>user{n % 2}</a> on Jan. 5, 2031, 6:15 p.m.</span>"
        f"<div class=post-content>{'Thanks!' if n < 2 else f'I tried it {n} times.'}</div></div>"
        for n in numbers
    )
    return f"<title>Topic</title><h1>Topic</h1><div>{''.join(posts)}</div>"


def prices(city):
    rows = "".join(f"<tr><td>{n}<td>A large celadon jar from Longquan, number {n}<td>£{n + city}" for n in range(1, 9))
    return f"<title>City {city}</title><table><tr><th>ID<th>Product<th>Price{rows}</table>"


SHOP = {
    "/offers": listing("Offers", (7, 2, 5), price=False), "/all": listing("All", range(9)),
    **{f"/city/{n}": prices(n) for n in range(3)},
    **{f"/p/{n}": product(n) for n in range(8)}, "/t/1": topic(range(6)), "/t/2": topic(range(4, 9)),
}  # fmt: skip
LIST = {"each": ".card", "fields": {"link": "a::attr(href)", "price": ".price"}}


@pytest.fixture(scope="module")
def opened(request):
    with finished_crawl(request, {"/": page(*SHOP), **SHOP}) as (crawl, _), open_crawl(crawl.folder) as site:
        yield site


def test_an_item_is_one_row_with_the_fields_of_its_own_page(opened, caplog):
    rows = list(opened.records(LIST))
    assert (len(rows), "repeated" in caplog.text) == (12, False)
    rows = list(opened.records(LIST | {"key": "link", "follow": "link", "detail": {"code": "td", "all": ["h4"]}}))
    assert {row["code"]: row["price"] for row in rows} == {
        f"K{n}00" if n < 8 else None: f"£{n + 5}.50" for n in range(9)
    }
    assert [len(row["all"]) for row in rows] == [3] * 8 + [0]
    assert "no saved page for 1 row" in caplog.text


def test_rows_with_no_key_value_are_all_kept_and_repeats_without_a_key_are_counted(opened, caplog):
    assert len(list(opened.records(LIST | {"key": "price"}))) == 12
    assert len(list(opened.records(each=".card", fields={"name": "h3"}))) == 12
    assert "3 rows only repeated an earlier one" in caplog.text


@pytest.mark.parametrize(("more", "cause"), [
    ({"key": "lnik"}, "not one of the fields"), ({"detail": {"a": "b"}}, "detail needs follow"),
    ({"follow": "link", "detail": {"price": "b"}}, "in both"), ({"follow": "link", "detail": "b"}, "must be a table"),
])  # fmt: skip
def test_a_mistake_is_named(more, cause):
    with pytest.raises(BadSetting, match=cause):
        parse_records(LIST | more)


def test_suggest_follows_a_list_to_the_whole_names_and_the_rest(opened):
    suggestion = opened.suggest("/all")
    rows = {row["link"][-1]: row for row in opened.records(tomllib.loads(suggestion.toml)["RECORDS"])}
    wanted = {"title": "红 3 celadon jar", "price": "£8.50", "stock": "In stock", "code": "K300", "产地": "龙泉3号窑"}
    assert len(rows) == 9
    assert rows["3"].items() >= (wanted | {"description": ABOUT.format(3)}).items()
    assert rows["3"] == suggestion.rows[3]


def test_a_product_s_page_gives_a_row_for_each_product(opened):
    rows = list(opened.records(opened.suggest("/p/3").recipe))
    assert sorted(row["code"] for row in rows) == [f"K{n}00" for n in range(8)]
    assert "price" not in rows[0]


def test_a_post_is_one_row_with_its_date_and_no_title(opened):
    rows = list(opened.records(opened.suggest("/t/1").recipe))
    assert [row["id"] for row in rows] == [f"p{n}" for n in range(9)]
    assert ("title" in rows[0], "Jan. 5, 2031" in rows[0]["date"], "Thanks!" in rows[0].values()) == (False, True, True)


def test_rows_that_differ_in_a_price_are_never_merged_in_silence(opened, caplog):
    recipe = opened.suggest("/city/0").recipe
    assert len(list(opened.records(recipe))) == 24
    assert len(list(opened.records(recipe | {"key": "id"}))) == 8
    assert "16 rows had an earlier row's `key`" in caplog.text
