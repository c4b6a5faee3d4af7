"""The files that scripts name or list, and the large pictures of thumbnails."""

import json

import pytest

from crawler_project import open_crawl
from crawler_project.extract.script_files import files_in_data, guessed_url, named_files
from crawler_project.extract.script_syntax import Script
from tests.support.server import Reply, image, page, text


def guessed(source, script="http://s.test/app/static/js/main.js", page="http://s.test/app/docs/"):
    found = (guessed_url(name, script, page) for name in named_files(Script(source.encode())))
    return sorted(url.removeprefix("http://s.test") for url in found if url)


@pytest.mark.parametrize(("source", "files"), [
    ("r.u = e => 'part.' + {41: 'a7', 86: '03'}[e] + '.js'",
     ["/app/static/js/part.03.js", "/app/static/js/part.a7.js"]),
    ("r.p='/';r.u=e=>'js/'+({__proto__:null,9:'shop'}[e]||e)+'.'+{9:'aa',2:'bb'}[e]+'.js'",
     ["/js/2.bb.js", "/js/shop.aa.js"]),
    ("function f(e){return n.p+'static/css/'+({}[e]||e)+'.'+{'a-b':'1f'}[e]+'.chunk.css'}",
     ["/app/static/css/a-b.1f.chunk.css"]),
    ("e=document.currentScript.src;up='../';r.p=e+up;r.miniCssF=e=>'css/'+e+'.css';r.e(7);r.u=e=>{};f(r.p+'0a.png')",
     ["/app/static/0a.png", "/app/static/css/7.css"]),
    ("e.exports = n.p + '0a.png'", ["/app/static/0a.png", "/app/static/js/0a.png"]),
    ("require.config({paths: {'jq': 'lib/jq'}}); define(['require', './tabs'], f)",
     ["/app/static/js/lib/jq.js", "/app/static/js/tabs.js"]),
    ("define.amd ? define(['jquery'], f) : f()", []),
    ("e=document.currentScript.src;r.p=e+'../';r.u=e=>`x/${e}.${{5:'c'}[e]}.js`", ["/app/static/x/5.c.js"]),
    ("r.p='/b/';r.u=e=>e+'.js';r.e(12).then(f);r.e(/* name */ 'shop')", ["/b/12.js", "/b/shop.js"]),
    ("deps = ['static/Tab-1a.js', './Tab-2b.css']", ["/app/static/Tab-1a.js", "/app/static/js/Tab-2b.css"]),
    ("fetch('words.json'); get(root + '/index.json'); get('/more.json?v=' + now)",
     ["/app/docs/words.json", "/index.json", "/more.json"]),
    (r"slides = [{src: '\/图\/1.jpg'}, 'https://cdn.test/2.png?w=9']",
     ["/%E5%9B%BE/1.jpg", "https://cdn.test/2.png?w=9"]),
    (r"""document.write("<script src=\"\/nav.js\"><\/script><IMG SRC='/a.gif'><img src='" + b)""",
     ["/a.gif", "/nav.js"]),
    ("lang = ['Vue.js']; a = dir + 'x.png'; b = '/hit.gif?u=' + me; s.src = '//ads.test/a.js'", []),
    ("m = {'./src/a.js': f}; require('./b.js'); if (x == 'a.png' || x.endsWith('b.png')) f('*.png') // 'c.png'", []),
    ("$.post('/a.json'); fetch('/b.json', {method: 'POST'}); $.ajax({url: '/c.json', type: 'put'})", []),
])  # fmt: skip
def test_what_a_script_may_load(source, files):
    assert guessed(source) == files


def test_guesses_are_saved_and_wrong_ones_break_nothing(any_crawl, serve):
    cdn = serve({"*": image()}, "127.0.0.2")
    gallery = json.dumps({"slides": [{"src": "/slide.png", "name": "not-a-file.png"}]})
    source = "fetch('/words.json'); f(['/404.png', '/500.png', '/page.png', '/late.png', '/cart/clear.js'])"
    site = serve({
        "/": page("/later", extra=f"""<script src=/s.js></script><script type=application/json>{gallery}</script>
            <img src=/a.png onMouseOver="src='/lit.png'" data-zoom="/zoom.png" data-title="name.png">
            <a href="{cdn.url("/large.jpg")}"><img src=/a.png></a><a href="{cdn.url("/linked.jpg")}">words</a>
            <a href="{cdn.url("/File:Jar.jpg")}"><img src=/a.png></a>"""),
        "/s.js": text(source, "text/javascript"), "/words.json": text("{}", "application/json"),
        "/later": Reply("<img src=/late.png>", delay=0.5), "/page.png": "<h1>Home</h1>", "/500.png": Reply(status=500),
        **dict.fromkeys(["/a.png", "/lit.png", "/zoom.png", "/slide.png"], image()),
    })  # fmt: skip
    assert "guess" not in any_crawl(site, RETRY_TIMES=0).out
    assert {"/words.json", "/lit.png", "/zoom.png", "/slide.png"} < any_crawl.saved(site)
    assert cdn.asked() == ["/large.jpg"]
    assert "/cart/clear.js" not in site.asked()
    wrong = dict.fromkeys(["/404.png", "/500.png", "/page.png"], "wrong-guess")
    assert any_crawl.reasons(site) == wrong | {"/late.png": "http-error", "/cart/clear.js": "action"}
    with open_crawl(any_crawl.folder, any_crawl.database_url) as opened:
        assert [row["url"] for row in opened.report(quick=True)["broken"]] == [site.url("/late.png")]


def test_a_list_whose_folder_has_none_of_it_is_given_up(crawl, serve):
    names = [f"{folder}/{number}.png" for folder in ("emoji", "photos") for number in range(100)]
    photos = {f"/photos/{number}.png": image() for number in range(100) if number % 3 == 0}
    site = serve({"/": page(extra=f"<script>list = {names}</script>"), **photos})
    crawl(site)
    assert crawl.saved(site) == {"/", *photos}
    assert sum("emoji" in path for path in site.asked()) < 30


@pytest.mark.parametrize(("form", "is_data"), [
    ("index = {};update();", True), ("Search.setIndex({})", True), ("var index =\n{}\n", True),
    ("index = {}; load('more.json')", False), ("index = [{}, f()]", False),
])  # fmt: skip
def test_a_large_script_of_data_needs_no_syntax_tree(form, is_data):
    pictures = {"intro": '<img src="a.gif">', "logo": "img/logo.png", "photo": "b.jpg"}
    data = json.dumps({**pictures, "packages": ["org.w3c.dom.css"] * 40_000})
    found = files_in_data(form.format(data).encode())
    assert (found and [name.text for name in found]) == (["a.gif", "img/logo.png", "b.jpg"] if is_data else None)
