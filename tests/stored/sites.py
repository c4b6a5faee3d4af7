"""The sites of the stored crawls. A change to one needs `python -m tests.stored.make`."""

import gzip
import json

from tests.support.server import Reply, image, page, redirect, text, tree

TOKEN = "SECRET0123456789abcdef"
BASIC_AUTH = {"HTTPAUTH_USER": "ann", "HTTPAUTH_PASS": "word", "CONCURRENT_REQUESTS": 1, "SITEMAPS": False}
CHAIN = {"/": page("a"), "/a": page("b"), "/b": ""}


def tea():
    tagged = {path: Reply(html, headers={"ETag": '"1"'}) for path, html in tree(20).items()}
    home = page(*(f"/p{n}.html" for n in range(1, 6)), "/old", "/dead", title="绿茶", extra="<img src=i.png>")
    return tagged | {"/": Reply(home, headers={"Set-Cookie": "k=1"}), "/old": redirect("/dead"), "/i.png": image()}


def with_actions():
    def home(hit):
        return f'<a href="/w?do=x&sectok=00000{hit.number}">Old</a> <a href=/more>More</a>'

    return {"/": home, "/more": '<a href="/q">Log out</a> <a href=/last>Last</a>', "*": "done"}


def with_tokens():
    packed = {"Content-Encoding": "gzip", "Set-Cookie": f"later={TOKEN}A"}
    grant = Reply(gzip.compress(json.dumps({"access_token": f"{TOKEN}B"}).encode()), "application/json", headers=packed)
    script = "fetch('/grant').then(r => r.json()).then(t => fetch('/me', {headers: {'X-Who': t.access_token}}))"
    home = f'<meta name="csrf-token" content="{TOKEN}C"><p>Minutes<script>{script}</script>'
    return {"/": home, "/grant": grant, "/me": text('{"nextPageToken": "PAGE0123456789abc"}', "application/json")}


def night(n):
    """The home page names a style sheet, which names an image through a redirect."""
    return {
        "/": page("/leaving", title=f"night {n}", extra=f"<link rel=stylesheet href=/s{n}.css><img src=/logo.png>"),
        f"/s{n}.css": text(f"p {{ background: url(r{n}.png) }}", "text/css"),
        f"/r{n}.png": redirect(f"/img{n}/i.png"), f"/img{n}/i.png": image(str(n)),
    }  # fmt: skip


def nights(crawl, serve, count):
    site = serve({"/leaving": page(title="Leaving", extra="farewell <img src=/own.png>"), "*": Reply(status=404)})
    site.pages |= {"/logo.png": image("logo"), "/own.png": image("own")}
    for n in range(1, count + 1):
        site.pages |= night(n)
        crawl(site, SITEMAPS=False)
    return site
