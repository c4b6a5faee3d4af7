"""`export llms` and `export chunks`."""

import json
import re

from markdown_it import MarkdownIt

from crawler_project import open_crawl
from tests.support.server import Reply, page

# The strictest readers, llmstxt.org's own among them, know no escapes within a link.
LINK = re.compile(r"- \[([^\]]+)\]\(([^)]+)\)(?:: (.+))?")
ODD = "a](http://evil.test) [b] <img src=x> *c* `d` \\ &amp; #"


def article(title, text, head=""):
    return f"<title>{title}</title>{head}<main><h1>{title}</h1><p>{text}</p></main>"


def described(text):
    return f'<meta name=description content="{text}">'


def sections(index):
    _, *rest = re.split(r"^## (.*)\n", index, flags=re.M)
    lists = [[LINK.fullmatch(line).groups() for line in lines.split("\n") if line] for lines in rest[1::2]]
    return dict(zip(rest[::2], lists, strict=True))


def test_the_index_has_a_section_a_folder_and_the_full_text_has_each_page_once(crawl, serve):
    green = article("绿茶", "绿茶不经过发酵就制成。它很清香。", described("All about tea"))
    pages = {
        "/": article("Tea", "Welcome.", described("All about tea"))
        + page("茶/", "茶/green", "茶/green2", "shop/pot", "draft", "old"),
        "/茶/": article("Kinds", "There are six.", described("The six kinds")),
        "/茶/green": green, "/茶/green2": green, "/old": article("Old", "Stale."),
        "/shop/pot": article("Pot", "This pot holds one litre of water. It is red."),
        "/draft": article("Draft", "Soon.", "<meta name=robots content=noindex>"),
    }  # fmt: skip
    crawl(site := serve(pages))
    site.pages["/old"] = Reply(status=404)
    crawl(site)
    assert "Wrote 5 pages" in crawl.command("export", "llms", "for").log
    index, full = ((crawl.work / "for" / name).read_text() for name in ("llms.txt", "llms-full.txt"))
    assert index.startswith("# Tea\n\n> All about tea\n\nThis file lists 5 pages.")
    assert {name: [(title, note) for title, _, note in links] for name, links in sections(index).items()} == {
        "Pages": [("Tea", None), ("Pot", "This pot holds one litre of water.")],
        "Kinds (茶/)": [("Kinds", "The six kinds"), ("绿茶", "绿茶不经过发酵就制成。")],
        "Optional": [("Draft", None)],
    }
    assert f"# Pot\n\nSource: {site.url('/shop/pot')}\n\nThis pot holds" in full
    assert full.count("它很清香") == 1
    assert "Stale" not in full
    with open_crawl(crawl.folder) as opened:
        assert opened.export("llms", crawl.work / "for", only="/shop/").number == 1
    assert (crawl.work / "for" / "llms.txt").read_text().startswith("# Pot\n")


def test_crawled_titles_and_descriptions_stay_text(crawl, serve):
    odd = ODD.replace("&", "&amp;").replace("<", "&lt;")
    head = f"<title>{odd}</title>" + described(f"## Optional\n- {odd}")
    crawl(site := serve({"/": head + page("a(1)"), "/a(1)": "<p>No title"}))
    crawl.command("export", "llms", "for")
    index = (crawl.work / "for" / "llms.txt").read_text()
    assert [url for _, url, _ in sections(index)["Pages"]] == [site.url(), site.url("/a%281%29")]
    lines = [token.children for token in MarkdownIt().parse(index) if token.children]
    assert {token.type for line in lines for token in line} == {"text", "link_open", "link_close"}
    shown = ["".join(token.content for token in line) for line in lines]
    assert shown[:2] == [ODD, f"## Optional - {ODD}"]
    assert shown[4] == f"{ODD}: ## Optional - {ODD}"


def test_a_file_of_the_users_is_not_replaced(crawl, serve):
    crawl(serve({"/": article("Tea", "Welcome.")}))
    (crawl.work / "llms.txt").write_text("mine")
    assert "not from an earlier export" in crawl.command("export", "llms", ".", status=2).log
    assert (crawl.work / "llms.txt").read_text() == "mine"
    assert not (crawl.work / "llms-full.txt").exists()


def test_chunks_are_the_passages_and_a_refresh_changes_only_their_ids_that_it_must(crawl, serve):
    def guide(price):
        return article("茶", "绿茶不经过发酵。" * 30 + f"<h2 id=price>Price</h2><p>It costs {price} coins.")

    crawl(site := serve({"/": page("guide", "copy"), "/guide": guide(10), "/copy": guide(10)}))
    before = crawl.command("export", "chunks", "-", "--exclude", "/$", CHUNK_SIZE=100).json_lines()
    with open_crawl(crawl.folder) as opened:
        assert [row | {"score": 0} for row in before] == [one._asdict() for one in opened.chunks(100, exclude="/$")]
        assert opened.export("chunks", crawl.work / "c.jsonl", size=100, exclude="/$").number == len(before) > 3
    assert all(len(row["text"]) <= 100 for row in before)
    assert len({row["url"] for row in before}) == 1
    site.pages["/guide"] = site.pages["/copy"] = guide(12)
    crawl(site)
    crawl.command("export", "chunks", "c.jsonl", "--exclude", "/$", CHUNK_SIZE=100)
    after = map(json.loads, (crawl.work / "c.jsonl").read_text().splitlines())
    assert [row["headings"] for row in after if row["id"] not in {old["id"] for old in before}] == [["茶", "Price"]]
    (crawl.work / "mine.jsonl").write_text('{"id": "1"}')
    assert "not from an earlier export" in crawl.command("export", "chunks", "mine.jsonl", status=2).log
