"""The same command on a finished crawl."""

import json

from tests.support.server import Reply, image, page, text, tree


def tagged(pages):
    """With an ETag that follows the content."""
    return {path: Reply(html, headers={"ETag": f'W/"{hash(html)}"'}) for path, html in pages.items()}


def changes(crawl, site):
    return {path: row.change for path, row in crawl.rows(site).items() if row.change not in (None, "unchanged")}


def bodies_sent(site):
    return sorted(hit.path for hit in site.hits if hit.status == 200)


def test_only_what_changed_is_transferred(any_crawl, serve):
    site = serve(tagged(tree(30)))
    any_crawl(site)
    stamp = (any_crawl.folder / any_crawl.rows(site)["/"].path).stat().st_mtime_ns
    site.pages |= tagged({"/p29.html": page("/new"), "/new": "new"})
    del site.pages["/p1.html"]
    site.forget()
    log = any_crawl(site, "-O", "items.jsonl").log
    assert bodies_sent(site) == ["/new", "/p29.html"]
    assert changes(any_crawl, site) == {"/p29.html": "changed", "/new": "new", "/p1.html": "gone"}
    assert "1 new, 1 changed, 28 unchanged, 1 gone" in log
    assert any_crawl.body(site, "/p1.html") == tree(30)["/p1.html"].encode()
    assert (any_crawl.folder / any_crawl.rows(site)["/"].path).stat().st_mtime_ns == stamp
    items = [json.loads(line) for line in (any_crawl.work / "items.jsonl").read_text().splitlines()]
    assert len(items) == 30
    assert all(item["title"] is not None for item in items if item["url"] == site.url())


def test_validators_go_back_as_received_and_digests_stand_in_for_them(crawl, serve):
    date = "Sunday, 06-Nov-94 08:49:37 GMT"
    site = serve({"/": Reply(page("/a", "/b"), headers={"Last-Modified": date, "ETag": "bare"}), "/a": "a", "/b": "b"})
    crawl(site)
    site.pages["/b"] = "B"
    crawl(site)
    again = site.hits_on("/")[1].headers
    assert (again["If-Modified-Since"], again["If-None-Match"]) == (date, "bare")
    assert changes(crawl, site) == {"/b": "changed"}


def test_a_missing_or_altered_file_is_fetched_whole(crawl, serve):
    site = serve(tagged(tree(5)))
    crawl(site)
    before, rows = crawl.files(), crawl.rows(site)
    (crawl.folder / rows["/p1.html"].path).unlink()
    (crawl.folder / rows["/p2.html"].path).write_bytes(b"x" * rows["/p2.html"].size)
    site.forget()
    crawl(site)
    assert bodies_sent(site) == ["/p1.html", "/p2.html"]
    assert crawl.files() == before


def test_a_good_copy_outlives_every_bad_answer(crawl, serve):
    site = serve(tree(12, fan=6))
    crawl(site)
    before = crawl.files()
    cut = Reply(send=lambda handler: handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf"))
    site.pages |= {
        "/p1.html": Reply("error", status=500), "/p2.html": cut, "/p3.html": Reply("no", status=403),
        "/p4.html": Reply("part", status=206), "/p5.html": text("PK", "application/zip"),
    }  # fmt: skip
    crawl(site, RETRY_TIMES=0, status=3)
    assert crawl.files() == before
    assert changes(crawl, site) == {}
    assert len(site.hits_on("/p7.html")) >= 2  # only the failing /p1.html links to it


def test_a_changed_type_leaves_no_old_file(crawl, serve):
    site = serve({"/": page("/x"), "/x": "a page"})
    crawl(site)
    site.pages["/x"] = image()
    crawl(site)
    assert sorted(name.rpartition(".")[2] for name in crawl.files()) == ["html", "png"]


def test_wider_settings_pick_up_what_was_skipped_and_narrower_ones_delete_nothing(any_crawl, serve):
    site = serve(tagged({"/d/": page("a", "/e/"), "/d/a": page("b"), "/d/b": "b", "/e/": "e", "/f/": "f"}))
    any_crawl(site.url("/d/"), MAX_DEPTH=1)
    assert any_crawl.saved(site) == {"/d/", "/d/a"}
    any_crawl([site.url("/d/"), site.url("/f/")], INCLUDE_PREFIXES=site.url())
    assert any_crawl.saved(site) == set(site.pages)
    site.forget()
    log = any_crawl(site.url("/d/"), MAX_DEPTH=0).log
    assert site.asked() == ["/d/"]
    assert any_crawl.saved(site) == set(site.pages)
    assert "0 changed, 1 unchanged, 0 gone" in log
    assert "not refreshed: too many links" in log


def test_settings_may_change_in_the_middle_of_a_run(crawl, serve):
    site = serve(tree(31))
    crawl(site, MAX_DEPTH=1, MAX_PAGES=3)
    left = min({f"/p{n}.html" for n in range(1, 6)} - crawl.saved(site))
    crawl(site, EXCLUDE_PREFIXES=left, SITEMAPS=False)
    assert crawl.reasons(site) == {left: "excluded-prefix"}
    assert len(crawl.saved(site)) == 25
    assert len(site.asked()) == 25


def test_a_sitemaps_depth_does_not_outlive_it(crawl, serve):
    site = serve({"/": page("/a"), "/a": page("/b"), "/b": "b"})
    site.pages["/sitemap.xml"] = text(site.url("/b"))
    crawl(site)
    site.forget()
    crawl(site, MAX_DEPTH=1)
    assert site.asked() == ["/", "/a"]


def test_lifting_the_depth_limit_in_the_middle_of_a_run_reads_the_sitemaps(any_crawl, serve):
    site = serve(tree(10) | {"/orphan": ""})
    site.pages["/sitemap.xml"] = text(site.url("/orphan"))
    any_crawl(site, MAX_DEPTH=1, MAX_PAGES=2)
    any_crawl(site)
    assert "/orphan" in any_crawl.saved(site)


def test_a_validator_that_is_not_utf_8_goes_back_as_it_came(crawl, serve):
    site = serve({"/": Reply("home", headers={"ETag": '"\xd6\xd0\xff"'})})
    crawl(site)
    crawl(site)
    assert [hit.status for hit in site.hits_on("/")] == [200, 304]


def test_wider_limits_in_the_middle_of_a_run_reach_what_they_refused(any_crawl, serve):
    files = {"/a.pdf": text("%PDF-", "application/pdf"), "/a.zip": text("PK", "application/zip"), "/big": "x" * 5000}
    site = serve(files | {"/": page(*files, "/next"), "/next": page("/last"), "/last": page("/end"), "/end": ""})
    any_crawl(site, MAX_PAGES=3, DOWNLOAD_MAXSIZE=1000)
    assert "Resuming" in any_crawl(site, ACCEPT_TYPE="text/html,application/pdf").log
    assert any_crawl.reasons(site) == {"/a.zip": "type"}
    assert len(site.hits_on("/a.zip")) == 1


def test_every_reader_names_a_damaged_file_and_passes_it_over(crawl, serve):
    site = serve({"/": page("/t.html"), "/t.html": "<p>sound"})
    crawl(site)
    crawl.command("export", "mirror", "copy")
    (crawl.folder / crawl.rows(site)["/t.html"].path).write_text("<p>rotte")
    for command in ("export mirror copy", "export markdown md", "export warc a.warc", "select p", "search rotte"):
        result = crawl.command(*command.split(), status=3 if command.startswith("export") else 0)
        assert "/t.html is missing or damaged" in result.log
        assert "rotte" not in result.out
    assert not [*crawl.work.glob("copy/*/t.html"), *crawl.work.glob("md/*/t.md")]


def test_another_variant_is_fetched_whole_and_a_304_updates_the_headers(crawl, serve):
    extra = {}
    site = serve(
        {
            "/": lambda hit: Reply(
                hit.headers["Accept-Language"],
                headers={"ETag": '"1"', "Vary": "accept-language, Accept-Encoding"} | extra,
            )
        }
    )
    for language in ("en", "zh"):
        crawl(site, DEFAULT_REQUEST_HEADERS={"Accept-Language": language})
    extra["X-Robots-Tag"] = "noindex"
    crawl(site, DEFAULT_REQUEST_HEADERS={"Accept-Language": "zh"})
    assert [hit.status for hit in site.hits_on("/")] == [200, 200, 304]
    assert crawl.body(site, "/") == b"zh"
    assert crawl.rows(site)["/"].noindex


def test_earlier_bodies_are_kept_once_each_up_to_the_limit(any_crawl, serve):
    site = serve({"/": page("/a", "/b")})
    for words in ("one", "two", "one", "three"):
        site.pages |= {"/a": words, "/b": words}
        any_crawl(site, KEEP_VERSIONS=2)
    with any_crawl.catalogue() as catalogue:
        versions = catalogue.versions(catalogue.by_url(site.url("/a")))
        assert [(catalogue.body(old), run) for old, run in versions] == [(b"three", 0), (b"one", 4), (b"two", 3)]
    assert len(list(any_crawl.folder.glob("versions/*/*"))) == 2
    any_crawl(site, KEEP_VERSIONS=0)
    assert not list(any_crawl.folder.glob("versions/*/*"))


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
