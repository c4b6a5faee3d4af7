"""Sets up .venv with what a task needs, then runs the task. It takes only Python, on any system.

python run.py app [FOLDER]                  open the app in a browser; it keeps its copies in sites/
python run.py sample [-s NAME=VALUE ...]    crawl the bundled sample site into download/
python run.py crawl -s SEEDS=URL ...        crawl any site into download/
python run.py test [ARGUMENT ...]           run all tests, or pytest with these arguments
python run.py test quick                    run the tests that need no other program, in about a minute
python run.py lowest                        run the quick tests with the oldest libraries that the project allows
python run.py lint                          check the style, the types and the order of imports
python run.py bench                         run the benchmarks of the crawl and of search
python run.py wabac                         get the replay engine with npm, for the tests of archives
python run.py model                         get a small embedding model, for the tests that find by meaning
"""

from __future__ import annotations  # an old Python must get as far as the message about its age

import argparse
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

_ROOT = Path(__file__).resolve().parent
_WABAC = "2.27.3"
_MODEL = "Xenova/all-MiniLM-L6-v2"
_INSTALLS = {
    "runs": ["-e", "."],
    "renders": ["-e", ".[render]"],
    "app": ["-e", ".[documents,notify,render]"],
    "tests": ["-r", "requirements.txt"],
    "measures": ["-e", ".[postgres,render]", "trustme"],
}
_QUICK = ["--numprocesses=2", "-m", "not (browser or cluster or install) and (smoke or not command)"]
_DECLARATIONS = ("pyproject.toml", "setup.py", "requirements.txt")


def _call(*line: str | Path, cwd: Path = _ROOT) -> None:
    """Ends this script with the command's status if the command fails."""
    with subprocess.Popen(line, cwd=cwd) as process:
        while process.returncode is None:
            try:
                process.wait()
            except KeyboardInterrupt:  # the command has had it too, and a crawl takes a moment to stop
                continue
    if process.returncode:
        sys.exit(process.returncode)


class _Environment:
    def __init__(self, folder: Path) -> None:
        self.folder = _ROOT / folder
        self.programs = self.folder / ("Scripts" if os.name == "nt" else "bin")
        self.python = self.programs / ("python.exe" if os.name == "nt" else "python")

    def install(self, part: str, *options: str | Path) -> bool:
        """Gives False if that part was up to date."""
        if self._has(part):
            return False
        self._create()
        print(f"Installing into {self.folder}. The first time, this takes a minute or two.", file=sys.stderr)
        # A recent pip would pass on the remarks that setuptools makes about every editable install.
        pip: list[str | Path] = [self.python, "-Wignore", "-m", "pip", "install", "-q", "--disable-pip-version-check"]
        _call(*pip, *options, *_INSTALLS[part])
        for stamp in (part, "runs"):
            (self.folder / stamp).touch()
        return True

    def _has(self, part: str) -> bool:
        stamp, declared = self.folder / part, max((_ROOT / name).stat().st_mtime for name in _DECLARATIONS)
        return self.python.exists() and stamp.exists() and stamp.stat().st_mtime >= declared

    def _create(self) -> None:
        if self.python.exists() and self.succeeds("import pip"):
            return
        if sys.version_info < (3, 11):  # noqa: UP036
            sys.exit(f"This needs Python 3.11 or later, but {sys.executable} is {sys.version.split()[0]}.")
        for part in _INSTALLS:
            (self.folder / part).unlink(missing_ok=True)
        _call(sys.executable, "-m", "venv", self.folder)

    def run(self, module: str, *arguments: str) -> None:
        _call(self.python, "-m", module, *arguments)

    def succeeds(self, code: str) -> bool:
        return subprocess.run([self.python, "-c", code], cwd=_ROOT, capture_output=True).returncode == 0

    def activation(self) -> str:
        script = os.path.relpath(self.programs / "activate", _ROOT)
        return script if os.name == "nt" else f". {script}"


def _crawl(venv: _Environment, arguments: list[str], program: tuple[str, ...] = ("scrapy", "crawl", "site")) -> None:
    venv.install("runs")
    renders = any(re.match(r"(-s|--set=)?RENDER=(?!off$|$)", argument) for argument in arguments)
    finds_browser = "from crawler_project.config.browser import find; find(None)"
    if renders and venv.install("renders") and not venv.succeeds(finds_browser):
        # If this fails, the crawl itself says that it has no browser.
        subprocess.run([venv.python, "-m", "playwright", "install", "--only-shell", "chromium"])
    venv.run(*program, *arguments)
    print(f"For the commands above, first run: {venv.activation()}")


def _sample(venv: _Environment, arguments: list[str]) -> None:
    _crawl(venv, arguments, ("sample",))


def _app(venv: _Environment, arguments: list[str]) -> None:
    venv.install("app")
    words = [word for before, word in zip(["", *arguments], arguments, strict=False) if before not in ("--port", "-s")]
    folder = [] if any(not word.startswith("-") for word in words) else ["sites"]
    _call(venv.python, "-m", "crawler_project", "app", *folder, *arguments, cwd=_ROOT if folder else Path.cwd())


def _test(venv: _Environment, arguments: list[str]) -> None:
    venv.install("tests")
    if arguments[:1] == ["quick"]:
        arguments = [*_QUICK, *arguments[1:]]
    venv.run("pytest", *(arguments or ["--numprocesses=4", "--dist=worksteal"]))


def _lowest(venv: _Environment, arguments: list[str]) -> None:
    """In an environment of its own. The tests' own libraries may be of any version."""
    import tomllib

    project = tomllib.loads((_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
    needs = [need for group in (project["dependencies"], *extras) for need in group]
    bounds = [re.match(r"([\w.-]+)(?:\[.*])?>=([\d.]+)", need) for need in needs]
    oldest = _Environment(venv.folder / "lowest")
    oldest.folder.mkdir(parents=True, exist_ok=True)
    (pins := oldest.folder / "pins.txt").write_text("".join(f"{bound[1]}=={bound[2]}\n" for bound in bounds if bound))
    oldest.install("tests", "--constraint", pins)
    oldest.run("pytest", *_QUICK)


def _lint(venv: _Environment, arguments: list[str]) -> None:
    venv.install("tests")
    venv.run("ruff", "check", ".")
    venv.run("ruff", "format", "--check", ".")
    venv.run("mypy")
    _call(venv.programs / "lint-imports", "--no-logo")


def _bench(venv: _Environment, arguments: list[str]) -> None:
    """In an environment of its own: where the tests' libraries are installed, Scrapy imports one at every start."""
    plain = _Environment(venv.folder / "bench")
    plain.install("measures")
    plain.run("benchmarks.crawl")
    plain.run("benchmarks.search")


def _wabac(venv: _Environment, arguments: list[str]) -> None:
    npm = shutil.which("npm") or sys.exit("This needs npm, which comes with Node.js.")
    folder = venv.folder / "wabac"
    folder.mkdir(parents=True, exist_ok=True)
    _call(npm, "pack", "--silent", f"@webrecorder/wabac@{_WABAC}", cwd=folder)
    with tarfile.open(folder / f"webrecorder-wabac-{_WABAC}.tgz") as package:
        script = package.extractfile("package/dist/sw.js")
        assert script
        (folder / "sw.js").write_bytes(script.read())


def _model(venv: _Environment, arguments: list[str]) -> None:
    venv.install("tests")
    _call(venv.python, "-c", f"from crawler_project.search.model import load_model; load_model({_MODEL!r})")


_TASKS = (_app, _sample, _crawl, _test, _lowest, _lint, _bench, _wabac, _model)


def _main() -> None:
    tasks = {task.__name__[1:]: task for task in _TASKS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--venv", type=Path, default=".venv", metavar="FOLDER", help="use this in place of .venv")
    parser.add_argument("task", choices=tasks)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for the app, the crawl or pytest")
    given = parser.parse_args(sys.argv[1:] or ["--help"])
    if given.arguments and given.task not in ("app", "sample", "crawl", "test"):
        parser.error(f"{given.task} takes no arguments")
    tasks[given.task](_Environment(given.venv), given.arguments)


if __name__ == "__main__":
    _main()
