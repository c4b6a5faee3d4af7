"""`sitecrawl URL`, and the help that a new user sees first."""

import argparse
import re
from typing import NoReturn

from crawler_project.errors import BadSetting

HELP = """\
Usage: sitecrawl URL... [options]    Copy a site; again, to resume or refresh
       sitecrawl --dir FOLDER        Run that crawl again with its last settings
       sitecrawl app [FOLDER]        Copy, search and watch sites in a browser
       sitecrawl login URL           Sign in by hand, for a members' area
       sitecrawl audit URL|FOLDER    List broken links, with their source lines
       sitecrawl COMMAND [--dir FOLDER] ...   on a crawl, with one of these:
  report    Broken links and other findings; --html FILE, --fail-on KEY,...
  serve     Search, read the report and browse the copy, in a browser
  search    Search the saved pages and documents
  ask, mcp  Find the passages that answer a question; let an assistant do so
  why       Explain why a URL was saved, skipped or never met
  diff      Show what the latest run changed in the main text
  export    Write an offline copy, an archive, text, a spreadsheet or a sitemap
  suggest, select   Turn a list into a spreadsheet; try a CSS or XPath selector
  prune     Remove unused assets, old versions and gone pages
Options of a crawl:
  --dir FOLDER     Where it is kept (default: named after the host)
  --depth N        Follow at most N links from the URL
  --check-links    Check the links that leave the site, too
  --render         Run the pages that need their scripts in a browser
  --documents      Keep PDF, Office and other documents too
  -s NAME=VALUE    Any setting, such as MAX_PAGES=100 or CONFIG=fast
`sitecrawl COMMAND -h` tells more. Scrapy's commands work too: crawl, shell...
"""
_COMMAND = re.compile(r"[A-Za-z_][\w-]*")
_SWITCHES = {"check-links": "CHECK_LINKS=True", "render": "RENDER=auto", "documents": "ACCEPT_TYPE=default,documents"}
_SAY_WHAT_TO_CRAWL = ("OUTPUT_DIR", "STORAGE_URL", "SEEDS", "SEEDS_FILE", "CONFIG")
# Scrapy's, which must be known here so that a value of theirs is not taken for a URL.
_VALUED = (
    "-a",
    "-o",
    "--output",
    "-O",
    "--overwrite-output",
    "-L",
    "--loglevel",
    "--logfile",
    "--profile",
    "--pidfile",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadSetting(f"{message[0].upper()}{message[1:]}. See sitecrawl --help.")


def _parser() -> _Parser:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-s", "--set", action="append", default=[])
    parser.add_argument("--dir", dest="set", action="append", type="OUTPUT_DIR={}".format)
    parser.add_argument("--depth", dest="set", action="append", type="MAX_DEPTH={}".format)
    for name, setting in _SWITCHES.items():
        parser.add_argument(f"--{name}", dest="set", action="append_const", const=setting)
    for name in _VALUED:
        parser.add_argument(name, dest="others", action="append", default=[], type=f"{name}={{}}".format)
    for name in ("--nolog", "--pdb"):
        parser.add_argument(name, dest="others", action="append_const", const=name)
    return parser


def is_command(word: str) -> bool:
    """A host has a dot, a port or a path."""
    return bool(_COMMAND.fullmatch(word)) and word != "localhost"


def names_a_command(args: list[str]) -> bool:
    """As in Scrapy, it may follow options that have no separate value."""
    first = next((place for place, arg in enumerate(args) if not arg.startswith("-")), None)
    if first is None or (first and args[first - 1] in (*_VALUED, "-s", "--set", "--dir", "--depth")):
        return False
    return is_command(args[first])


def as_crawl(args: list[str]) -> tuple[list[str], str | None]:
    """The arguments of `scrapy` that mean the same, and the folder for a crawl that is given none."""
    from crawler_project.config import addresses
    from crawler_project.config.options import folder_of

    given = _parser().parse_intermixed_args(args)
    settings = [f"--set={setting}" for setting in given.set]
    if not given.words and any(setting.partition("=")[0] in _SAY_WHAT_TO_CRAWL for setting in given.set):
        return ["crawl", "site", *settings, *given.others], None
    if not given.words or is_command(given.words[0]):
        raise BadSetting("Begin with a URL or a command, as in: sitecrawl https://example.com/")
    try:
        seeds = [addresses.seed(word) for word in given.words]
    except ValueError as error:
        raise BadSetting(f"{error}.") from None
    folder = None if any(setting.startswith("STORAGE_URL=s3:") for setting in given.set) else folder_of(seeds[0])
    return ["crawl", "site", f"--set=SEEDS={' '.join(seeds)}", *settings, *given.others], folder
