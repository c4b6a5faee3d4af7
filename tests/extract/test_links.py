"""Links, encodings and media types, read as a browser reads them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler_project.config.table import LAZY_ATTRIBUTES
from crawler_project.extract.css_tokens import css_urls, url_tokens
from crawler_project.extract.html_links import HtmlReader
from crawler_project.web import media, urls
from crawler_project.web.links import Links
from crawler_project.web.roles import ASSET, ENDORSED, PAGE
from crawler_project.web.sitemaps import sitemap_entries
from tests.support.server import PNG, Reply, image, page, text

READER = HtmlReader(LAZY_ATTRIBUTES)


def kinds(html, content_type="text/html"):
    links = Links(urls.Identity())
    READER.read(html.encode() if isinstance(html, str) else html, "http://a.test/", content_type, links)
    return {url.removeprefix("http://a.test/"): kind for url, kind in links.kinds.items()}


@pytest.mark.parametrize("html", [
    "<a href=x>", "<A HREF=' \n x#top '>", "<a href='\\x'>", "<a href='&#120;'>", "<map><area href=x></map>",
    "<iframe src=x></iframe>", "<frameset><frame src=x>", "<link rel=next href=x>", "</html><a href=x>",
    "<meta http-equiv=Refresh content=\"0; URL='x'\">", "<svg><a xlink:href=x></a></svg>", "<a href=x href=y>",
    "<iframe srcdoc='<a href=x>'></iframe>", "<noscript><a href=x></noscript>", "<a href=../x><base href=/d/>",
    "<a href='%78'>", "<a href=//A.test:80/./x>",
])  # fmt: skip
def test_pages_are_found(html):
    assert {url: kind & (PAGE | ASSET) for url, kind in kinds(html).items()} == {"x": PAGE}


@pytest.mark.parametrize("html", [
    "<img src=x.png>", "<img srcset='x.png 2x'>", "<picture><source srcset=x.png,></picture>", "<img data-src=x.png>",
    "<div data-bg=x.png>", "<link rel='shortcut ICON' href=x.png>", "<video poster=x.png>", "<body background=x.png>",
    "<input type=image src=x.png>", "<svg><image href=x.png /></svg>", "<svg><use xlink:href='x.png#a'/></svg>",
    "<p style='background: url(&quot;x.png&quot;)'>", "<style>@import 'x.png';</style>", "<script src=x.png></script>",
    "<link rel=preload as=image imagesrcset='x.png 1x'>", "<object data=x.png>",
])  # fmt: skip
def test_assets_are_found(html):
    assert {url: kind & ASSET for url, kind in kinds(html).items()} == {"x.png": ASSET}


@pytest.mark.parametrize("html", [
    "<!-- <a href=x> -->", "<script>'<a href=x>'</script>", "<textarea><a href=x></textarea>", "<form action=x>",
    "<a href='javascript:go()'>", "<img src=''><img src=#>", "<img data-src='{{url}}' data-lazy=true>",
    "<style>/* url(x) */ a { content: 'url(x)' }</style>", "<link rel=preconnect href=//b.test>", "<p>http://b.test/",
])  # fmt: skip
def test_what_only_looks_like_a_link_is_not_followed(html):
    assert kinds(html) == {}


def test_a_page_may_be_cut_off_anywhere():
    html = "<a href=x><META charset=gbk><img srcset='a 1x'><!-- --><style>@import url(b)</style>"
    assert all("x" in kinds(html[:end]) for end in range(10, len(html)))


def test_srcset_parts_only_between_candidates():
    assert list(kinds("<img srcset='w_1,h_2/a.png 1x,b.png 2x, data:image/png;base64,AA 3x'>")) == [
        "w_1,h_2/a.png",
        "b.png",
    ]


def test_nofollow_links_are_followed_but_pass_no_rank():
    assert kinds("<a href=a rel='x NOFOLLOW'><a href=b>") == {"a": PAGE, "b": PAGE | ENDORSED}
    assert kinds("<meta name=robots content=nofollow><a href=b>") == {"b": PAGE}


def test_css_is_tokenized():
    css = r"""@import url(a) screen; @namespace url(no); @font-face { src: url( 'b' ) format("woff") }
    @media print { p { background: image-set("c" 1x, U\52L(d\)) 2x type("image/png")) } }"""
    assert sorted(css_urls(css)) == ["a", "b", "c", "d)"]


@given(st.lists(st.sampled_from(["a{b:c}", "u{b:URL(x)}", "/*", "*/", "@media a{", "}", "@import 'y';", "a{b:'}'}"])))
def test_skipping_plain_rules_loses_no_url(parts):
    css = "".join(parts)
    assert css_urls(css) == [token.value for token in url_tokens(css)]


@pytest.mark.parametrize(("body", "header", "url"), [
    ("<a href=镕?q=中>".encode("gbk"), "text/html; charset=gb2312", "%E9%95%95?q=%D6%D0"),
    ("<meta charset=big5><a href=中?q=中>".encode("big5"), "text/html", "%E4%B8%AD?q=%A4%A4"),
    ("<meta charset=utf-8><a href=中>".encode("gbk"), "text/html;charset=GBK", "%E4%B8%AD"),
    ("\ufeff<a href=中?q=中>".encode(), "text/html; charset=gbk", "%E4%B8%AD?q=%E4%B8%AD"),
    ("<a href=中?q=中>".encode("utf-16"), "text/html", "%E4%B8%AD?q=%E4%B8%AD"),
    ("<p>这是一个没有声明编码的中文网页，浏览器会自动检测。<a href=中>".encode("gbk"), "text/html", "%E4%B8%AD"),
    (b"<a href=?q=&eacute;>", "text/html", "?q=%E9"),
    (b"<meta charset=utf-8><a href=?q=&eacute;>", "text/html", "?q=%C3%A9"),
    (b"<a href=\x80>", "text/html; charset=iso-8859-1", "%E2%82%AC"),
    ("<a href=//例子.中国/>".encode(), "text/html; charset=nonsense", "http://xn--fsqu00a.xn--fiqs8s/"),
])  # fmt: skip
def test_encodings(body, header, url):
    assert list(kinds(body, header)) == [url]


@given(st.text(max_size=30))
def test_one_bad_link_costs_no_other(href):
    assert "x" in kinds(f'<a href="{href.replace(chr(34), "")}"><a href=/x>', "text/html; charset=utf-8")


@given(st.text(alphabet="a%7Ee2F/?#&=é ", max_size=12))
def test_an_identity_is_its_own_identity(path):
    identity = urls.Identity(["a"])
    name = identity(urls.resolve("http://a.test/" + path))[0]
    assert identity(urls.resolve(name))[0] == name


@pytest.mark.parametrize(("declared", "body", "asset", "kind"), [
    ("", b" <!DOCTYPE html>", False, "text/html"), ("application/octet-stream", PNG, False, "image/png"),
    ("text/html", PNG, True, "image/png"), ("text/plain", b"<html>", False, "text/plain"),
    ("", b"<?xml version='1.0'?><svg>", True, "image/svg+xml"), ("", b"wOF2", True, "font/woff2"),
    ("", b"\0\1\0\0\0", True, "font/ttf"), ("", b"\0\0\1\0\1\0", True, "image/x-icon"),
    ("Application/X-JavaScript; x=1", b"", True, "text/javascript"), ("", b"\0junk", False, "application/octet-stream"),
])  # fmt: skip
def test_sniffing(declared, body, asset, kind):
    assert media.media_type(media.declared_type(declared), body, "http://a.test/x", asset=asset) == kind


@pytest.mark.parametrize("sitemap", [
    b"\n\n<?xml version='1.0'?><urlset><url><loc> http://a.test/?a&copy=1 </loc></url>",
    b"Warning: x<urlset><url><loc><![CDATA[http://a.test/?a&copy=1]]></loc><image:loc>i</image:loc></url></urlset>",
    "<s:urlset><!-- <s:loc>no</s:loc> --><s:url><s:loc>http://a.test/?a&amp;copy=1</s:loc>".encode("utf-16"),
    b"<rss><channel><item><link>http://a.test/?a&amp;copy=1</link></item>", b"# all\r\nhttp://a.test/?a&copy=1\r\n",
])  # fmt: skip
def test_sloppy_sitemaps(sitemap):
    assert [entry.location for entry in sitemap_entries(sitemap, 0)] == ["http://a.test/?a&copy=1"]


ATOM = 'xmlns:a="http://www.w3.org/2005/Atom"'


@pytest.mark.parametrize("sitemap", [
    "<rss><item><title><![CDATA[<!-- x]]></title></item><item><link>p</link>"
    "<pubDate>Thu, 02 Jan 2020 00:00:00 GMT</pubDate></item></rss>",
    "<!-- <sitemapindex> --><urlset><url><lastmod>2020-01-02</lastmod><loc>p</loc></url></urlset>",
    f"<a:feed {ATOM}><a:entry><a:link rel='edit' href='no'/><a:link href='p'/>"
    "<a:updated>2020-01-02T00:00:00Z</a:updated></a:entry></a:feed>",
    "<urlset xmlns='s' xmlns:img='i'><url><img:image><img:loc>no</img:loc></img:image>"
    "<loc>p</loc><lastmod>2020-01-02</lastmod></url></urlset>",
    "<!DOCTYPE x [<!ENTITY e SYSTEM 'file:///etc/passwd'>]>"
    "<urlset><url><loc>p</loc><x>&e;</x><lastmod>2020-01-02</lastmod>",
    "<br><b>Notice</b></p><?xml version='1.0'?><urlset><url><loc>p</loc><lastmod>2020-01-02</lastmod></url></urlset>",
])  # fmt: skip
def test_xml_is_read_as_xml(sitemap):
    assert list(sitemap_entries(sitemap.encode(), 0)) == [("p", False, 1577923200)]


def test_entries_with_no_end_tags_are_all_read():
    sitemap = "<urlset>" + "".join(f"<url><loc>p{number}</loc>" for number in range(5000))
    assert len(list(sitemap_entries(sitemap.encode(), 0))) == 5000


def test_a_crawl_follows_them_all_and_sends_urls_as_linked(crawl, serve):
    home = page(
        "%7Ea", "~a#x", "s?b=1&a=2", "AC%2FDC", "bare", extra="<img my-src=v.svg><link rel=stylesheet href=c/s>"
    )
    site = serve({
        "/": Reply(home, headers={"Refresh": "5; url=/r"}), "/~a": "", "/s?b=1&a=2": "", "/AC%2FDC": "", "/r": "",
        "/bare": Reply(page("/behind"), None), "/behind": "",
        "/c/s": text('@charset "gbk"; @import "图.css";'.encode("gbk"), "text/css"), "/c/图.css": text("", "text/css"),
        "/v.svg": text("<svg><image href='i.png'/></svg>", "image/svg+xml"), "/i.png": image(),
    })  # fmt: skip
    crawl(site, LAZY_ATTRIBUTES="my-src")
    assert len(crawl.saved()) == len(site.asked()) == len(site.pages)
    assert "/%7Ea" in site.asked()
    assert site.hits_on("/v.svg")[0].headers["Referer"] == site.url()


@pytest.mark.parametrize(("value", "noindex"), [
    ("none", True), ("NOINDEX,follow", True), ("noindex nofollow", True), ("max-snippet: 20, noindex", True),
    ("sitecrawl: noindex", True), ("otherbot: nofollow, sitecrawl: none", True), ("max-image-preview: none", False),
    ("max-image-preview:none", False), ("otherbot: noindex", False), ("otherbot: nofollow, noindex", False),
    ("unavailable_after: 25 Jun 2030 15:00:00 PST, noindex", True),
])  # fmt: skip
def test_robots_directives_count_only_if_they_are_for_us(value, noindex):
    html = f'<meta name=robots content="{value}"><meta name=otherbot content=noindex>'.encode()
    assert HtmlReader(agent="sitecrawl").read(html, "http://a.test/", "", Links(urls.Identity())).noindex == noindex


@pytest.mark.parametrize(("html", "kind", "title"), [
    ("<svg><title>Icon</title></svg>", "text/html", None), ("<svg><title>Icon</title></svg>", "image/svg+xml", "Icon"),
    ("<svg><g><title>Icon</title></g></svg><title>Page</title>", "text/html", "Page"),
    ("<title>Same</title><svg><title>Same</title></svg>", "text/html", "Same"),
    ("<template><title>Later</title></template>", "text/html", None),
])  # fmt: skip
def test_a_page_has_only_its_own_title(html, kind, title):
    assert READER.read(html.encode(), "http://a.test/", kind, Links(urls.Identity())).title == title
