"""NOTIFY: one message after a run that has something to tell."""

import json

from tests.support.server import Reply, page

SECRET = "s3cret-word"


def told(hook):
    return [json.loads(hit.body) for hit in hook.hits]


def test_a_change_a_broken_link_and_a_failure_are_told_and_nothing_else(any_crawl, serve):
    site, hook = serve({"/": page("/a", "/b", "/old"), "/a": "<p>It costs 10.", "/b": page()}), serve({"*": "ok"})
    settings = {"NOTIFY": f"json://ann:{SECRET}@127.0.0.1:{hook.port}/", "RETRY_TIMES": 0, "OUTAGE_WAIT": 0}
    logs = [any_crawl(site, LOG_LEVEL="DEBUG", **settings).log for _ in range(2)]
    assert told(hook) == []
    site.pages |= {"/a": "<p>It costs 12, @everyone [here](http://a.test/).", "/b": page("/lost")}
    logs.append(any_crawl(site, LOG_LEVEL="DEBUG", **settings).log)
    (message,) = told(hook)
    assert message["title"] == f"127.0.0.1:{site.port}: 2 pages changed, 1 link broke"
    assert "- It costs 10.\n+ It costs 12, @\u200beveryone [here]\u200b(" in message["message"]
    assert f"Broken: {site.url('/lost')} (404 Not Found), on {site.url('/b')}" in message["message"]
    site.pages["/"] = Reply(status=500)
    any_crawl(site, status=1, **settings)
    assert [(one["type"], "No seed" in one["message"]) for one in told(hook)[1:]] == [("failure", True)]
    stored = b"".join(path.read_bytes() for path in any_crawl.folder.rglob("*") if path.is_file())
    assert SECRET not in f"{logs} {stored}"


def test_a_message_that_cannot_be_sent_is_reported_and_harms_no_crawl(crawl, serve):
    site, deaf, hook = serve({"/": "<p>Old"}), serve({"*": Reply(SECRET, status=500)}), serve({"*": "ok"})
    crawl(site)
    site.pages["/"] = "<p>New"
    log = crawl(site, NOTIFY=f"xml://127.0.0.1:{deaf.port}/{SECRET} json://127.0.0.1:{hook.port}/").log
    assert ("could not be sent to XML" in log, SECRET in log, len(hook.hits)) == (True, False, 1)
    assert crawl.body(site, "/") == b"<p>New"


def test_a_wrong_address_is_refused_and_not_repeated(crawl, serve):
    site = serve({})
    log = crawl(site, status=2, NOTIFY=f"pigeon://{SECRET}").log
    assert ("NOTIFY: it is no address that Apprise knows" in log, SECRET in log, site.hits) == (True, False, [])


def test_a_scheduled_run_that_cannot_start_is_told(crawl, serve):
    hook = serve({"*": "ok"})
    crawl(serve({}), status=2, COOKIES_FILE="absent.txt", NOTIFY=f"json://127.0.0.1:{hook.port}/")
    assert [(one["title"], "COOKIES_FILE" in one["message"]) for one in told(hook)] == [
        ("out: the crawl could not start", True)
    ]
