"""Passages in manuals, which have indexes and boxed notes."""

from crawler_project import open_crawl


def test_an_index_does_not_outrank_the_text_and_a_note_stays_in_its_section(crawl, serve):
    topics = ("Foreign keys", "Foreign keys and views", "Foreign tables")
    index = "".join(f"<li><a href='keys#{n}'>{topic}</a>" for n, topic in enumerate(topics))
    keys = (
        "<h2 id=rules>Rules</h2><p>A foreign key says that each value in a column must be in another table."
        "<div><h2>Note</h2><p>Checking that takes time.</div><h2 id=note>Note</h2><p>This is a section."
    )
    crawl(site := serve({"/": f"<main><h1>Index</h1><ul>{index}</ul></main>", "/keys": f"<main>{keys}</main>"}))
    with open_crawl(crawl.folder) as opened:
        assert [passage.link for passage in opened.ask("What is a foreign key?")] == [
            site.url("/keys#rules"),
            site.url(),
        ]
        assert [passage.headings for passage in opened.chunks(only="keys")] == [["Rules"], ["Rules"], ["Note"]]
