"""Puts together a page that its server sent out of order, as its first scripts would.

React and Solid send a stand-in such as "Loading…" after an empty `template`, and the real content later and hidden.
"""

import re

from crawler_project.text.tree import Element, erase, parse

_PLACE = re.compile(r"(?P<prefix>.*)(?P<kind>[BP]):(?P<number>[\da-f]+)|pl-(?P<solid>.+)")
# Comments mark where a stand-in starts and ends, and the parser drops comments.
_BOUNDARY = re.compile(r"<!--(?:(?P<start>\$[?!]?)|/\$|pl-[\w-]+)-->")
_WAITING = ("<!--$?-->", '<template id="pl-')
_MOST_PARTS = 500  # each move walks what is moved


def assembled(html: str) -> Element:
    """Raises Unreadable past a limit."""
    if not any(sign in html for sign in _WAITING) and '<template id="P:' not in html:
        return parse(html)
    root = parse(_BOUNDARY.sub(lambda mark: f"<template data-depth={1 if mark['start'] else -1}></template>", html))
    by_id = {element.get("id"): element for element in root.iter() if element.get("id")}
    places = [found for template in root.iter("template") if (found := _PLACE.fullmatch(template.get("id", "")))]
    for found in places[:_MOST_PARTS]:
        place, part = by_id[found[0]], by_id.get(found["solid"] or f"{found['prefix']}S:{found['number']}")
        if part is None or part is place or part in place.iterancestors():
            continue
        if found["kind"] != "P":
            _drop_stand_in(place)
        place.tag, place.text = "slot", part.text
        place.extend(list(part))
        part.text = None
    return root


def _drop_stand_in(place: Element) -> None:
    depth, stand_in = 0, list[Element]()
    for sibling in place.itersiblings():
        depth += {"1": 1, "-1": -1}.get(sibling.get("data-depth"), 0) if sibling.tag == "template" else 0
        if depth < 0:
            for element in stand_in:
                erase(element)
            for element in (place, *stand_in):
                element.tail = None
            return
        stand_in.append(sibling)
