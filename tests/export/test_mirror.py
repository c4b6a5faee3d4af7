"""The offline copy: rewritten links, and a browser that needs no server."""

from urllib.parse import quote

import pytest

from crawler_project.extract.rewrite import rewrite_css, rewrite_html
from tests.support.browser import chromium
from tests.support.server import Reply, image, page, redirect, text

URL = "http://site.test/d/page"


def locate(url):
    return None if "no" in url else "L/" + url.removeprefix("http://site.test/")


@pytest.mark.parametrize(("before", "after"), [
    ("<A  HREF = 'a#x' id=b>a</A >", "<A  HREF = 'L/d/a#x' id=b>a</A >"),
    ("<a href=no?a=1&copy=2&amp;b>", '<a href="http://site.test/d/no?a=1&amp;copy=2&amp;b">'),
    ('<base href="/b/" target=t><a href=a><a href=#x>', '<base target=t><a href="L/b/a"><a href="L/b/#x">'),
    ('<script src=s integrity="x" crossorigin></script>', '<script src="L/d/s"></script>'),
    ('<img srcset="a,b.png 1x,no.png 2x">', '<img srcset="L/d/a,b.png 1x,http://site.test/d/no.png 2x">'),
    ("<img data-src=a.png/>", '<img src="L/d/a.png/" data-src="L/d/a.png/">'),
    ("<img src data-src=a.png>", '<img src="L/d/a.png" data-src="L/d/a.png">'),
    ("<p style='color:red;background:url(&quot;a&quot;)'>", "<p style='color:red;background:url(\"L/d/a\")'>"),
    ("<style>\r\n@import 'a';p{b:URL( b )}</style>", "<style>\r\n@import 'L/d/a';p{b:url(L/d/b)}</style>"),
    ('<meta http-equiv=refresh content="0; url=a">', '<meta http-equiv=refresh content="0; url=L/d/a">'),
    ("<meta http-equiv=Content-Security-Policy content=x><p>", "<p>"),
    ('<iframe srcdoc="<img src=a>">', '<iframe srcdoc="&lt;img src=&#34;L/d/a&#34;>">'),
    ("<a href='a#&#39;&gt;'>", "<a href='L/d/a#&#39;>'>"),
    ("<!-- <a href=a> --><script>'<a href=a>'</script><textarea><a href=a></textarea><p title='<a href=a>'>", None),
    ("<a href=#x><a href=mailto:a@b><a href=https://no.test><img src=data:,a><img src=''><p data-src=1>", None),
])  # fmt: skip
def test_only_links_are_rewritten(before, after):
    assert rewrite_html(before.encode(), URL, "text/html", locate, ["data-src"]).decode() == (after or before)


def test_a_page_declares_its_encoding_and_keeps_its_bytes():
    def rewritten(html, encoding, content_type):
        return rewrite_html(html.encode(encoding), URL, content_type, locate)

    assert rewritten("<!doctype html><meta charset=utf-8><a href=a?q=中#节>镕", "gbk", "text/html; charset=gbk") == (
        '<!doctype html><meta charset="GBK"><a href="L/d/a?q=%D6%D0#节">镕'.encode("gbk")
    )
    assert rewritten("<meta charset=gb2312>中", "gbk", "text/html") == "<meta charset=gb2312>中".encode("gbk")
    assert rewritten("<p>中", "utf-16", "text/html") == '<meta charset="UTF-8"><p>中'.encode()
    assert rewritten('<?xml version="1.0" encoding="gbk"?><svg>中</svg>', "gbk", "image/svg+xml") == (
        '<?xml version="1.0" encoding="UTF-8"?><svg>中</svg>'.encode()
    )
    sheet = '@charset "gbk";/* url(x) */p{content:"中";b:url(a\\(.png#f)}'.encode("gbk")
    assert rewrite_css(sheet, URL, "text/css", locate).decode() == (
        '@charset "UTF-8";/* url(x) */p{content:"中";b:url(L/d/a\\000028.png#f)}'
    )


@pytest.mark.parametrize("unit", ["<div>", "<a b='", "<!--", "<", "<style>", "<html "])
def test_a_pathological_page_comes_through(unit):
    body = b"<a href=a>" + unit.encode() * 200_000
    assert rewrite_html(body, URL, "text/html", locate) == body.replace(b"href=a", b'href="L/d/a"')


@pytest.mark.browser
def test_the_mirror_browses_with_the_server_stopped(any_crawl, serve):
    cdn = serve({"/s.css?v=1": text("@import 'i.css'; body { background: url('/b g.png') }", "text/css"),
                 "/i.css": text('h1 { color: rgb(1, 2, 3); background: url("图,1.png") } h1::after { content: "尾" }'
                                .encode("gbk"), "text/css; charset=gbk"), "*": image()})  # fmt: skip
    sheet = f'<link rel=stylesheet href="{cdn.url("/s.css?v=1")}" integrity="sha256-{"A" * 43}=" crossorigin>'
    images = '<img src=/moved.png><img srcset="a.png 1x, b.png 2x"><img src="data:," data-src="lazy?id=1">'
    news = f"<base href=/assets/>{sheet}<h1 id=节>新闻镕</h1>{images}<script src=/t.js></script><a href=/>home</a>"
    site = serve({
        "/": page("/old#节", "/no/x", title="<b>首页", extra=f"{sheet}<h1>home</h1>"),
        "/old": redirect(quote("/新闻/A") + "?id=1"),
        "/新闻/A?id=1": Reply(news.encode("gbk"), "text/html; charset=gb2312"), "/moved.png": redirect("/real.png"),
        "/t.js": text("document.title = '脚本'", "text/javascript; charset=utf-8"), "*": image(),
    })  # fmt: skip
    any_crawl(site, EXCLUDE_PREFIXES="/no/")
    site.stop(), cdn.stop()
    originals = any_crawl.files()
    any_crawl.command("export", "mirror", "first")
    assert any_crawl.files() == originals
    copy, requests = (any_crawl.work / "first").rename(any_crawl.work / "moved #1"), []
    with chromium() as browser:
        tab = browser.new_page()
        tab.on("requestfailed", lambda request: requests.append(request.url))
        tab.goto((copy / "index.html").as_uri())
        tab.get_by_role("link", name="<b>首页").click()
        assert tab.locator("a").nth(1).get_attribute("href") == site.url("/no/x")
        tab.locator("a").first.click()
        tab.wait_for_load_state()
        assert (tab.inner_text("h1:target"), tab.title()) == ("新闻镕", "脚本")
        style = "h => [getComputedStyle(h).color, getComputedStyle(h, '::after').content]"
        assert tab.eval_on_selector("h1", style) == ["rgb(1, 2, 3)", '"尾"']
        assert tab.evaluate("[...document.images].map(image => image.naturalWidth)") == [1, 1, 1]
        tab.get_by_role("link", name="home").click()
        assert tab.inner_text("h1") == "home"
    assert requests == []
