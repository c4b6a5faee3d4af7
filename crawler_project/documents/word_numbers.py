"""The numbers of a Word document's lists and clauses. The file has only the rules that count them."""

import re
from collections import defaultdict
from typing import NamedTuple

from crawler_project.documents.archive import attribute
from crawler_project.text.tree import Element

_ROMAN = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"),
    (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip
_COUNTED_IN_HAN = re.compile("chineseCounting|japaneseCounting|taiwaneseCounting|ideographDigital|chineseLegal")
_SIGNS = {"decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳", "ideographTraditional": "甲乙丙丁戊己庚辛壬癸"}
_LEVELS, _MOST_SPELT = 9, 999


class Item(NamedTuple):
    level: int
    label: str  # such as "1.2" or "第三条"; empty for a bullet
    number: int | None  # if the label is only that and a full stop


def value_of(element: Element | None, path: str) -> str | None:
    """Of a property. One that is only present has an empty value."""
    found = None if element is None else element.find("/".join(f"{{*}}{step}" for step in path.split("/")))
    return None if found is None else attribute(found, "val")


class Numbering:
    def __init__(self, root: Element | None) -> None:
        children = () if root is None else root
        self._lists = {attribute(one, "numId"): one for one in children if one.tag.endswith("}num")}
        self._rules = {attribute(one, "abstractNumId"): one for one in children if one.tag.endswith("}abstractNum")}
        self._counts: defaultdict[Element, dict[int, int]] = defaultdict(dict)  # lists with one rule count together
        self._begun: set[tuple[str, int]] = set()

    def next_item(self, name: str, level: int | None, style: str | None) -> Item | None:
        """Counts a paragraph of that list. Without a level, it has the one that names its style."""
        own = self._lists.get(name)
        if own is None or (rule := self._rule_of(own)) is None:
            return None
        levels = {int(attribute(one, "ilvl") or 0): one for one in (*rule.iter("{*}lvl"), *own.iter("{*}lvl"))}
        if level is None:
            level = next((number for number, one in levels.items() if style and value_of(one, "pStyle") == style), 0)
        if level not in levels or not 0 <= level < _LEVELS:
            return None
        if value_of(levels[level], "numFmt") == "bullet":
            return Item(level, "", None)
        counts = self._counted(name, own, self._counts[rule], levels, level)
        label = re.sub(
            r"%(\d)",
            lambda found: _shown(counts, levels, int(found[1]) - 1, level),
            value_of(levels[level], "lvlText") or "",
        )
        return Item(level, label, counts[level] if label == f"{counts[level]}." else None) if label.strip() else None

    def _rule_of(self, own: Element) -> Element | None:
        rule = self._rules.get(value_of(own, "abstractNumId") or "")
        if style := value_of(rule, "numStyleLink"):
            return next((other for other in self._rules.values() if value_of(other, "styleLink") == style), rule)
        return rule

    def _counted(
        self, name: str, own: Element, counts: dict[int, int], levels: dict[int, Element], level: int
    ) -> dict[int, int]:
        overrides = (one for one in own.iterchildren("{*}lvlOverride") if attribute(one, "ilvl") == str(level))
        restart = value_of(next(overrides, None), "startOverride") if (name, level) not in self._begun else None
        self._begun.add((name, level))
        for outer in range(level):
            counts.setdefault(outer, _start(levels.get(outer)))
        counts[level] = int(restart) if restart else counts[level] + 1 if level in counts else _start(levels[level])
        for inner in range(level + 1, _LEVELS):
            if value_of(levels.get(inner), "lvlRestart") != "0":
                counts.pop(inner, None)
        return counts


def _start(level: Element | None) -> int:
    return int(value_of(level, "start") or 1)


def _shown(counts: dict[int, int], levels: dict[int, Element], level: int, own: int) -> str:
    is_legal = value_of(levels[own], "isLgl") in ("", "1", "true")  # every level is then in figures
    form = "decimal" if is_legal else value_of(levels.get(level), "numFmt") or "decimal"
    return "" if form in ("none", "bullet") else _in_form(counts.get(level, 1), form)


def _in_form(number: int, form: str) -> str:
    if not 0 < number <= _MOST_SPELT:
        return str(number)
    if form.endswith(("Letter", "Roman")):
        text = _roman(number) if form.endswith("Roman") else chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
        return text.upper() if form.startswith("upper") else text
    if _COUNTED_IN_HAN.match(form):
        return _han(number)
    signs = _SIGNS.get(form.removesuffix("Chinese"), "")
    return signs[number - 1 : number] or str(number).zfill(2 if form == "decimalZero" else 1)


def _roman(number: int) -> str:
    pieces = []
    for worth, letters in _ROMAN:
        times, number = divmod(number, worth)
        pieces.append(letters * times)
    return "".join(pieces)


def _han(number: int) -> str:
    digits = zip(f"{number:03}", ("百", "十", ""), strict=True)
    text = "".join("零一二三四五六七八九"[int(digit)] + unit * (digit != "0") for digit, unit in digits).strip("零")
    return text.removeprefix("一") if 10 <= number < 20 else text
