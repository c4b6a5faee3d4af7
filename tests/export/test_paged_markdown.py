"""A thread or an article in several pages is one Markdown file."""

import re

import pytest

from tests.support.server import page

pytestmark = pytest.mark.command


def part(title, headline, words, pager):
    rest = "".join(f"<p>{f'The kiln of {words} cools for {n} days, and then it is opened. ' * 4}</p>" for n in range(4))
    text = f"<article><p>{words} is fired slowly through the night and the day.</p>{rest}</article>"
    return f"<title>{title}</title><main><h1>{headline}</h1>{text}</main><nav>{pager}</nav>"


def test_later_pages_join_the_first_and_later_chapters_do_not(crawl, serve):
    numbers = "".join(f"<a href='/t?page={n}'>{n}</a>" if n > 1 else "<a href=/t>1</a>" for n in (1, 2, 3))
    site = serve({
        "/": page("/t", "/n.html", "/ch1", title="Home"),
        "/t": part("Kilns", "Kilns", "Post1", numbers),
        **{f"/t?page={n}": part(f"Kilns - Page {n}", "Kilns", f"Post{n}", numbers) for n in (2, 3)},
        "/n.html": part("窑火", "窑火", "News1", "<a href=n_2.html>下一页</a>"),
        "/n_2.html": part("窑火(2)", "窑火(2)", "News2", "<a href=n.html>上一页</a>"),
        "/ch1": part("Learn C", "Learn C", "Chapter1", "<a rel=next href=/ch2>Next</a>"),
        "/ch2": part("Learn C#", "Learn C#", "Chapter2", ""),
    })  # fmt: skip
    crawl(site)
    assert "thread or article: 3 pages" in crawl.command("export", "markdown", "md").log
    files = {path.stem.partition("~")[0]: path.read_text() for path in (crawl.work / "md").rglob("*.md")}
    del files["index"]
    assert {name: re.findall(r"(\w+) is fired", text) for name, text in files.items()} == {
        "t": ["Post1", "Post2", "Post3"], "n": ["News1", "News2"], "ch1": ["Chapter1"], "ch2": ["Chapter2"],
    }  # fmt: skip
    assert (files["t"].count("# Kilns"), files["n"].count("# 窑火")) == (1, 1)
    assert site.url("/t?page=3") in files["t"].split("---")[1]
