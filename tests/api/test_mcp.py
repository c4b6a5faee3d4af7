"""`sitecrawl mcp`, driven by the official SDK's client."""

import json
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from filelock import FileLock
from mcp import Client, StdioServerParameters

from tests.support.crawler import TIMEOUT, Crawler, clean_environment, wait_until
from tests.support.finished import finished_crawl
from tests.support.server import Reply, page, text
from tests.support.system import OWN_CONSOLE, WINDOWS, press

pytestmark = pytest.mark.command

COMMAND = [sys.executable, "-m", "crawler_project", "mcp"]
LINES = [f"Firing number {n} took the kiln to {n + 900} degrees, and the glaze came out well." for n in range(500)]


def article(title, *paragraphs):
    return f"<title>{title}</title><main><h1>{title}</h1>{''.join(f'<p>{line}</p>' for line in paragraphs)}</main>"


class Assistant:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def __call__(self, tool, fails=False, **arguments):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        assert fails in (None, result.is_error), result
        return result.content[0].text

    def all_parts(self, tool, **arguments):
        parts = [self(tool, **arguments)]
        while more := re.search(r"part=(\d+)\.\]$", parts[-1]):
            parts.append(self(tool, part=int(more[1]), **arguments))
        return parts


@contextmanager
def assistant_of(*line):
    server = StdioServerParameters(command=line[0], args=list(map(str, line[1:])), env=clean_environment())
    client = Client(server, read_timeout_seconds=TIMEOUT)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Assistant(portal, client)


@pytest.fixture(scope="module")
def pottery(request):
    cups = {f"/cup{n}": article(f"Cup {n}", f"A porcelain cup, model {n * 7919}.") for n in range(12)}
    pages = {
        "/": article("Pottery", "Welcome.") + page("log", "mend", "茶壶", "lost", "private", "moved", *cups),
        "/log": article("Log", *LINES).replace("</main>", "<h2 id=end>Cooling</h2><p>Wait for a day.</main>"),
        "/mend": article("Mending", "A cracked bowl is joined with lacquer and gold."),
        "/茶壶": text(article("茶壶", "紫砂壶产自宜兴。").encode("gbk"), "text/html; charset=gbk"),
        "/moved": Reply(status=301, headers={"Location": "/mend"}), "/private": "secret",
        "/robots.txt": Reply("User-agent: *\nDisallow: /private", headers={"Content-Type": "text/plain"}), **cups,
    }  # fmt: skip
    with finished_crawl(request, pages) as (crawl, site), assistant_of(*COMMAND, "--dir", crawl.folder) as assistant:
        yield assistant, site, crawl


def test_the_tools_only_read_and_name_the_site(pottery):
    assistant, site, _ = pottery
    tools = assistant.tools()
    required = {name: tool.input_schema.get("required", []) for name, tool in tools.items()}
    assert required == {"ask": ["question"], "search": ["query"], "read": ["url"], "pages": [], "changes": []}
    assert all(tool.annotations.read_only_hint and site.url() in tool.description for tool in tools.values())


def test_ask_gives_passages_whose_links_can_be_read(pottery):
    assistant, site, _ = pottery
    answer = assistant("ask", question="How can I repair my cracked bowl?", limit=1)
    assert answer.startswith(f"--- Passage 1: Mending\n{site.url('/mend')}\n")
    assert "lacquer" in answer
    link = assistant("ask", question="How long is the cooling?").split("\n")[1]
    assert link == site.url("/log#end")
    assert assistant("read", url=link).endswith("\n\n## Cooling\n\nWait for a day.")
    parts = assistant.all_parts("ask", question="kiln glaze", limit=50)
    assert len(parts) > 1
    assert sorted(re.findall("^Firing.*", "\n".join(parts), re.M)) == sorted(LINES)
    assert "No passage matches" in assistant("ask", question="Where are the zebras?")


def test_search_comes_in_parts_and_says_what_to_try(pottery):
    assistant, site, _ = pottery
    assert f"茶壶\n{site.url('/')}茶壶\n" in assistant("search", query="宜兴")
    parts = assistant.all_parts("search", query="porcelain")
    assert len(parts) == 2
    assert sorted(map(int, re.findall(r"/cup(\d+)", "".join(parts)))) == list(range(12))
    assert "The last is part=2" in assistant("search", query="porcelain", part=3, fails=True)
    assert "Did you mean: lacquer" in assistant("search", query="laquer")
    assert "empty" in assistant("search", query=" ", fails=True)
    assert "one of: out" in assistant("search", query="cup", site="other", fails=True)


def test_read_gives_a_long_page_whole_in_parts(pottery):
    assistant, site, _ = pottery
    parts = assistant.all_parts("read", url=site.url("/log"))
    assert "Part 1 of 3" in parts[0]
    assert all(len(part) < 17_000 for part in parts)
    assert re.findall("^Firing.*", "\n".join(parts), re.M) == LINES
    assert "The last is part=3" in assistant("read", url="/log", part=4, fails=True)
    for url in ("/茶壶", site.url("/%E8%8C%B6%E5%A3%B6#top"), f"{site.host}:{site.port}/茶壶"):
        assert "紫砂壶产自宜兴。" in assistant("read", url=url)
    assert "lacquer" in assistant("read", url=site.url("/moved"))


def test_read_gives_only_what_was_saved(pottery):
    assistant, site, crawl = pottery
    (local := crawl.folder / "files" / "notes.html").write_text("<p>secret")
    site.pages["/unlinked"], before = "secret", len(site.hits)
    for url in (local.as_uri(), str(local), "files/notes.html", "/../notes.html", site.url("/unlinked"), "", "\0"):
        assert "No page is saved" in assistant("read", url=url, fails=True)
    assert "robots.txt" in assistant("read", url="/private", fails=True)
    assert "404" in assistant("read", url="/lost", fails=True)
    assert len(site.hits) == before


def test_pages_lists_and_narrows(pottery):
    assistant, site, _ = pottery
    assert assistant("pages").startswith(f"out: 16 pages\n{site.url()} Pottery\n")
    assert assistant("pages", contains="MENDING") == f"out: 1 page\n{site.url('/mend')} Mending"
    assert "first crawl" in assistant("changes")


def test_several_crawls_and_a_refresh_without_a_restart(crawl, serve):
    tea = serve({"/": article("Tea", "Green tea costs ten coins.") + page("old"), "/old": article("Old", "Stale.")})
    crawl(tea)
    with closing(Crawler(crawl.work / "other")) as other:
        other(serve({"/": article("Coffee", "Green beans are roasted.") + page("next"), "/next": "x"}), MAX_PAGES=1)
    with assistant_of(*COMMAND, "--dir", crawl.folder, "--dir", other.folder) as assistant:
        both = assistant("search", query="green")
        assert "ten coins" in both
        assert "roasted" in both
        assert "is not finished" in both
        assert "ten coins" in assistant("ask", question="What does tea cost?")
        assert "roasted" not in assistant("search", query="green", site=str(crawl.folder))
        tea.pages["/"] = article("Tea", "Green tea costs twenty coins.") + page("old")
        tea.pages["/old"] = Reply(status=404)
        crawl(tea)
        assert "twenty coins" in assistant("search", query="twenty")
        assert "twenty coins" in assistant("ask", question="What does tea cost?")
        assert "twenty coins" in assistant("read", url=tea.url())
        changes = assistant("changes")
        assert "- Green tea costs ten coins.\n+ Green tea costs twenty coins." in changes
        assert f"gone: {tea.url('/old')}" in changes
        assert "Stale" not in changes
        assert "- Stale." in assistant("changes", url=tea.url("/old"))
        assert "has since gone" in assistant("read", url=tea.url("/old"))
        shutil.rmtree(other.folder)
        rest = assistant("search", query="green")
        assert "twenty coins" in rest
        assert "cannot be read" in rest


def test_a_slow_index_holds_up_nothing_else(crawl, serve):
    crawl(serve({"/": article("Tea", "Green tea is steamed.")}))
    script = "import sys, crawler_project.mcp.server as m; m._PATIENCE = 0.5; m.serve_mcp(sys.argv[1])"
    lock = FileLock(crawl.folder / "search.lock")
    with lock, assistant_of(sys.executable, "-c", script, crawl.folder) as assistant:
        assert "call again" in assistant("search", query="tea", fails=True)
        wait_until(lambda: "1 page" in assistant("pages", fails=None))
        lock.release()
        wait_until(lambda: "steamed" in assistant("search", query="tea", fails=None))


def test_standard_output_has_only_the_protocol_and_the_server_ends_with_its_client(crawl, serve):
    crawl(serve({"/": article("Tea", "Green tea is steamed.") + page("torn"), "/torn": "<p>Tea"}))
    next(crawl.folder.rglob("torn*")).unlink()  # which is logged
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello}, {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "search", "arguments": {"query": "tea"}}},
    ]  # fmt: skip
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "-L", "DEBUG"], cwd=crawl.work, env=crawl.environment, text=True, **pipes) as run:
        print(*(json.dumps({"jsonrpc": "2.0"} | message) for message in messages), sep="\n", file=run.stdin, flush=True)
        answers = [json.loads(run.stdout.readline()) for _ in range(2)]
        rest, log = run.communicate(timeout=TIMEOUT)
    assert [answer["id"] for answer in answers] == [1, 2]
    assert "steamed" in answers[1]["result"]["content"][0]["text"]
    assert (run.returncode, rest) == (0, "")
    assert "missing or damaged" in log
    assert "Traceback" not in log


def test_ctrl_c_ends_it_though_its_input_is_open(pottery):
    *_, crawl = pottery
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(COMMAND, cwd=crawl.work, env=crawl.environment, text=True, **pipes, **OWN_CONSOLE) as run:
        print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=run.stdin, flush=True)
        assert json.loads(run.stdout.readline())["id"] == 1
        press(run, signal.SIGINT) if WINDOWS else run.send_signal(signal.SIGINT)
        assert run.wait(TIMEOUT) == -signal.SIGINT or WINDOWS  # which has no status for a signal


def test_a_folder_with_no_crawl_is_named_at_the_start(crawl):
    result = crawl.command("mcp", "--dir", "nowhere", status=1, OUTPUT_DIR=None)
    assert result.out == ""
    assert "nowhere holds no crawl" in result.log
