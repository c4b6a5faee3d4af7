"""What a search finds, and in what order, in one crawl of one site."""

import random
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler_project.search.index import Index, similar_groups
from crawler_project.search.pagerank import link_analysis
from crawler_project.search.results import search
from tests.support.crawler import Crawler
from tests.support.server import Reply, Site, page, redirect

pytestmark = pytest.mark.command


def prose(seed, count):
    """Words that no query has."""
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("bdfgkmptvz", k=7)) for _ in range(count))


def article(title, body, *links):
    return page(*links, title=title, extra=f"<h1>{title}</h1><p>{body}</p>")


def encoded(title, body, encoding):
    return Reply(f"<meta charset={encoding}><title>{title}</title><p>{body}".encode(encoding), "text/html")


STORY, TEMPLATE = prose("story", 300), prose("template", 900)
FARM = [f"/farm{n}" for n in range(25)]
LISTED = {
    "/gbk": encoded("安装", "如何管理软件包，以及Linux内核\n模块。我的猫", "gbk"),
    "/apart": encoded("其他", "软件和包装。在内，核心。模块与管理", "gbk"),
    "/big5": encoded("繁體", "作業系統的核心", "big5"),
    "/sjis": encoded("日本語", "東京タワーへ行きます", "shift_jis"),
    "/korean": encoded("한국어", "검색엔진을 만듭니다", "euc-kr"),
    "/latin": encoded("Accents", "Un CAFÉ près de la Straße", "windows-1252"),
    "/running": article("Athletes", "She was running between the libraries"),
    "/code": article("Code", "Call pg_dump, os.path.join() or HashMap in C++ with --verbose"),
    "/not-code": article("Prose", "A pg dump: join the path of the os, in C"),
    "/fox": article("One", "the quick brown fox, with sql"),
    "/docs/fox": article("Two", "the brown and quick fox"),
    "/chrome": "<nav>menuword</nav><div class=sidebar>sideword</div><ul><li>listword</ul><footer>footword</footer>"
    "<script>scriptword</script><div class=menu>soupword</div>",
    "/across": article("Drinks", "Serve it green</p><p>Tea of type int, with an_upper</p><p>lower_case"),
    "/within": article("Drinks", "Oolong <b>tea</b>"),
    "/wrapped": article("Wrapped", f"{prose(16, 248)} left right {prose(17, 248)}"),  # across two passages
    "/sections": article("Guide", "Start</p><h2 id=fill>Fill</h2><p>Water<h2 id=烧>Boil</h2><p>The samovar hums"),
    "/terms": "<dl><dt id=strip>strip<dd>Trims it<dt id=pad>pad<dd>Widens it</dl>",
    "/only-nav": "<nav>lonelyword</nav>",
    "/noindex": '<meta name=robots content="noindex"><p>secretword',
    "/noindex-header": Reply("secretword too", headers={"X-Robots-Tag": "noindex"}),
    "/escapes": article("Escapes", "escapeword \x1b[31m &lt;b&gt;bold&lt;/b&gt; [red]"),
    "/long": article("Long", f"{prose(1, 300)} The Needles lie here with {prose(2, 400)}"),
    "/deep": "<div>" * 100_000 + "deepword",
    "/in-body": article("Other", f"{prose(3, 50)} walrus {prose(4, 50)}"),
    "/in-heading": article("Another", f"{prose(5, 50)}<h2>walrus</h2>{prose(6, 50)}"),
    "/in-title": page(title="Walrus", extra=prose(7, 100)),
    "/story": article("Story", f"saga {STORY}"),
    "/story-copy": article("Story (print)", f"saga {STORY}"),
    "/story-dated": article("Story", f"saga {STORY} Printed on 2031-04-05 at noon"),
    **{f"/product{n}": article("Shop", f"{TEMPLATE} product {prose(n, 25)}") for n in range(4)},
    **{f"/{name}": article(name, f"{TEMPLATE} product {name}") for name in ("kettle", "toaster")},
    **{f"/picture{n}": page(title="Gallery", extra=f"<img alt='' src='data:,{n}'>") for n in range(2)},
    "/otter": article("Otters", f"An otter swims. {prose(8, 150)} The otter eats. {prose(9, 150)}"),
    "/stuffed": article("otter otter otter", "otter " * 300),
    "/stuffed-thinly": article("Otter", prose(10, 900) + " best cheap otter" * 40),
    "/stuffed-sentence": article("Otter", "Come and buy the very best otter that is on sale in town. " * 40),
    "/reference": article("Token", "".join(f"<dt>token.N{n}" for n in range(60))),
    "/mention": article("Mention", f"token {prose(15, 30)}"),
    "/heron": article("Heron", f"heron {prose(11, 80)}"),
    "/twin-a": article("Twin", f"lynx {prose(12, 40)}"),
    "/twin-b": article("Twin", f"lynx {prose(13, 40)}"),
    **{
        f"/hub{n}": page(
            "/heron", "/moved", title=n, extra='<a rel=nofollow href="/twin-a">a</a><a rel=nofollow href=/shy>b</a>'
        )
        for n in range(3)
    },
}
PAGES = LISTED | {
    "/": page(*LISTED, FARM[0]),
    "/moved": redirect("/moved-again"),
    "/moved-again": redirect("/twin-b"),
    "/shy": "only nofollow links lead here",
    "/farmed": article("Heron", f"heron {prose(14, 80)}", *FARM),
    **{path: article("Birds", f"heron {prose(path, 80)}", "/farmed", *FARM) for path in FARM},
}


class Crawled:
    def __init__(self, site, crawler):
        self.site, self.crawler, self.catalogue = site, crawler, crawler.catalogue()

    def results(self, text):
        return Index(self.crawler.folder).read_fresh(self.catalogue, lambda ranker: search(ranker, text, 100))

    def path(self, url):
        return unquote(url.removeprefix(self.site.url("")))

    def find(self, text):
        return [self.path(hit.passage.url) for hit in self.results(text).hits]

    def marked(self, text):
        return [piece for piece, is_match in self.results(text).hits[0].snippet.pieces() if is_match]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site, crawler = Site(PAGES), Crawler(tmp_path_factory.mktemp("search"))
    crawler(site)
    site.stop()
    crawled = Crawled(site, crawler)
    with crawled.catalogue:
        yield crawled


@pytest.mark.parametrize(("query", "paths"), {
    "软件包": "/gbk", "内核": "/gbk", "猫": "/gbk", "包": "/gbk /apart", "如何管理软件包": "/gbk", "安装": "/gbk",
    "内核模块": "/gbk", "linux内核": "/gbk", '"Linux内核"': "/gbk", "“以及 linux 内”": "/gbk", "软件 -内核": "/apart",
    "系統": "/big5", "タワー": "/sjis", "ﾀﾜｰ": "/sjis", "京": "/sjis", "검색": "/korean", "엔진": "/korean",
    "cafe PRES strasse": "/latin", "ｃａｆｅ\u0301": "/latin", "runs library": "/running",
    "pg_dump": "/code", "os.path.join": "/code", "os.path.join()": "/code", "path.join": "/code", "c++": "/code",
    "dump": "/code /not-code", "hashmap": "/code", "hash map": "/code", "--verbose": "/code",
    "quick brown": "/fox /docs/fox", '"quick brown"': "/fox", 'fox -"quick brown"': "/docs/fox",
    "fox -sql": "/docs/fox", '"quick fox': "/fox /docs/fox", "fox AND": "/docs/fox", "fox*": "/fox /docs/fox",
    "fox absentword": "", '"one one"': "", "-fox": "", "fox site:127.0.0.1": "/fox /docs/fox",
    "fox site:127.0.0.1/docs/": "/docs/fox", "fox -site:127.0.0.1/docs": "/fox", "site:127.0.0.1/docs": "/docs/fox",
    "fox site:example.com": "", "fox site:127.0.0.1:1": "", "fox site:[": "",
    "listword soupword": "/chrome", "menuword": "", "sideword": "/chrome", "footword": "/chrome", "scriptword": "",
    "系统": "/big5", "軟件包": "/gbk", "內核": "/gbk", '"oolong tea"': "/within",
    '"green tea"': "", "green tea": "/across",
    "green type:html": "/across", "green type:pdf": "", "green -type:HTML": "", "type:int": "/across",
    '"left right"': "/wrapped", '"upper lower"': "",
    "lonelyword": "/only-nav", "secretword": "/noindex /noindex-header", "deepword": "/deep",
}.items())  # fmt: skip
def test_a_query_finds_just_the_pages_that_it_should(crawled, query, paths):
    assert sorted(crawled.find(query)) == sorted(paths.split())


def test_words_are_found_apart_only_if_no_page_has_them_together(crawled):
    assert not crawled.results("管理软件").loose
    assert crawled.results("内核管理").loose
    assert crawled.find("内核管理") == ["/gbk"]
    assert crawled.find('"内核管理"') == []


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*'"-*^:(){}+._ 内', "site:", "NEAR", "OR", "fox", "\0", "\udc80"]) | st.text()))
def test_any_text_is_a_query(crawled, pieces):
    scores = [hit.score for hit in crawled.results("".join(pieces)).hits]
    assert scores == sorted(scores, reverse=True)
    assert all(score > 0 for score in scores)


def test_a_snippet_is_the_original_text_around_the_match(crawled):
    snippet = crawled.results("needle").hits[0].snippet.text
    assert "The Needles lie here with" in snippet
    assert len(snippet) < 230
    assert snippet[0] == snippet[-1] == "…"
    assert crawled.marked("needle") == ["Needles"]
    assert crawled.marked("cafe") == ["CAFÉ"]
    assert crawled.marked("软件包 猫") == ["软件包", "猫"]
    assert crawled.marked("内核模块") == ["内核 模块"]
    assert crawled.marked("os.path.join hash") == ["os.path.join", "HashMap"]


@pytest.mark.parametrize(("query", "meant"), {
    "samovra": "samovar", "Smaovar hmus": "samovar hums", '"quick brwon" -sqk': '"quick brown" -sqk',
    "librareis": "libraries", "samovar": "", "samovra walrus": "", "secretwrod": "secretword", "xyzzy": "",
}.items())  # fmt: skip
def test_a_misspelt_query_gets_a_suggestion_that_finds_something(crawled, query, meant):
    assert crawled.results(query).suggestion == meant


def test_a_result_links_to_its_section(crawled):
    links = [
        crawled.path(crawled.results(query).hits[0].passage.link) for query in ("samovar", "water", "start", "widens")
    ]
    assert links == ["/sections#烧", "/sections#fill", "/sections", "/terms#pad"]


def test_titles_and_headings_count_for_more_than_the_body(crawled):
    assert crawled.find("walrus")[2:] == ["/in-body"]


def test_like_pages_are_one_result_but_pages_that_share_a_template_are_not(crawled):
    stories = ["/story", "/story-copy", "/story-dated"]
    (hit,) = crawled.results("saga").hits
    assert sorted(map(crawled.path, [hit.passage.url, *hit.copies])) == stories
    assert crawled.find("saga noon") == ["/story-dated"]
    assert len(crawled.find("product")) == 6
    assert [sorted(map(crawled.path, group)) for group in similar_groups(crawled.catalogue)] == [stories]


def test_a_stuffed_page_does_not_outrank_the_real_answer(crawled):
    found = crawled.find("otter")
    assert found[0] == "/otter"
    assert len(found) == 4
    assert crawled.find("token") == ["/reference", "/mention"]


def test_a_link_farm_does_not_outrank_the_real_answer(crawled):
    found = crawled.find("heron")
    assert found[0] == "/heron"
    assert "/farmed" in found


def test_rank_passes_through_redirects_but_not_through_nofollow(crawled):
    analysis = link_analysis(crawled.catalogue)
    of = {path: analysis[row.id] for path, row in crawled.crawler.rows(crawled.site).items()}
    assert of["/twin-b"] == of["/heron"]
    assert of["/twin-b"][1] == 4
    assert of["/twin-a"] == (of["/fox"][0], 4)
    assert of["/shy"][0] < of["/fox"][0] / 10
    assert of["/farmed"][0] < of["/heron"][0]
    assert of["/farmed"][1] == len(FARM)
    assert sum(rank for rank, _ in of.values()) == pytest.approx(len(PAGES) - 2, rel=1e-3)
    assert crawled.find("lynx") == ["/twin-b", "/twin-a"]


def test_a_word_with_a_minus_is_not_taken_for_an_option(crawled):
    (hit,) = crawled.crawler.command("search", "fox", "-sql", "--json", "-html", "--limit", "5").json_lines()
    assert (crawled.path(hit["url"]), hit["title"], hit["copies"]) == ("/docs/fox", "Two", [])
    assert [hit["snippet"][start:end] for start, end in hit["marks"]] == ["fox"]
    assert hit["score"] > 0


def test_the_plain_output_marks_matches_and_keeps_crawled_text_harmless(crawled):
    out = crawled.crawler.command("search", "escapeword").out
    assert "1. Escapes" in out
    assert "**escapeword** [31m <b>bold</b> [red]" in out


@pytest.mark.parametrize(("arguments", "cause"), [((), "Say what"), (("fox", "--limit", "0"), "--limit")])
def test_bad_arguments_get_one_line(crawled, arguments, cause):
    log = crawled.crawler.command("search", *arguments, status=2).log
    assert cause in log
    assert log.count("\n") == 1
