"""The files that the guard needs: its own script, the table of addresses, and the data that scripts may ask for."""

import json
import sqlite3
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import reduce
from itertools import groupby, islice
from typing import Any, NamedTuple

from crawler_project.export.templates import read_static, reveal_script

OWN_FOLDER = "@sitecrawl"  # no host's folder begins so
GUARD = f"{OWN_FOLDER}/guard.js"
_PARTS = ("addresses.js", "reader.js", "loads.js", "calls.js", "modules.js", "moves.js", "links.js", "watch.js")
_AT_HAND, _IN_A_SHARD = 3000, 500  # entries of the table: in the guard itself, and in each of the other files


class Address(NamedTuple):
    key: str  # a URL, or a file's own href
    href: str  # from the mirror's root
    data: int  # the number of its `data_script`, or 0


def script_giving(value: Any) -> bytes:
    """From file://, a page can read other files only as scripts."""
    return f"\ufeffsitecrawl.give({json.dumps(value, ensure_ascii=False, separators=(',', ':'))})".encode(
        errors="replace"
    )


def data_name(number: int) -> str:
    return f"{OWN_FOLDER}/data/{number}.js"


def data_script(body: bytes, content_type: str) -> bytes:
    return script_giving([content_type, b64encode(body).decode()])


def guard_files(addresses: Iterable[Address]) -> Iterator[tuple[str, bytes]]:
    """Names and contents. The first addresses are at hand in every page; the rest take a moment to look up."""
    rest = iter(addresses)
    first = _table(islice(rest, _AT_HAND))
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE addresses (sum, key, href, data)")
        count = db.executemany("INSERT INTO addresses VALUES (?, ?, ?, ?)", ((_sum(a.key), *a) for a in rest)).rowcount
        shards = -(-max(count, 0) // _IN_A_SHARD)
        rows = db.execute("SELECT sum % ?1, key, href, data FROM addresses ORDER BY sum % ?1, key", [shards])
        for shard, members in groupby(rows, lambda row: row[0]):
            yield f"{OWN_FOLDER}/files/{shard}.js", script_giving(_table(Address(*row[1:]) for row in members))
    parts = [reveal_script(), *(read_static(__package__, part) for part in _PARTS)]
    table = json.dumps({"shards": shards, "first": first}, separators=(",", ":"))
    yield GUARD, "\n".join(["\ufeff((FILES) => {", *parts, f"}})({table});"]).encode()


def _table(addresses: Iterable[Address]) -> dict[str, list[str | int]]:
    return {key: [href, data] if data else [href] for key, href, data in addresses}


def _sum(key: str) -> int:
    """addresses.js has the same."""
    return reduce(lambda total, character: (total * 31 + ord(character)) % 1_000_003, key, 0)
