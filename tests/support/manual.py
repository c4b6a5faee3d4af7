"""Takes commands from a page of the manual, and runs them as a user's shell would."""

import os
import re
import shlex
import shutil
import sys
import sysconfig

from tests.support.crawler import ROOT, Process

_PROGRAMS = sysconfig.get_path("scripts")
_PLAIN = re.compile(r'sitecrawl( [\w:/.,=-]+| "[\w ?]+")+')  # every shell reads such a line in the same way
_PATIENCE = 600  # seconds; pip is slow on a busy machine


def section(page, heading):
    return (ROOT / page).read_text(encoding="utf-8").partition(f"# {heading}\n")[2].partition("\n## ")[0]


def blocks(text, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def run(commands, *, cwd, env, site=None, status=0, programs=_PROGRAMS):
    """`site` stands in for the example host. Only the last command may have another status than 0."""
    if site:
        commands = re.sub(r"https://(example\.com|\w+\.example)/", site.url(), commands)
    *first, last = commands.splitlines()
    return [*(_run(line, cwd, env, programs, 0) for line in first), _run(last, cwd, env, programs, status)]


def _run(line, cwd, env, programs, status):
    if programs == _PROGRAMS and _PLAIN.fullmatch(line):  # it can be forked, which saves the time of the imports
        process = Process([sys.executable, "-m", "crawler_project", *shlex.split(line)[1:]], cwd=cwd, env=env)
    else:
        if programs == _PROGRAMS and not shutil.which("sitecrawl", path=programs):  # only the libraries are installed
            line = re.sub("^sitecrawl", lambda _: f'"{sys.executable}" -m crawler_project', line)
        path = os.pathsep.join([str(programs), env["PATH"]])
        process = Process(line, shell=True, fork=False, cwd=cwd, env=env | {"PATH": path})
    process.wait(_PATIENCE)
    return process.finish(status)
