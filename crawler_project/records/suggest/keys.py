"""Chooses the `key` of a recipe from the rows that it gives on a sample of pages."""

import re
from collections import defaultdict
from collections.abc import Iterable

from crawler_project.records.reader import Row
from crawler_project.records.spool import is_fuller

_CODE = re.compile(r"link|id|rowid|sku|isbn|code|编号|货号")  # other columns may differ in the sample only by chance
_MAY_DIFFER = re.compile(r"(?:image|link|views)(?:_\d+)?")  # between two lists that show one item


def key_for(pages: list[list[Row]], names: list[str]) -> str | list[str] | None:
    """A column that names each item, or else all of them if whole rows are repeated. No two items may get one key."""
    if code := next((name for name in names if _CODE.fullmatch(name) and _identifies(name, pages, names)), None):
        return code
    wholes = [[str([row[name] for name in names]) for row in rows] for rows in pages]
    is_repeated = len({whole for page in wholes for whole in page}) < sum(map(len, wholes))
    return names if is_repeated and all(len(set(page)) == len(page) for page in wholes) else None


def _identifies(name: str, pages: list[list[Row]], names: list[str]) -> bool:
    keyed = [[row for row in rows if row[name]] for rows in pages]
    if sum(map(len, keyed)) < 0.9 * sum(map(len, pages)):
        return False
    by_key = defaultdict(list)
    for row in (row for rows in keyed for row in rows):
        by_key[str(row[name])].append(row)
    others = [other for other in names if other != name and not _MAY_DIFFER.fullmatch(other)]
    return all(_are_one_item(rows[0], row, others) for rows in by_key.values() for row in rows[1:])


def _are_one_item(first: Row, other: Row, names: Iterable[str]) -> bool:
    """They say the same, though one may leave a value out or cut it short."""
    pairs = ((first[name], other[name]) for name in names)
    return all(a == b or not (a and b) or is_fuller(a, b) or is_fuller(b, a) for a, b in pairs)
