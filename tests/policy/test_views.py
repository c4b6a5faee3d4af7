"""Other views of a page are left out, and no real page with them."""

import re

import pytest

from crawler_project.policy.applications import applications
from crawler_project.policy.url_patterns import UrlPatterns
from tests.support.crawler import wait_until
from tests.support.server import Reply, image, page, redirect, text
from tests.support.system import words_of

NOINDEX = "<meta name=robots content=noindex>"
STORIES = 60


def prose(n, part=""):
    return f"<p>{f'Kiln{n}{part} is fired at dawn by potter{n * 7}. ' * 10}</p>"


def story(n, links, head=""):
    return f"<title>Story {n}</title>{head}<h1>Story {n}</h1>{prose(n)}{links.format(n=n)}"


def application(links, answer, head="", count=STORIES):
    """Each story has `links`. `answer` gives any other page, from the story's number and the path."""

    def other(hit):
        number = re.search(r"\d+", hit.path)
        return answer(int(number[0]), hit.path) if number else Reply(status=404)

    stories = {f"/s/{n}": story(n, links, head) for n in range(count)}
    return {"/": page(*stories, extra=head), **stories, "*": other}


def history(n, path):
    older = int(path.rpartition("=")[2]) + 1
    return f'{NOINDEX}<title>Changes of {n}</title><p>Change {older} of {n}.<a href="/s/{n}?x=h&k={older}">Older</a>'


def log(n, path):
    if "/d/" in path:
        return f"{NOINDEX}<title>{path}</title>{prose(n)}"
    return f"<title>Log {n}</title>" + "".join(
        f"<p>2020-01-{k + n} by ann <a href=/d/{n}/{k}>diff</a>" for k in range(5)
    )


VIEWS = {
    "a copy": ("<a href=/s/{n}?x=1>P</a>", lambda n, path: story(n, "")),
    "a copy by its path": ("<a href=/p/{n}>P</a>", lambda n, path: story(n, "", f"<link rel=canonical href=/s/{n}>")),
    "a form": ("<a href=/s/{n}/x>回复</a>", lambda n, path: f"<title>Re: {n}</title><textarea>{prose(n, 1)}"),
    "an endless history": ("<a href='/s/{n}?x=h&k=1'>H</a>", history),
    "a history with diffs": ("<a href=/s/{n}/x>History</a>", log),
    "a way to a sign-in form": ("<a href=/s/{n}/x>X</a>", lambda n, path: redirect("/")),
    "a twin": ("<a href=/s/{n}.json>X</a>", lambda n, path: text("{}", "application/json")),
}  # fmt: skip


@pytest.mark.parametrize("name", VIEWS)
def test_an_unknown_applications_views_are_learnt(crawl, serve, name):
    site = serve(application(*VIEWS[name]))
    assert "(FOLLOW_VIEWS=True follows them)" in crawl(site, MAX_PAGES=500).log
    assert {f"/s/{n}" for n in range(STORIES)} <= crawl.saved(site)
    assert len(site.asked()) < STORIES + 30


def late(n, path):
    return f"<title>Story {n}</title>" + (prose(n, "c") if n >= 35 else "")


def gallery(n, path):
    return image(path) if path.endswith("png") else f"{NOINDEX}<title>Story {n}</title><img src=/i/{n}.png>"


def way_on(n, path):
    return prose(n, "f") if path.startswith("/far") else f"{NOINDEX}<title>Story {n}</title><a href=/far/x{n}y>On</a>"


REAL = {
    "second parts": ("/s/{n}?x=2", lambda n, path: f"{NOINDEX}<link rel=canonical href=/s/{n}>{prose(n, 'b')}"),
    "short pages": ("/s/{n}/facts", lambda n, path: f"<title>Story {n}</title><p>It weighs {n + 100} kg."),
    "real histories": ("/s/{n}/history", lambda n, path: f"<title>History</title>{prose(n, 'h')}"),
    "only the later ones have text": ("/s/{n}/notes", late),
    "only an image": ("/s/{n}?photo", gallery),
    "only a link": ("/s/{n}?x=1", way_on),
    "a pager with no text": ("/s/{n}?page=2", lambda n, path: story(n, "", NOINDEX)),
}


@pytest.mark.parametrize("name", REAL)
def test_a_family_that_brings_something_is_crawled_whole(crawl, serve, name):
    target, answer = REAL[name]
    site = serve(application(f"<a href={target}>More</a>", answer))
    crawl(site)
    assert {target.format(n=n) for n in range(STORIES)} <= crawl.saved(site)
    assert "view" not in crawl.reasons().values()


def test_short_pages_in_a_folder_with_a_views_name_are_no_views(crawl, serve):
    quotes = {f"/quote/{n}": f"<title>Quote {n}</title><p>Tea is good." for n in range(STORIES)}
    site = serve({"/": "".join(f"<a href={path}>Quote {path[7:]}</a><p>Tea is good." for path in quotes), **quotes})
    crawl(site)
    assert set(quotes) <= crawl.saved(site)


def test_a_pager_is_known_by_its_words_too(crawl, serve):
    site = serve(application("<a href=/s/{n}?ye=2>下一页</a>", lambda n, path: story(n, "", NOINDEX)))
    crawl(site)
    assert {f"/s/{n}?ye=2" for n in range(STORIES)} <= crawl.saved(site)


def test_parameters_may_be_parted_by_semicolons():
    shapes = UrlPatterns("https://a.test/?p=tea;f=pot", None, is_barren=False)
    assert shapes.of("https://a.test/?p=tea;f=pot;a=x", "") == "a.test/?p=*&f=*&a=x"


def test_a_named_view_is_one_family_whatever_it_shows():
    shapes = UrlPatterns("https://a.test/tea/commit?id=3e81db", None, is_barren=False)
    files = {shapes.of(f"https://a.test/tea/diff/{name}?id=3e81db", "") for name in ("a.c", "lib/b.c")}
    titles = {shapes.of(f"https://a.test/w?title=Talk:{name}&action=history", "") for name in ("Tea", "Pot")}
    assert files == {"a.test/tea/diff/*?id=* diff"}
    assert titles == {"a.test/w?title=*&action=history history"}


def test_a_page_is_no_view_because_another_family_has_its_text(crawl, serve):
    links = "<a href=/s/{n}?x=1>A</a><a href=/s/{n}?y=1>B</a>"
    site = serve(application(links, lambda n, path: prose(n, "b") + (prose(n, "c") if "x" in path else "")))
    crawl(site)
    assert "view" not in crawl.reasons().values()


def test_what_a_sitemap_lists_and_seeds_are_no_views(crawl, serve):
    site = serve(application(*VIEWS["a copy"]))
    site.pages["/sitemap.xml"] = lambda hit: text(site.url("/s/58?x=1"), delay=1)
    crawl(f"{site.url()} {site.url('/s/59?x=1')}")
    assert {"/s/58?x=1", "/s/59?x=1"} <= crawl.saved(site)
    assert "view" in crawl.reasons().values()


def test_what_is_learnt_holds_across_a_resume_and_a_refresh(any_crawl, serve):
    site = serve(application(*VIEWS["a form"]))
    any_crawl(site, MAX_PAGES=STORIES + 8)
    samples = [path for path in site.asked() if path.endswith("/x")]
    assert 0 < len(samples) < 12
    any_crawl(site)
    any_crawl(site)
    assert {path for path in site.asked() if path.endswith("/x")} == set(samples)
    skipped = next(path for path, reason in any_crawl.reasons(site).items() if reason == "view")
    why = any_crawl.command("why", skipped).out
    assert "/s/*/x brought nothing new" in why
    assert site.url(samples[0]) in why
    assert "-s FOLLOW_VIEWS=True" in why


def test_workers_learn_together(shared_crawl, serve):
    site = serve(application(*VIEWS["a form"], count=200), delay=0.02)
    first = shared_crawl.start(site)
    wait_until(site.asked)
    for worker in (shared_crawl.start(site), first):
        worker.finish()
    assert sum(path.endswith("/x") for path in set(site.asked())) < 40


def test_views_that_were_saved_stay_and_are_not_gone(crawl, serve):
    site = serve(application(*VIEWS["a history with diffs"], count=20))
    crawl(site, FOLLOW_VIEWS=True)
    saved = crawl.saved(site)
    assert len(saved) == 1 + 20 * 7
    site.forget()
    assert "0 gone" in crawl(site).log
    assert crawl.saved(site) == saved
    assert len(site.asked()) < 60


def test_twins_and_sign_in_forms_need_no_sample(crawl, serve):
    head = "<link rel=alternate type=application/rss+xml href=/f><link rel=shortlink href=/?p=1>"
    links = "<a href='/login?next=/'>In</a><a href=/s/1/edit>Edit</a><a href=/login>In</a>"
    site = serve({"/": head + links, "*": "other"})
    crawl(site)
    assert site.asked() == ["/", "/login"]
    crawl(site, FOLLOW_VIEWS="edit", ACCEPT_TYPE="*/*")
    assert set(site.asked()) == {"/", "/login", "/f", "/s/1/edit"}


def test_an_application_is_known_only_where_it_shows_itself(crawl, serve):
    links = page("/index.php?title=Tea&action=history", "/index.php/Delete")
    missing = '<div id=mw-content-text><a class=new href="/index.php?title=No&action=edit&redlink=1">No</a></div>'
    wiki, other = serve({"/": links + missing, "*": "text"}), serve({"/": links, "*": "text"}, "127.0.0.2")
    crawl(f"{wiki.url()} {other.url()}")
    assert wiki.asked() == ["/", "/index.php/Delete"]
    assert len(other.asked()) == 3
    assert "MediaWiki: an edit form, a history" in crawl.command("why", "/index.php?title=Tea&action=history").out
    (found,) = crawl.command("report", "--json").json()["soft_404"]
    assert "title=No" in found["url"]
    assert found["links"][0]["text"] == "No"
    assert "2 views" in crawl.command("report").out


KNOWN = """
MediaWiki page /wiki/Tea /w/index.php?title=Tea /w/index.php?title=Category:Teas&pagefrom=M
MediaWiki view /w/index.php?title=Tea&oldid=3 /wiki/特殊:链入页面/茶 /w/index.php?title=Special%3ALog
MediaWiki action /w/index.php?title=Tea&action=rollback&from=Ann /wiki/Special:UserLogout
WordPress page /?p=7 /2020/01/feeding-cats/ /tag/tea/page/2/ /wp-admin/css/a.css
WordPress view /tea/feed/ /tea/?replytocom=5 /wp-json/wp/v2/posts/7
WordPress action /wp-admin/post.php?post=7&action=edit
Discuz page /forum.php?mod=viewthread&tid=3&extra=&page=2 /forum.php?mod=viewthread&tid=3&extra=page%3D1 /thread-3-1-1.html /forum.php?mod=forumdisplay&fid=2&page=3
Discuz view /forum.php?mod=post&action=reply&tid=3 /forum.php?mod=forumdisplay&fid=2&filter=lastpost&orderby=lastpost
Discuz action /member.php?mod=logging&action=logout&formhash=ab12 /home.php?mod=spacecp&ac=favorite&id=3
phpBB page /viewtopic.php?f=2&t=3&start=10 /viewforum.php?f=2 /memberlist.php?mode=viewprofile&u=2
phpBB view /viewtopic.php?p=9 /posting.php?mode=reply&t=3 /viewtopic.php?t=3&view=print
phpBB action /viewtopic.php?t=3&watch=topic&hash=ab /ucp.php?mode=logout
Discourse page /t/remove-user/12 /t/tea/12?page=2 /c/tea/5
Discourse view /t/tea/12/3 /t/tea/12.rss /latest?order=views
Drupal page /node/3 /tea?page=2
Drupal view /comment/reply/node/3/comment /tea?order=title&sort=asc /user/login?destination=/node/3
Drupal action /user/logout /node/3/edit
Confluence page /display/TEA/Green /pages/viewpage.action?pageId=3
Confluence view /pages/viewpreviousversions.action?pageId=3 /display/TEA/Green?showComments=true
Confluence action /pages/editpage.action?pageId=3 /pages/removepage.action?pageId=3
Trac page /wiki/TracAdmin /wiki/admin /ticket/3 /report/1?asc=1&page=2 /timeline
Trac view /wiki/Tea?version=1 /wiki/Tea?action=history /report/1?sort=id /ticket/3?replyto=2
Trac action /logout /wiki/Tea?action=delete
cgit page /tea.git/tree/diff/a.c /tea.git/commit/?id=3e81db /tea.git/log/?ofs=50 /tea.git/log/?h=dev
cgit view /tea.git/tree/a.c?id=3e81db /tea.git/commit/a.c?id=3e81db /tea.git/blame/a.c
gitweb page /?p=tea.git;a=blob;f=a.c;hb=HEAD /?p=tea.git;a=commitdiff;h=3e81db /?p=tea.git;a=shortlog;pg=1
gitweb view /?p=tea.git;a=history;f=a.c /?p=tea.git;a=commitdiff;h=3e81db;ds=sidebyside
""".strip().splitlines()  # noqa: E501


@pytest.mark.parametrize("line", KNOWN)
def test_what_is_known_of_applications(line):
    name, kind, *targets = line.split()
    known = applications()[name]
    for url in (f"https://a.test{target}" for target in targets):
        assert ("action" if known.action_at(url) else "view" if known.view_at(url) else "page") == kind, url


def test_a_folder_listing_is_not_sorted_in_every_way(crawl, serve):
    site = serve({"/": page("?C=N;O=D", "?C=M;O=A", "a.html", title="Index of /"), "*": "a"})
    crawl(site)
    assert site.asked() == ["/", "/a.html"]


def test_a_long_queue_is_named_with_an_exclusion_that_works(crawl, serve):
    site = serve({"/": page(*(f"/t/{n}?colour=red" for n in range(200)), *(f"/p{n}x" for n in range(9))), "*": "text"})
    crawl.environment["PROMPT"] = "$P$G"  # on Windows, the hint is then quoted for cmd and not for PowerShell
    log = crawl(site, MAX_PAGES=2, EXCLUDE_PATTERNS="never").log
    (setting,) = words_of(re.search("If you do not need these, add: -s (.*)", log)[1])
    assert "colour=red" in log
    assert "never" in setting
    crawl(site, "-s", setting)
    assert {f"/p{n}x" for n in range(9)} <= crawl.saved(site)
    assert len(site.asked()) <= 11


def test_the_summary_tells_bytes_from_text(crawl, serve):
    def stamped(hit):
        return f"<!-- {hit.number} -->{page('/a', '/b')}<p>{words[hit.path == '/a']}"

    site, words = serve({"/": stamped, "/a": stamped, "/b": stamped}), ["The kiln is lit.", "The kiln is lit."]
    crawl(site)
    assert "3 changed, 0 unchanged, 0 gone. Of the changed, none has other text." in crawl(site).log
    words[1] = "The kiln is cold."
    assert "Of the changed, 1 has other text." in crawl(site).log


def test_only_the_assets_that_a_page_names_are_refreshed(crawl, serve):
    site = serve({"/": lambda hit: f"<img src=/{hit.number}.png>", "*": image()})
    for _ in range(3):
        crawl(site)
    assert site.asked() == ["/", "/1.png", "/", "/2.png", "/", "/3.png"]
    assert "/1.png" in crawl.saved(site)
