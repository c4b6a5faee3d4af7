"""What differs by system. Most of it can fail only on Windows, but holds everywhere."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing

import pytest

from crawler_project import open_crawl
from crawler_project.system import browsers, console, files
from crawler_project.system.loop import SelectorLoop
from tests.support.crawler import TIMEOUT, Process, wait_until
from tests.support.server import Reply, page, tree
from tests.support.system import WINDOWS, WINE, windows_only

# Stands for a Windows on which long paths are off, as they are by default. Wine takes them in any form.
SHORT_PATHS = r"""
import os, sys
def refuse(event, arguments):
    if event == "open" or event.startswith("os.") and event != "os.putenv":
        for path in arguments[:2]:
            if isinstance(path, (str, os.PathLike)) and not str(path).startswith("\\\\?\\"):
                if len(os.path.abspath(path)) > 259:
                    raise FileNotFoundError(2, "Too long", path)
if sys.platform == "win32":
    sys.addaudithook(refuse)
from crawler_project.__main__ import main
main()
"""
WORDS = [
    "plain", "two words", "茶 园", r"C:\My Sites\a", "C:\\ends in\\", "a,b", "@first", "a&b|c<d>e^f", "a;b", "it's",
    r"EXCLUDE_PATTERNS=/a\?b=(c|d)$", "/%B2%CD%B2/", "%PATH%", 'say "a&b"', "$(calc) `n", "#top", "“a”", "",
]  # fmt: skip


def python(crawl, code, *words):
    return Process([sys.executable, "-c", code, *words], cwd=crawl.work, env=crawl.environment)


def test_paths_far_over_260_characters(crawl, serve):
    deep = "/" + "/".join(letter * 90 for letter in "abcd") + "/茶.html"
    site = serve({"/": page(deep), deep: lambda hit: page(title=f"Kettle {hit.number}")})
    for _ in range(2):
        python(crawl, SHORT_PATHS, site.url(), "--dir", "out", "-s", "DOWNLOAD_DELAY=0").finish()
    with open_crawl(crawl.folder) as opened:
        path = opened.get(site.url(deep)).path
    assert b"Kettle 2" in path.read_bytes()
    python(crawl, SHORT_PATHS, "export", "mirror", "copy", "--dir", "out").finish()
    copy = files.reachable(crawl.work / "copy", with_contents=True)
    assert len(list(copy.rglob("茶.html"))) == 1
    python(crawl, SHORT_PATHS, "export", "mirror", "copy", "--dir", "out", "--exclude", "aaa").finish()
    assert not list(copy.rglob("aaa*"))


def test_a_refresh_replaces_a_file_that_is_being_read(crawl, serve):
    site = serve({"/": page("/held"), "/held": "old"})
    crawl(site)
    site.pages["/held"] = "new"
    with crawl.catalogue() as catalogue, catalogue.open(crawl.rows(site)["/held"]) as reading:  # as `serve` does
        crawl(site)
        assert (reading.read(), crawl.body(site, "/held")) == (b"old", b"new")


@pytest.mark.parametrize("held", ["draft", "final"])
def test_a_virus_scanner_is_waited_for(tmp_path, held):
    (tmp_path / "draft").write_bytes(b"new")
    (tmp_path / "final").write_bytes(b"old")
    threading.Timer(0.3, (tmp_path / held).open("rb").close).start()
    files.replace(tmp_path / "draft", tmp_path / "final")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("final", b"new")]


@windows_only
def test_a_file_that_stays_open_costs_only_itself_and_only_this_run(crawl, serve):
    site = serve({"/": page("/held", "/free"), "/held": "old", "/free": "old"})
    crawl(site)
    site.pages |= {"/held": "new", "/free": "new"}
    with (crawl.folder / crawl.rows(site)["/held"].path).open("rb"):
        assert "1 failed: its file could not be written" in crawl(site, status=3).log
    assert crawl.rows(site)["/held"].detail == "Another program has it open"
    assert (crawl.body(site, "/held"), crawl.body(site, "/free")) == (b"old", b"new")
    crawl(site)
    assert crawl.body(site, "/held") == b"new"


def test_ctrl_c_stops_a_crawl_that_python_started(crawl, serve):
    site = serve(tree(3000), delay=0.05)
    caller = python(crawl, f"import crawler_project; crawler_project.crawl('{site.url()}')")
    wait_until(site.asked)
    caller.send_signal(signal.SIGINT)
    assert caller.wait(TIMEOUT)
    assert "same command to resume" in caller.log
    assert "KeyboardInterrupt" in caller.log


def test_ctrl_c_does_not_wait_for_a_long_job(crawl):
    code = (
        "import time; from crawler_project.system.pool import Job, Pool\n"
        "for _ in Pool().run_all(time.sleep, [Job(0, (n,), 0, 600) for n in (0, 600)], 1): print('one', flush=True)"
    )
    process = python(crawl, code)
    wait_until(lambda: process.out)
    process.send_signal(signal.SIGINT)
    assert process.wait(TIMEOUT)
    assert "KeyboardInterrupt" in process.log


def test_chinese_in_a_pipe_is_utf_8_and_no_file_is_opened_in_the_systems_encoding(crawl, serve):
    site = serve({"/": page("/丢失", "/旧", title="绿茶"), "/旧": Reply("<title>红茶</title>".encode("gbk"))})
    crawl.environment |= {"PYTHONWARNDEFAULTENCODING": "1", "PYTHONWARNINGS": "always::EncodingWarning"}
    crawl.folder = crawl.work / "茶 园"
    runs = [crawl.start(site, WARC=True)]
    for command in ("search 绿茶", "report --quick", "export markdown md"):
        runs[-1].wait()
        runs.append(crawl.start_command(*command.split()))
    assert [run.wait() for run in runs] == [0] * 4
    assert "茶 园" in runs[0].log
    assert "绿茶" in runs[1].out
    assert "/丢失" in runs[2].out
    assert not [line for run in runs for line in run.log.splitlines() if "crawler_project" in line and "Enc" in line]


@pytest.mark.parametrize("shell", ["cmd", "powershell"] if WINDOWS else ["sh"])
def test_a_hint_can_be_pasted(tmp_path, monkeypatch, shell):
    if WINE and shell == "powershell":
        pytest.skip("Wine has no PowerShell")
    monkeypatch.setenv("PROMPT", "$P$G") if shell == "cmd" else monkeypatch.delenv("PROMPT", raising=False)
    monkeypatch.setenv("SECRET", "a&b c")
    # Windows PowerShell itself drops an empty argument, and the double quotes within one.
    words = [word for word in WORDS if shell != "powershell" or (word and '"' not in word and word[-1] != "\\")]
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")

    def echoed(arguments):
        line = " ".join([console.quote(sys.executable), "echo.py", *arguments])
        line = ["powershell", "-NoProfile", "-Command", f"& {line}"] if shell == "powershell" else line
        return json.loads(subprocess.check_output(line, shell=shell != "powershell", cwd=tmp_path, timeout=TIMEOUT))

    assert echoed(map(console.quote, words)) == words
    assert echoed([console.variable("SECRET")]) == ["SECRET=a&b c"]


def test_enter_is_noticed_without_waiting_for_it(crawl):
    code = (
        "import time; from crawler_project.system.console import has_pressed_enter as pressed\n"
        "print(pressed(), flush=True)\n"
        "while not pressed(): time.sleep(0.01)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], env=crawl.environment, **pipes) as process:
        assert process.stdout.readline().strip() == b"False"
        process.communicate(b"\n", 60)
    assert process.returncode == 0


def test_the_null_device_is_no_terminal():
    with open(os.devnull, encoding="utf-8") as nothing:
        assert not console.is_terminal(nothing)


@pytest.mark.skipif(
    WINE and "PLAYWRIGHT_NODEJS_PATH" not in os.environ,
    reason="Playwright's own Node.js cannot start under Wine 8; name an older one in PLAYWRIGHT_NODEJS_PATH",
)
def test_the_loop_for_windows_starts_playwright():
    async def start():
        from playwright.async_api import async_playwright

        async with asyncio.timeout(TIMEOUT), async_playwright() as driver:
            return driver.chromium.name

    with asyncio.Runner(loop_factory=SelectorLoop) as runner:
        assert runner.run(start()) == "chromium"


def test_the_loop_for_windows_talks_to_a_process():
    async def echo(data):
        code = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit(7)"
        child = await asyncio.create_subprocess_exec(sys.executable, "-c", code, stdin=-1, stdout=-1)
        return (await child.communicate(data))[0], child.returncode

    with asyncio.Runner(loop_factory=SelectorLoop) as runner:
        assert runner.run(echo(data := os.urandom(3_000_000))) == (data, 7)


def test_the_loop_for_windows_watches_more_than_512_sockets():
    with closing(SelectorLoop()) as loop, ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(600)]
        heard = loop.create_future()
        for each in sockets:
            each.bind(("127.0.0.1", 0))
            loop.add_reader(each, lambda each=each: heard.set_result(each.recv(9)))
        loop.call_later(0.05, sockets[0].sendto, b"last", sockets[-1].getsockname())
        assert loop.run_until_complete(asyncio.wait_for(heard, 60)) == b"last"


@pytest.mark.parametrize(
    ("system", "place"),
    [
        ("win32", "Microsoft/Edge/Application/msedge.exe"),
        ("win32", "Google/Chrome/Application/chrome.exe"),
        ("darwin", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("darwin", "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"),
    ],
)
def test_a_browser_is_found_where_it_is_installed(tmp_path, monkeypatch, system, place):
    for name in ("HOME", "USERPROFILE", *browsers._WINDOWS_FOLDERS):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(browsers, "_MACOS_FOLDERS", browsers._MACOS_FOLDERS[1:])  # not this machine's own
    assert browsers.installed(system) is None
    (tmp_path / place).parent.mkdir(parents=True)
    (tmp_path / place).touch()
    assert browsers.installed(system) == str(tmp_path / place)
