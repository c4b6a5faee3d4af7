"""The options that choose a part of a crawl."""

import argparse
from typing import Any

SYNTAX = "[--only PATTERN] [--exclude PATTERN] [--unique]"


def add_part_options(parser: argparse.ArgumentParser) -> None:
    matching = "the pages whose URL matches this regular expression"
    parser.add_argument("--only", metavar="PATTERN", action="append", help=f"only {matching}")
    parser.add_argument("--exclude", metavar="PATTERN", action="append", help=f"leave out {matching}")
    parser.add_argument("--unique", action="store_true", help="keep one page of each group of copies")


def part_of(opts: argparse.Namespace) -> dict[str, Any]:
    """As the API's keyword arguments."""
    return {"only": opts.only, "exclude": opts.exclude, "unique": opts.unique}
