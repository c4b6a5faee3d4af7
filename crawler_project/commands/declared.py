"""A command declares its help and its options as attributes of its class."""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from crawler_project.errors import BadSetting
from crawler_project.system.console import program


class Option(NamedTuple):
    name: str
    keywords: dict[str, Any]  # for argparse

    @property
    def takes_a_value(self) -> bool:
        return "metavar" in self.keywords


def flag(name: str, help: str) -> Option:
    return Option(name, {"action": "store_true", "help": help})


def option(name: str, metavar: str, help: str, **more: Any) -> Option:
    return Option(name, {"metavar": metavar, "help": help, **more})


DIR = option(
    "--dir", "FOLDER", "the crawl's folder; the same as -s OUTPUT_DIR=FOLDER",
    dest="set", action="append", type="OUTPUT_DIR={}".format,
)  # fmt: skip
NOINDEX = flag("--noindex", "rank pages marked noindex like any other, and not last")
ONLY = option("--only", "PATTERN", "only the pages whose URL matches this regular expression", action="append")
EXCLUDE = option(
    "--exclude", "PATTERN", "leave out the pages whose URL matches this regular expression", action="append"
)
PART = (ONLY, EXCLUDE, flag("--unique", "keep one page of each group of copies"))
PART_USAGE = "[--only PATTERN] [--exclude PATTERN] [--unique]"


class DeclaredCommand:
    """Gives the help that Scrapy asks of a command."""

    usage: str  # what follows the command's name
    summary: str  # one line, for the list of commands
    description: str
    options: Sequence[Option] = ()

    def syntax(self) -> str:
        return self.usage

    def short_desc(self) -> str:
        return self.summary

    def long_desc(self) -> str:
        return self.description

    def add_own_options(self, parser: argparse.ArgumentParser) -> None:
        parser.usage = parser.usage and parser.usage.replace("scrapy", program(), 1)
        for name, keywords in self.options:
            parser.add_argument(name, **keywords)


def part_of(opts: argparse.Namespace) -> dict[str, Any]:
    """The options of `PART`, as the API's keyword arguments."""
    return {"only": opts.only, "exclude": opts.exclude, "unique": opts.unique}


def whole_number(name: str, given: str, least: int) -> int:
    """argparse's own check would answer with the whole usage, and not with one line."""
    if not re.fullmatch("0*[0-9]{1,18}", given) or int(given) < least:
        raise BadSetting(f"{name} takes a whole number from {least}.")
    return int(given)


def port_number(given: str) -> int:
    if not re.fullmatch("[0-9]{1,5}", given) or int(given) > 65535:
        raise BadSetting("--port takes a number from 0 to 65535.")
    return int(given)
