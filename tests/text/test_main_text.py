"""Which part of a page is its main text."""

import json
import pickle
import random
import subprocess
import sys

import pytest

from crawler_project.text.model import MainText
from crawler_project.text.page import plain_page, read_page
from crawler_project.text.template import fingerprints, learn_template
from crawler_project.web.selectors import compile_selector

URL = "http://a.test/page"
ARTICLE = "<meta property=og:type content=article><title>Kilns | Daily</title>"


def prose(seed, count=40):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("bdfgkmptvz", k=6)) for _ in range(count)) + "."


def paragraphs(*texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def links(word, count=4):
    return "<ul>" + "".join(f"<li><a href=/{word}{n}>{word} number {n}</a>" for n in range(count)) + "</ul>"


def lines(html, url=URL, **options):
    return read_page(html, url, **options).text.split("\n")


STORY = [prose(n) for n in range(5)]


@pytest.mark.parametrize("evidence", [ARTICLE, "<div>2031年4月5日 10:00</div>"])
def test_an_article_loses_all_that_surrounds_it(evidence):
    html = f"""<nav>{links("menu")}</nav><div id=cookie-notice><p>{prose("cookies")}</div>
    <div class="layout sidebar-right"><div><h1>Kilns</h1>{evidence}<div class=byline>By A. Potter</div>
    <div>{paragraphs(*STORY[:3])}<div class=shareBar>Share this</div><p>Read: <a href=/b>{prose("b", 8)}</a></p>
    {paragraphs(*STORY[3:])}<h3>More news</h3>{links("related")}</div>
    <div id=comments><div class=comment>{paragraphs(prose("comment", 400))}</div></div></div>
    <div>{links("popular", 20)}</div></div><footer>Made at 10:00</footer>"""
    assert lines(html) == ["Kilns", *STORY]


def test_an_article_in_several_boxes_stays_whole():
    html = f"""{ARTICLE}<h1>Kilns</h1><div><div class=part>{paragraphs(*STORY)}</div><div class=ad>Buy</div>
    <div class=part><p>The end.</p><div class=social-embed><blockquote>Quoted</blockquote></div></div>
    <div><pre>fire()</pre></div></div>"""
    assert lines(html) == ["Kilns", *STORY, "The end.", "Quoted", "fire()"]


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize("name", ["post", "comment"])
def test_a_thread_keeps_every_post_and_name(head, name):
    posts = {"ann": " ".join(STORY), "bob": "Thanks!", "陈": "顶一下"}
    html = "".join(
        f"<div class={name}><div class=author>{who}</div><div class=body><p>{words}<p>Bye</div></div>"
        for who, words in posts.items()
    )
    assert lines(f"{head}<h1>Kilns</h1><div>{html}</div>") == [
        "Kilns", *(line for who, words in posts.items() for line in (who, words, "Bye")),
    ]  # fmt: skip


def test_a_thread_keeps_replies_that_are_built_unlike_its_first_post():
    html = f"<h1>窑</h1><div>2031-04-05</div><div>{paragraphs(*STORY)}</div><ul><li class=reply-item>顶一下</ul>"
    assert lines(html) == ["窑", "2031-04-05", *STORY, "顶一下"]


def test_a_listing_that_calls_itself_an_article_keeps_its_entries():
    found = lines(f"{ARTICLE}<div><h1>Kilns</h1><p>{STORY[0]}</div>{links('kiln', 30)}")
    assert found == ["Kilns", STORY[0], *(f"kiln number {n}" for n in range(30))]


def test_a_listing_keeps_every_entry():
    cards = "".join(
        f"<div class=card><h2><a href=/{n}>Pot {n}</a></h2><div class=meta>{n} coins</div></div>" for n in range(9)
    )
    found = lines(f"<div><h1>Pots</h1>{paragraphs(*STORY)}</div><div>{cards}</div>")
    assert found == ["Pots", *STORY, *(line for n in range(9) for line in (f"Pot {n}", f"{n} coins"))]


def test_a_manual_keeps_sections_that_are_named_like_surroundings():
    names = ["comments", "cookie-policy", "navigation", "footer"]
    sections = "".join(f"<section id={name}><h2>{name}</h2><p>{STORY[0]}</section>" for name in names)
    html = f"{ARTICLE}<meta name=generator content=Sphinx><main>{sections}{links('see', 1)}</main><div>Outside</div>"
    assert lines(html) == [*(line for name in names for line in (name, STORY[0])), "see number 0"]


@pytest.mark.parametrize(("html", "text"), [
    ("<nav>a</nav><div class=sidebar>b</div><ul><li>list</ul><footer>c</footer>"
     "<script>d</script><div class=menu>soup</div>",
     "list\nsoup"),
    (f"{ARTICLE}<p>Short.</p><div class=cookie-banner>{paragraphs(prose(1), prose(2))}</div>", "Short."),
    ("<nav>lonely</nav>", "lonely"),
    ("<frameset><frame src=a.html><noframes><body><p>Framed</p></body></noframes></frameset>", "Framed"),
    ("<body><p>a</p></body></html><p>late", "a\nlate"),
    ("<fieldset><legend>Saucer</legend><select><option>x</select></fieldset><ruby>茶<rt>chá</rt></ruby>", "Saucer\n茶"),
    ("<p>a<p style='display: none'>token<div role=tabpanel hidden>tab</div>", "a\ntab"),
    ("<p>a\x1bb&#x202e;c", "a\ufffdbc"), ("", ""), ("<!-- a -->", ""), ("[1]", "[1]"),
])  # fmt: skip
def test_small_pages(html, text):
    page = read_page(html, URL)
    assert (page.text, page.problem) == (text, None)


@pytest.mark.parametrize(("selector", "text"), [
    (".x", "menu\nb\nc"), ("//nav", "menu"), ("nav::text", "menu"), (".absent", "a\nb\nc"), ("count(//p)", "a\nb\nc"),
])  # fmt: skip
def test_a_selector_decides_where_it_matches(selector, text):
    html = "<nav class=x>menu</nav><p>a</p><div class=x>b<p class=x>c</p></div>"
    assert read_page(html, URL, selector=compile_selector(selector)).text == text


def test_facts_are_those_that_the_page_states():
    about = {"@graph": [{"@type": "NewsArticle", "author": [{"name": "陈"}, "Ann"], "datePublished": "2031-04-05"}]}
    page = read_page(
        "<html lang=zh-CN><title> 窑\n火 </title><meta name=Description content='On kilns'>"
        f"<script type=application/ld+json>{json.dumps(about)}</script><script type=application/ld+json>{{</script>"
        "<h1 id=a>窑</h1>",
        URL,
    )
    facts = ("窑 火", "zh-CN", "On kilns", "陈, Ann", "2031-04-05")
    assert page == MainText("# 窑", "窑", ["窑"], [], [(0, "a")], *facts, markdown_sections=[(0, "a")])
    assert MainText.from_dict(json.loads(json.dumps(page.to_dict()))) == page == pickle.loads(pickle.dumps(page))
    assert read_page("<svg><title>Icon</title></svg><p>By Ann, 2031-04-05", URL).to_dict().items() >= {
        ("title", None), ("author", None), ("date", None),
    }  # fmt: skip


LIMITS = {
    "nested too deeply": lambda: "<div>" * 100_000,
    "too large": lambda: "<table>" + "<tr><td>" * 310_000,
    "too many attributes": lambda: "<p " + " ".join(f"a{n}" for n in range(150_000)) + ">",
    "too many table cells": lambda: "<table><tr><th>" + "<td colspan=1000>" * 3000,
}


@pytest.mark.parametrize("problem", LIMITS)
def test_a_page_past_a_limit_is_read_plainly(problem):
    page = read_page(f"<title>T</title><p>top</p>{LIMITS[problem]()}bottom &lt;b>", URL)
    assert (page.title, page.text, page.markdown) == ("T", "top\nbottom <b>", "top\n\nbottom \\<b>")
    assert page.problem == problem


def test_deep_nesting_within_the_limit_keeps_its_structure():
    page = read_page("<ul><li><font>" * 600 + "<h2>deep</h2>", URL)
    assert (page.headings, page.problem) == (["deep"], None)
    assert len(page.markdown) < 100


def test_a_large_page_may_be_less_deep():
    assert read_page("<div>" * 300 + "word " * 100_000, URL).problem == "nested too deeply"


def test_plain_reading_drops_scripts_and_survives_cut_markup():
    assert plain_page("a<script>b</script><!-- c -->\n<td>d<br>e&#" + "1" * 5000 + "<p class='f").text == "a d\ne"


def site_page(number, content):
    return f"""<div class=a>Acme tools {links("menu")}</div><div class=b>{content}</div>
    <div class=c><p>Acme Ltd<p>Made on 2031-04-{number + 10} at 10:{number + 10}, request 9f3a{number:012}</div>"""


def reference(number):
    return f"""<h1>call{number}</h1><p>{prose(number)}<h2>Parameters</h2><p>None.<pre>import acme</pre>
    <table><tr><th>Price<th>Since<tr><td>{number} coins<td>1.0</table><div><h2>Returns</h2><p>Nothing.</div>"""


def test_a_site_shows_what_surrounds_its_pages():
    template = learn_template([fingerprints(site_page(number, reference(number))) for number in range(8)])
    html = site_page(11, reference(11))
    assert "Acme Ltd" in lines(html)
    assert lines(html, template=template) == lines(reference(11))


def test_versions_of_one_text_are_no_template():
    pages = [site_page(n, f"<h1>Copy {n}</h1></div><div>{paragraphs(*STORY)}") for n in range(8)]
    assert lines(pages[0], template=learn_template(map(fingerprints, pages))) == ["Copy 0", *STORY]


def test_a_tiny_site_or_copies_of_one_page_teach_nothing():
    few = [fingerprints(site_page(number, reference(number))) for number in range(3)]
    assert learn_template(few) == learn_template(few * 10) == learn_template([]) == frozenset()


def test_fingerprints_are_the_same_in_another_process():
    program = "from crawler_project.text.template import fingerprints; print(sorted(fingerprints('<p>a<p>茶')))"
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    assert len(json.loads(printed)) == 2
    assert set(json.loads(printed)) == fingerprints("<p>a<p>茶")


WIKI_TEXT = "<p>Der Tee wächst im Tal.</p><h2 id=toc>Inhalt</h2><p>Drei Minuten.</p>"


@pytest.mark.parametrize("html", [
    "<body class=mediawiki><div id=siteNotice>Spenden</div><h1 id=firstHeading>Tee</h1><div>Aus TeeWiki</div>"
    f"<a class=mw-jump-link href=#x>Zur Navigation springen</a><div id=mw-content-text>{WIKI_TEXT}"
    "<div class=printfooter>Abgerufen von</div></div>Zuletzt bearbeitet",
    "<meta name=generator content=DokuWiki><body><div class=trace>Zuletzt angesehen</div><main>"
    f"<div class=pageId><span>tee:assam</span></div><h1>Tee</h1>{WIKI_TEXT}"
    "<div class=secedit><form><button>Bearbeiten</button></form></div><div class=docInfo>Zuletzt geändert</div></main>",
    f"<main><h1>Tee</h1>{WIKI_TEXT}<div id=comments><div id=respond class=comment-respond><h2>Schreibe einen Kommentar"
    "</h2><form id=commentform><p>Deine Adresse bleibt geheim.</form></div></div></main>",
], ids=["mediawiki", "dokuwiki", "wordpress"])  # fmt: skip
def test_an_applications_furniture_goes_in_any_language(html):
    assert read_page(html, URL).text == "Tee\nDer Tee wächst im Tal.\nInhalt\nDrei Minuten."


def test_other_sites_keep_what_they_give_a_wikis_names():
    assert "line 3" in read_page("<h1>Error</h1><p>It failed.<div class=trace>line 3</div>", URL).text


WAITING = "<!--$?--><template id=B:{}></template>{}<!--/$-->"


@pytest.mark.parametrize("html", [
    f"<main><p>a</p>{WAITING.format(0, 'Loading…')}<p>d</p></main><div hidden id=S:0><p>b<p>c</div>",
    f"<main><p>a</p>{WAITING.format(0, '<!--$--><p>Loading</p><!--/$--><p>Wait</p>')}<p>d</p></main>"
    f"<div hidden id=S:0><p>b</p>{WAITING.format('a', '<p>Loading</p>')}</div>"
    '<div hidden id=S:a><template id="P:b"></template></div><div hidden id=S:b><p>c</div>',
    '<p>a</p><template id="pl-0-1"></template>Loading<!--pl-0-1--><p>d</p><template id=0-1><p>b<p>c</template>',
    "<p>a</p><x-y><template shadowrootmode=open><p>b</p></template><p>c</p></x-y><template>no</template><p>d",
    f"<p>a</p>{WAITING.format(0, '<p>b</p>')}<div id=S:1><p>c</p>{WAITING.format(1, '<p>d</p>')}</div>",
], ids=["react", "nested", "solid", "shadow", "never-sent"])  # fmt: skip
def test_a_streamed_page_is_read_as_the_browser_puts_it_together(html):
    assert lines(html) == ["a", "b", "c", "d"]


def test_a_shop_loses_its_controls_and_keeps_every_price():
    cards = "".join(
        f"<li><h2><a href=/{n}>Pot {n}</a></h2><p>$9<p>In stock<p><a href=/cart/{n}>Add to cart</a><input name=n>"
        for n in range(9)
    )
    html = f"""<p>Free delivery</p><h1>Pots</h1><div class=wide><p>{STORY[0]}</div><div class=narrow><p>{STORY[0]}</div>
    <div><p><input type=checkbox>Red<p><input type=checkbox>Blue</div><div class=size-modal><p>Choose</div>
    <ul>{cards}</ul><div><h2>Related work</h2><p>{STORY[1]}</div><div><h2>You may also like</h2>{links("cup")}</div>"""
    entries = [line for n in range(9) for line in (f"Pot {n}", "$9", "In stock")]
    assert lines(html) == ["Pots", STORY[0], *entries, "Related work", STORY[1]]


@pytest.mark.parametrize(("title", "reviews"), [("Pot", 0), ("Reviews of the pot", 15)])
def test_reviews_go_unless_the_page_is_about_them(title, reviews):
    said = paragraphs(*(f"Good {n}" for n in range(15)))
    found = lines(f"<title>{title}</title><h1>Pot</h1>{paragraphs(*STORY)}<div id=reviews>{said}</div>")
    assert found == ["Pot", *STORY, *(f"Good {n}" for n in range(reviews))]


def test_a_forum_keeps_each_post_with_its_name_and_date():
    posts = [("ann", "Why?"), ("陈", STORY[0]), ("ann", "+1"), ("bob", STORY[1]), ("陈", "顶"), ("ann", "顶")]
    html = "".join(
        f"""<div class=post><div class=side><p><a href=/user/{who}>{who}</a><p>Member<p>Posts: {n}7</div>
        <div class=when>2031-04-0{n + 1}</div><div class=text><p>{words}</div><div class=signature>Carpe diem</div>
        <div class=tools><a href=/reply/{n}>Reply</a></div></div>"""
        for n, (who, words) in enumerate(posts)
    )
    wanted = [line for n, (who, words) in enumerate(posts) for line in (who, f"2031-04-0{n + 1}", words)]
    assert lines(f"<h1>Kilns</h1>{html}", "http://a.test/forum/1") == ["Kilns", *wanted]


def test_text_that_follows_a_main_element_closed_too_soon_stays():
    story = [prose(n) for n in range(9)]
    assert lines(f"<main><h1>Kilns</h1></main><div>{paragraphs(*story)}</div>") == ["Kilns", *story]


def test_a_short_piece_of_news_introduces_no_headlines():
    html = f"<div><h1>窑</h1><div>2031年4月5日</div><div>{paragraphs(STORY[0], '完。')}</div></div>{links('news', 30)}"
    assert STORY[0] in lines(html)
    assert "news number 1" not in lines(html)


def test_a_forums_list_of_topics_keeps_every_title():
    titles = [
        f"How do I fire a {glaze} glaze without any cracks"
        for glaze in ["red", "blue", "green", "white", "black", "ash"]
    ]
    html = "".join(
        f"<div class=row><div class=title><a href=/{n}>{title}</a></div><div class=a>{prose(n)}</div><p>{n}</div>"
        for n, title in enumerate(titles)
    )
    assert set(titles) < set(lines(html, "http://a.test/forum/"))


def test_an_article_keeps_its_refrain_and_its_paid_part():
    html = f"""{ARTICLE}<h1>Kilns</h1><div><p>{STORY[0]}</p><div class=paywall>{paragraphs(*STORY[1:], STORY[1])}</div>
    <div><h3>About the author</h3><p>{prose("bio", 10)}</div></div>"""
    assert lines(html) == ["Kilns", *STORY, STORY[1]]
