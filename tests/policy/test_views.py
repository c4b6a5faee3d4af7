"""Views of an unknown application are skipped on evidence, and no real page with them."""

import itertools
import re
import time
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.support.crawler import wait_until
from tests.support.server import Reply, image, page, redirect, text

DISOWNED = "<meta name=robots content='noindex, nofollow'>"
STORIES = 40
RARE = 23  # the one story that differs


def prose(n, part=""):
    return f"<p>{f'Kiln{n}{part} is fired at dawn by potter{n * 7}. ' * 10}</p>"


def story(n, head=""):
    return f"<title>Story {n}</title>{head}<h1>Story {n}</h1>{prose(n)}"


def application(target, answer, count=STORIES, footer=lambda: ""):
    """Each story links to `target`. `answer` gives any other page, from the story's number and the path."""

    def with_link(n, body):
        return f"{body}<p><a href='{target.format(n=n)}'>More</a></p>{footer()}" if isinstance(body, str) else body

    def any_page(hit):
        if not (number := re.search(r"\d+", hit.path)):
            return Reply(status=404)
        n = int(number[0])
        return with_link(n, story(n) if hit.path == f"/s/{n}" else answer(n, hit.path))

    return {"/": page(*(f"/s/{n}" for n in range(count))), "*": any_page}


def copy(n, path):
    return story(n)


def history(n, path):
    older = int(path.rpartition("=")[2]) + 1
    return f'{DISOWNED}<title>Changes of {n}</title><p>Change {older - 1}.<a href="/s/{n}?x=h&k={older}">Older</a>'


def for_printing(n, path):
    return story(n, f"<link rel=canonical href=/s/{n}>") + "<div>Printed from our site</div>"


VIEWS = {
    "a copy": ("/s/{n}?x=p", copy),
    "a copy for each of many values": ("/s/{n}?post={n}7", copy),
    "a copy that names its page": ("/s/{n}/print", for_printing),
    "an endless history that the site disowns": ("/s/{n}?x=h&k=1", history),
    "a way back": ("/s/{n}?x=b", lambda n, path: redirect(f"/s/{n}")),
    "a form with a return address": ("/enter?next=/s/{n}", lambda n, path: Reply("<input type=password>")),
    "data that is not kept": ("/s/{n}.json", lambda n, path: text("{}", "application/json")),
}


@pytest.mark.parametrize("name", VIEWS)
def test_views_are_learnt(crawl, serve, name):
    site = serve(application(*VIEWS[name]))
    assert "(FOLLOW_VIEWS=True follows them)" in crawl(site, MAX_PAGES=500).log
    assert {f"/s/{n}" for n in range(STORIES)} <= crawl.saved(site)
    assert len(set(site.asked())) <= 1 + STORIES + 18


def test_a_clock_is_told_from_content_by_asking_twice(crawl, serve):
    site = serve(application("/s/{n}?x=p", copy, footer=lambda: f"<footer>Made at {time.time_ns()}</footer>"))
    crawl(site, "-o", "items.jsonl")
    assert len(site.asked()) == 1 + STORIES + 6 + 1
    assert len((crawl.work / "items.jsonl").read_text().splitlines()) == 1 + STORIES + 6


def test_a_number_beside_a_clock_is_content(crawl, serve):
    def answer(hit):
        data = f"<script>const page = {{now: {time.time_ns()}, data: [{len(hit.path)}]}}</script>"
        return f"{story(hit.path[3:].partition('?')[0])}<a href=?x=a>More</a>{data}"

    site = serve({"/": page(*(f"/s/{n}" for n in range(12))), "*": answer})
    crawl(site, SITEMAPS=False)
    assert len(crawl.saved(site)) == 1 + 2 * 12


def test_a_second_answer_that_fails_leaves_the_first(crawl, serve):
    def answer(hit):
        return f"<p>Weight {len(hit.path)}<a href=?x=a>More</a>" if hit.number == 1 else Reply(status=503)

    site = serve({"/": answer, "/?x=a": answer})
    crawl(site, RETRY_TIMES=0)
    assert len(site.hits_on("/?x=a")) == 2
    assert crawl.rows(site)["/?x=a"].state == "saved"


def rarely(usual, rare):
    return lambda n, path: rare(n, path) if n == RARE else usual(n, path)


def with_(more):
    return lambda n, path: image(path) if path.endswith("png") else story(n) + more.format(n=n)


def stub(n, path):
    return f"<title>Story {n}</title><p>No reviews yet."


def review(n, path):
    return f"<title>Story {n}</title><p>Its handle came off."


REAL = {
    "one number": ("/s/{n}?x=a", with_("<p>It weighs {n}00 g")),
    "a picture": ("/s/{n}?x=a", with_("<img src=/i/{n}.png>")),
    "a picture that has the page's parameter": ("/s/{n}?x=a", with_("<img src=/plot.png?n={n}&x=a>")),
    "a video's id": ("/s/{n}?x=a", with_("<lite-video name=v{n}></lite-video>")),
    "a chart": ("/s/{n}?x=a", with_("<svg><rect height={n} /></svg>")),
    "a frame": ("/s/{n}?x=a", with_("<iframe src=https://video.test/{n}></iframe>")),
    "a link": ("/s/{n}?x=a", with_("<a href=https://shop.test/{n}></a>")),
    "data in a script": ("/s/{n}?x=a", with_("<script type=application/json>[{n}7]</script>")),
    "its own text, whatever the site says": (
        "/s/{n}?x=a", lambda n, path: f"{DISOWNED}<link rel=canonical href=/s/{n}>{prose(n, 'b')}"
    ),
    "stubs": ("/s/{n}?tab=reviews", rarely(stub, review)),
    "stubs that robots may follow": (
        "/s/{n}?tab=reviews", rarely(lambda n, path: "<meta name=robots content=noindex>" + stub(n, path), review)
    ),
    "stubs that name their page": (
        "/s/{n}?tab=reviews", rarely(lambda n, path: f"<link rel=canonical href=/s/{n}>{stub(n, path)}", review)
    ),
    "stubs below the whole story": ("/s/{n}?tab=reviews", rarely(with_("<p>No reviews yet."), review)),
    "such stubs that name their page": (
        "/s/{n}?tab=reviews", rarely(with_("<link rel=canonical href=/s/{n}><p>No reviews yet."), review)
    ),
    "answers that are no pages": ("/s/{n}?tab=reviews", rarely(lambda n, path: Reply(status=403), review)),
    "a pager": ("/s/{n}?page=2", rarely(copy, review)),
}  # fmt: skip


@pytest.mark.parametrize("name", REAL)
def test_what_may_have_content_is_crawled_whole(crawl, serve, name):
    target, answer = REAL[name]
    site = serve(application(target, answer))
    crawl(site)
    assert {target.format(n=n) for n in range(STORIES)} <= set(site.asked())
    assert target.format(n=RARE) in crawl.saved(site)


@pytest.mark.parametrize("rare", ["x=errata", "x=2"])
def test_copies_say_nothing_of_a_value_that_they_lack(crawl, serve, rare):
    usual = "x=p" if rare == "x=errata" else "x=1"
    site = serve(application("/s/{n}?" + usual, copy))
    site.pages["/"] += f"<a href=/s/3?{rare}>Rare</a>"
    site.pages[f"/s/3?{rare}"] = review(3, "")
    crawl(site)
    assert f"/s/3?{rare}" in crawl.saved(site)
    assert ("view" in crawl.reasons().values()) == (rare == "x=errata")


def test_copies_of_one_stub_prove_nothing(crawl, serve):
    reviews = [f"/reviews?item={n}" for n in range(STORIES)]
    site = serve({"/": page("/reviews", *reviews), reviews[RARE]: "<p>It broke.", "*": "<p>No reviews yet."})
    crawl(site)
    assert set(reviews) <= crawl.saved(site)


FILTERS = {"colour": ["red", "blue", "green"], "size": ["s", "m", "l"], "glaze": ["ash", "salt"], "sale": ["1"]}
GOODS = [
    {"id": n, **{key: values[n // (place + 1) % len(values)] for place, (key, values) in enumerate(FILTERS.items())}}
    for n in range(72)
]


def shop(most=None, all_keys=False):
    """A list with filters, sorts and a pager, which shows `most` goods at most."""

    def listing(hit):
        chosen = {key: value for key, value in parse_qsl(hit.path.partition("?")[2]) if value != "0"}
        number = int(chosen.pop("page", 1))

        def link(label, **change):
            query = (dict.fromkeys([*FILTERS, "sort"], "0") if all_keys else {}) | chosen | change
            return f"<a href='/shop?{urlencode(query)}'>{label}</a>"

        found = [good for good in GOODS if all(good.get(key, value) == value for key, value in chosen.items())]
        found.sort(key=lambda good: (good.get(chosen.get("sort", "")[3:]) or "", good["id"]))
        found = found[:most]
        choices = [(key, value) for key, values in FILTERS.items() for value in values]
        choices += [("sort", f"by_{key}") for key in FILTERS]
        rows = (f"<li><a href=/good/{good['id']}>Jar {good['id']}</a> £{good['id'] + 10}" for good in found)
        return (
            f"<title>Shop</title><h1>{len(found)} goods</h1>"
            + "".join(f"<p>{link(value, **{key: value})} ({len(found) // 2})" for key, value in choices)
            + f"<ul>{''.join(itertools.islice(rows, number * 12 - 12, number * 12))}</ul>" * bool(found)
            + "<div>We are sorry, but nothing in our shop matches all of your wishes.</div>" * (not found)
            + f"<div>{link('Next', page=number + 1)}</div>" * (number * 12 < len(found))
        )

    return {"/": page("/shop"), "*": lambda hit: listing(hit) if hit.path.startswith("/shop") else prose(7, hit.path)}


def goods(crawl, site):
    return sum(path.startswith("/good/") for path in crawl.saved(site))


@pytest.mark.parametrize("all_keys", [False, True])
def test_filters_and_sorts_in_combination_end_soon(crawl, serve, all_keys):
    site = serve(shop(all_keys=all_keys))
    crawl(site)
    assert goods(crawl, site) == len(GOODS)
    assert len(site.asked()) < 3.5 * len(GOODS)


def test_filters_are_combined_where_only_they_lead_to_some_goods(crawl, serve):
    site = serve(shop(most=2))
    crawl(site)
    twos = {(good["colour"], good["size"], good["glaze"]): [] for good in GOODS}
    for good in GOODS:
        twos[good["colour"], good["size"], good["glaze"]].append(f"/good/{good['id']}")
    assert {path for paths in twos.values() for path in paths[:2]} <= crawl.saved(site)


def test_combinations_with_numbers_of_their_own_are_all_fetched(crawl, serve):
    def table(hit):
        chosen = dict(parse_qsl(hit.path.partition("?")[2]))
        links = (f"?{urlencode(sorted((chosen | {key: n}).items()))}" for key in ("league", "year") for n in range(5))
        rows = (f"<tr><td><a href=/team/{n}>Team {n}</a><td>{hash((hit.path, n)) % 999}" for n in range(8))
        return page(*links, extra=f"<table>{''.join(rows)}</table>")

    site = serve({"*": lambda hit: "<p>A team" if hit.path.startswith("/team") else table(hit)})
    crawl(site, SITEMAPS=False)
    assert {f"/?league={a}&year={b}" for a in range(5) for b in range(5)} <= crawl.saved(site)


@pytest.mark.parametrize("row", ["<li><a href=/ann>Ann</a> ({n}1)<li><a href=/bo>Bo</a> ({n}2)", "<p>Phone {n}07"])
def test_a_drop_downs_choices_with_numbers_of_their_own_are_all_fetched(crawl, serve, row):
    form = f"<form><select name=town>{''.join(f'<option>{n}' for n in range(1, 20))}</select></form>"

    def town(hit):
        others = "".join(f"<div><a href=/{name}>{name}</a></div>" for name in sorted("abc", reverse="?" in hit.path))
        return form + others + row.format(n=hit.path.partition("=")[2])

    site = serve({"/": town, **{f"/?town={n}": town for n in range(1, 20)}, "*": "Another page"})
    crawl(site, SITEMAPS=False)
    assert "view" not in crawl.reasons().values()


def test_menus_that_lead_down_to_content_are_all_followed(crawl, serve):
    levels = {"region": ["north", "south", "east", "west"], "year": range(2020, 2024), "month": ["jan", "jul"]}

    def menu(hit):
        chosen = dict(parse_qsl(hit.path.partition("?")[2]))
        key = next((key for key in levels if key not in chosen), None)
        choices = (f"<li><a href='/?{urlencode(chosen | {key: value})}'>{value}</a>" for value in levels.get(key, ()))
        return "".join(choices) or f"<p>{' '.join(f'w{hash((hit.path, n)):x}' for n in range(40))}"

    site = serve({"*": menu})
    crawl(site, SITEMAPS=False)
    assert sum("month" in path for path in crawl.saved(site)) == 4 * 4 * 2


def test_a_refresh_of_the_same_site_asks_for_the_same(crawl, serve):
    site = serve(shop())
    crawl(site)
    asked = set(site.asked())
    site.forget()
    assert " 0 new" in crawl(site).log
    assert set(site.asked()) == asked


def test_the_result_is_the_same_for_any_order_and_number_of_workers(crawl, shared_crawl, serve):
    alone, together = serve(shop()), serve(shop(), delay=0.002)
    crawl(alone, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    first = shared_crawl.start(together)
    wait_until(together.asked)
    for worker in (shared_crawl.start(together), first):
        worker.finish()
    assert "view" in crawl.reasons().values()
    assert shared_crawl.saved(together) == crawl.saved(alone)


def test_doubtful_urls_come_last_and_outlast_a_stop(any_crawl, serve):
    site = serve(application("/s/{n}?x=p", copy))
    any_crawl(site, MAX_PAGES=STORIES + 3)
    assert not any("?" in path for path in site.asked()[: STORIES + 1])
    any_crawl(site)
    samples = {path for path in site.asked() if "?" in path}
    any_crawl(site)
    assert len(samples) == 6
    assert {path for path in site.asked() if "?" in path} == samples
    skipped = next(path for path, reason in any_crawl.reasons(site).items() if reason == "view")
    why = any_crawl.command("why", skipped).out
    assert "/s/*?x showed only what the crawl has" in why
    assert site.url(min(samples)) in why
    assert f"a link to it leads to {site.url(skipped.partition('?')[0])}" in why
    assert "-s FOLLOW_VIEWS=True" in why


def test_in_the_mirror_a_skipped_view_leads_to_its_page(crawl, serve):
    site = serve(application("/s/{n}?x=p#top", copy))
    crawl(site)
    skipped = next(path for path, reason in crawl.reasons(site).items() if reason == "view")
    crawl.command("export", "mirror", "copy")
    file = crawl.work / "copy" / crawl.rows(site)[skipped.partition("?")[0]].path.removeprefix("files/")
    assert re.search(f"href=.{re.escape(file.name)}#top", file.read_text())


def test_what_a_sitemap_lists_and_seeds_are_no_views(crawl, serve):
    site = serve(application("/s/{n}?x=p", copy))
    listed = [f"/s/{n}?x=p" for n in range(10)]
    site.pages["/sitemap.xml"] = lambda hit: text("\n".join(map(site.url, listed[1:])), delay=0.3)
    crawl(f"{site.url()} {site.url(listed[0])}")
    assert set(listed) <= crawl.saved(site)
    assert "view" in crawl.reasons().values()


def test_views_that_were_saved_stay_and_are_not_gone(crawl, serve):
    site = serve(application("/s/{n}?x=p", copy))
    crawl(site, FOLLOW_VIEWS=True)
    saved = crawl.saved(site)
    assert len(saved) == 1 + 2 * STORIES
    site.forget()
    assert "0 gone" in crawl(site).log
    assert crawl.saved(site) == saved
    assert len(site.asked()) == 1 + STORIES + 6


def test_a_long_queue_is_named_and_no_exclusion_is_suggested(crawl, serve):
    site = serve({"/": page(*(f"/t/{n}?colour=red" for n in range(200)), *(f"/p{n}x" for n in range(9))), "*": "text"})
    log = crawl(site, MAX_PAGES=2).log
    assert re.search(r"9\d% like \S+/t/0\?colour=red", log)
    assert "200 URLs may be views" in log
    assert "EXCLUDE_PATTERNS" not in log
