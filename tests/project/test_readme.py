"""The commands of the README, as the page gives them."""

import json
import os
import re
import shlex
import shutil
import site as site_module
import subprocess
import sys
import sysconfig
import venv
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import openpyxl
import psutil
import pytest

from tests.support import manual
from tests.support.browser import need_chromium
from tests.support.crawler import ROOT, Process, clean_environment, wait_until
from tests.support.needs import need
from tests.support.server import Reply, page, redirect
from tests.support.system import BEFORE_A_BUILD

pytestmark = [pytest.mark.command, pytest.mark.install]

OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # pip reads this 0 as "no isolation"
MORE = """<title>Teas</title><ul><li>Oolong</ul><button>Load more</button><script>
document.querySelector("button").onclick = event => {
    document.querySelector("ul").innerHTML += "<li><a href='/" + "puer'>Puer</a>";
    event.target.remove();
}</script>"""


def section(heading):
    return manual.section("README.md", heading)


def table(heading):
    return re.findall(r"\| `(sitecrawl .*)` \|$", section(heading), re.M)


class Clone:
    """A new copy of the project. Its .venv borrows the libraries of this Python, so that pip downloads nothing."""

    def __init__(self, folder, installed):
        leave_out = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "download", "tests")
        self.folder = shutil.copytree(ROOT, folder, ignore=leave_out)
        venv.create(folder / ".venv", symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": folder / ".venv", "platbase": folder / ".venv"})
        with open(os.path.join(paths["purelib"], "borrowed.pth"), "w", encoding="utf-8") as file:
            file.writelines(f"import site; site.addsitedir({path!a})\n" for path in site_module.getsitepackages())
            file.write(BEFORE_A_BUILD)
        (folder / ".venv" / installed).touch()  # one real install in each test is enough
        bare = {k: v for k, v in clean_environment().items() if not k.startswith(("PYTHONPATH", "SCRAPY", "MAKE"))}
        self.programs, self.environment = paths["scripts"], bare | OFFLINE

    def run(self, commands, **options):
        return manual.run(commands, cwd=self.folder, env=self.environment, programs=self.programs, **options)


def opens_a_browser(clone, command):
    """A script stands in for the browser. The address that it gets works once, since other users can read it."""
    (browser := clone.folder / "browser.py").write_text("import sys; open('opened', 'w').write(sys.argv[1] + ' ')")
    environment = clone.environment | {"BROWSER": f"{shlex.quote(sys.executable)} {browser.name} %s"}
    (clone.folder / ".venv/app").touch()
    app = Process([sys.executable, *command.split()[1:]], cwd=clone.folder, env=environment)
    try:
        opened = clone.folder / "opened"
        address = wait_until(lambda: opened.exists() and opened.read_text()).strip()
        first, second = (build_opener(ProxyHandler({}), HTTPCookieProcessor()) for _ in range(2))
        assert b"Copy a site" in first.open(address, timeout=60).read()
        with pytest.raises(HTTPError, match="403"):
            second.open(address, timeout=60)
        assert b"Copy a site" in second.open(app.out.split()[0], timeout=60).read()
    finally:
        for process in psutil.Process(app.pid).children(recursive=True):
            process.kill()
        app.wait()


def test_the_first_commands_then_each_use_of_the_sample(tmp_path):
    clone = Clone(tmp_path / "my 项目", installed="tests")
    (clone.folder / "tests").mkdir()
    (clone.folder / "tests/test_one.py").write_text("import sys\ndef test_one(): assert 'my ' in sys.prefix")
    (block,) = manual.blocks(section("sitecrawl"))
    app, *others = (line.partition("#")[0] for line in block.splitlines())
    sample, tests = clone.run("\n".join(others))
    opens_a_browser(clone, app)
    (shown,) = manual.blocks(section("sitecrawl"), "text")
    assert [line for line in shown.splitlines()[1:] if line not in sample.log.replace("\\", "/")] == []
    assert sample.out.split("first run: ")[1].strip() in section("sitecrawl")
    assert "1 passed" in tests.out

    serve, *others = table("Use the copy")
    shutil.copytree(clone.folder / "download", tmp_path / "download")
    printed = [done.out + done.log for done in manual.run("\n".join(others), cwd=tmp_path, env=clean_environment())]
    expected = "/zh/", "one minute", "/teapots.html", "robots.txt", "pages.xlsx", "index.html", "text", "5 new"
    assert [text for text, word in zip(printed, expected, strict=True) if word not in text] == []
    assert openpyxl.load_workbook(tmp_path / "pages.xlsx").active.max_row == 6
    assert len(list(tmp_path.glob("text/*/**/*.md"))) == 5

    program, *arguments = serve.split()
    server = Process([shutil.which(program, path=clone.programs), *arguments], cwd=clone.folder, env=clone.environment)
    try:
        address = wait_until(
            lambda: re.search(r"http://(localhost|127\.0\.0\.1):(?!8765)\d+/", server.out + server.log)
        )
        with build_opener(ProxyHandler({})).open(address[0], timeout=60) as reply:
            assert b"<form" in reply.read()
    finally:
        server.kill()
        server.wait()


@pytest.mark.skipif(os.name == "nt", reason="the README gives these for macOS and Linux")
def test_make_passes_on_its_settings_then_an_assistant_consults_a_site(tmp_path, serve):
    need(shutil.which("make"), "make")
    clone = Clone(tmp_path / "clone", installed="runs")
    site = serve({"/docs/": page("/docs/a", title="Kettles"), "/docs/a": "Boil the water."})
    clone.run('make crawl "SEEDS=https://example.com/docs/" MAX_DEPTH=0 "USER_AGENT=a b"', site=site)
    assert site.hits_on("/docs/")[0].headers["User-Agent"] == "a b"
    assert not site.hits_on("/docs/a")

    # This stands in for the assistant's own program, and prints the command that it would start.
    (claude := clone.folder / ".venv/bin/claude").write_text('#!/bin/sh\nshift 4; printf "%s\\n" "$@"')
    claude.chmod(0o755)
    command = clone.run(*manual.blocks(section("Let an assistant consult a site")), site=site)[-1].out.splitlines()
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "search", "arguments": {"query": "boil"}}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=tmp_path, env=clone.environment, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            answer = server.stdout.readline() if "id" in message else ""
    assert site.url("/docs/a") in answer


@pytest.fixture
def copy(crawl):
    """Runs the one command of "Copy a site" that has these words."""

    def run(words, **options):
        (command,) = [command for command in table("Copy a site") if re.search(words, command)]
        return manual.run(command, cwd=crawl.work, env=crawl.environment, **options)[0]

    assert len(table("Copy a site")) == 4, "Give each command a test."
    return run


def test_copy_a_site(copy, serve):
    assert "Saved: 2 pages" in copy(r"com/$", site=serve({"/": page("/a"), "/a": "tea"})).log


def test_sign_in(copy, crawl, serve, tmp_path):
    crawl.environment["LOGIN_PASS"] = "tea"
    form = "<form method=post><input name=who><input type=password name=word><button>Sign in</button></form>"
    enter = redirect("/", 303, **{"Set-Cookie": "member=1"})
    site = serve(
        {
            "/login": lambda hit: enter if hit.body == b"who=ann&word=tea" else form,
            "/": lambda hit: "<p>The minutes" if hit.headers["Cookie"] else Reply(status=403),
        }
    )
    copy("LOGIN_URL", site=site)
    assert [path.read_text() for path in tmp_path.rglob("*.html")] == ["<p>The minutes"]


@pytest.mark.browser
def test_press_load_more(copy, serve):
    need_chromium()
    assert "Saved: 2 pages" in copy("RENDER_CLICK", site=serve({"/": MORE, "/puer": "Puer"})).log


def test_audit_a_folder(copy, tmp_path):
    shutil.copytree(ROOT / "sample/site", tmp_path / "sample/site")
    assert "index.html:11:55" in copy("audit", status=4).out
