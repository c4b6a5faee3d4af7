"""The fields of a list's items: which parts of an item say something, and a selector for each."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from crawler_project.records.spool import CUTS
from crawler_project.records.suggest import markup, naming
from crawler_project.records.suggest.markup import Element
from crawler_project.text.tree import HEADINGS

Selector = str | list[str]

_SAMPLE = 60  # items
_RAREST = 0.1  # the share of items that a field must be in
_DEEPEST = 25
_MOST_TEXTS = 12
_CONTROLS = frozenset({"button", "input"})
_FORMATTING = frozenset({"b", "strong", "i", "em", "font", "mark", "sub", "sup", "u", "br", "code", "bdi"})


class _Slot(NamedTuple):
    """One place in the items' common structure."""

    found: list[list[Element]]  # in each item
    steps: tuple[tuple[str, str, int], ...] = ()  # from the item: a tag, a class or "", and a number or 0

    @property
    def elements(self) -> list[Element]:
        return [element for own in self.found for element in own]

    @property
    def is_many(self) -> bool:
        return any(len(own) > 1 for own in self.found)

    @property
    def share(self) -> float:
        return sum(map(bool, self.found)) / len(self.found)


class _Text(NamedTuple):
    slot: _Slot
    values: list[str]
    ending: str = ""  # of its selector


def fields_of(items: list[Element], lazy: tuple[str, ...]) -> list[tuple[str, Selector]]:
    items = items[:_SAMPLE]
    top = _Slot([[item] for item in items])
    texts = list({tuple(text.values): text for text in reversed(list(_texts(top)))}.values())[::-1]
    names = [naming.name_for(text.slot.elements[0], len(text.slot.steps), text.values) for text in texts]
    title = _title(texts, names)
    fields = [("title", _selector(items, *_whole_title(title)))] if title else []
    wanted = [
        (text, "subtitle" if title and name == "title" else name or "text")
        for text, name in zip(texts, names, strict=True)
        if text is not title and naming.is_wanted(text.slot.elements[0], name, text.values, text.slot.share)
    ]
    # If there are too many fields, prefer those that have a known name and are seldom empty.
    best = sorted(wanted, key=lambda pair: -pair[0].slot.share - naming.is_known(pair[1]))[:_MOST_TEXTS]
    fields += [(name, _selector(items, text.slot, text.ending)) for text, name in wanted if (text, name) in best]
    if items[0].tag == "dt":
        fields.append(("description", "following-sibling::*[1][self::dd]"))
    slots = list(_all_slots(top))
    return [*fields, *_link(items, slots, title), *_image(items, slots, lazy), *_number(items, slots)]


def _children(slot: _Slot) -> Iterator[_Slot]:
    """Children of one tag and class are one field if their number varies, and several if it does not."""
    if len(slot.steps) >= _DEEPEST:
        return
    children = [[child for element in own for child in element if child.tag not in _CONTROLS] for own in slot.found]
    counts = Counter(name for own in children for name in {n for child in own for n in markup.classes_of(child)})
    totals = Counter(name for own in children for child in own for name in markup.classes_of(child))
    kinds: defaultdict[tuple[str, str], list[list[Element]]] = defaultdict(lambda: [[] for _ in children])
    for number, own in enumerate(children):
        for child in own:
            # The class that most items have, and that sets it apart from its siblings.
            names = [name for name in markup.classes_of(child) if counts[name] > 1]
            name = min(names, key=lambda n: (-counts[n], totals[n], markup.is_styling(n)), default="")
            kinds[markup.tag_of(child), name][number].append(child)
    for (tag, name), found in kinds.items():
        whole = _Slot(found, (*slot.steps, (tag, name, 0)))
        if whole.share < _RAREST:
            continue
        (usual, often), *_ = Counter(len(own) for own in found if own).most_common()
        is_list = slot.is_many or naming.is_list(whole.elements[0]) or often < 0.8 * sum(map(bool, found))
        if usual == 1 or is_list:
            yield whole
        else:
            yield from (
                _Slot([own[n : n + 1] for own in found], (*slot.steps, (tag, name, n + 1))) for n in range(usual)
            )


def _all_slots(slot: _Slot) -> Iterator[_Slot]:
    yield slot
    for child in _children(slot):
        yield from _all_slots(child)


def _own_text(element: Element) -> str:
    return " ".join(" ".join(element.xpath("text()")).split())


def _texts(slot: _Slot) -> Iterator[_Text]:
    elements = slot.elements
    values = [text for text in map(markup.text_of, elements) if text]
    if not values:
        return
    own = [text for text in map(_own_text, elements) if any(map(str.isalnum, text))]
    inner = [child for child in _children(slot) if any(map(markup.text_of, child.elements))]
    if elements[0].tag == "time" and all(element.get("datetime") for element in elements):
        yield _Text(slot, [element.get("datetime") for element in elements], "::attr(datetime)")
    elif len(own) == len(values) and all(value.endswith("¶") for value in values):  # a link to the item itself
        yield _Text(slot, own, "/text()[normalize-space()][1]")
    elif not inner or (slot.steps and _is_one_text(elements[0], inner, own, values)):
        yield _Text(slot, values)
    else:
        if len(set(own)) > 1 or naming.has_a_date(own):
            yield from _loose_texts(slot)
        for child in inner:
            yield from _texts(child)


def _is_one_text(element: Element, inner: list[_Slot], own: list[str], values: list[str]) -> bool:
    tags = {child.steps[-1][0] for child in inner}
    if element.tag in HEADINGS:
        return len(inner) == 1 or bool(own)
    if naming.form_of(values) == "price" or (tags == {"p"} and inner[0].is_many):
        return True
    is_sentence = sum(map(len, own)) * 2 > sum(map(len, values)) or tags <= _FORMATTING
    return len(set(own)) > 1 and is_sentence and not tags & {*HEADINGS, "time"}


def _loose_texts(slot: _Slot) -> Iterator[_Text]:
    """Text that no element of its own holds, as in `<li><a>News</a> 2031-04-05</li>`."""
    pieces = [element.xpath("text()[normalize-space()]") for element in slot.elements]
    for number in range(min(4, max(map(len, pieces)))):
        values = [own[number].strip() for own in pieces if len(own) > number]
        if (len(set(values)) > 1 or naming.has_a_date(values)) and len(values) * 2 >= len(pieces):
            yield _Text(slot, values, f"/text()[normalize-space()][{number + 1}]")


def _title(texts: list[_Text], names: list[str]) -> _Text | None:
    """The title field: one that the markup names a title, or else the longest link, or else the first text."""

    def merit(pair: tuple[_Text, str]) -> tuple[bool, bool, int]:
        text, name = pair
        element = text.slot.elements[0]
        is_link = not text.ending and bool(element.xpath("ancestor-or-self::a | .//a")) and name != "description"
        return name == "title" and element.tag in HEADINGS, name == "title", is_link and sum(map(len, text.values))

    named = [
        (text, name)
        for text, name in zip(texts, names, strict=True)
        if text.slot.share > 0.6
        and not text.slot.is_many
        and len(set(text.values)) * 2 > len(text.values)
        and not naming.form_of(text.values)
        and name not in ("date", "author")
        and (name == "title" or not naming.is_body(text.slot.elements[0], text.values))
    ]
    return max(named, key=merit)[0] if named else None


def _whole_title(title: _Text) -> tuple[_Slot, str]:
    """A list often cuts long titles short, and has them whole in an attribute. Gives where, and the ending."""
    slots = _all_slots(title.slot) if any(value.endswith(CUTS) for value in title.values) else ()
    whole = (
        slot for slot in slots if slot.share == title.slot.share and all(one.get("title") for one in slot.elements)
    )
    return next(((slot, "::attr(title)") for slot in whole), (title.slot, title.ending))


def _varied(slot: _Slot, attribute: str) -> int:
    values = {own[0].get(attribute, "") for own in slot.found if own}
    return sum(bool(value) and not value.startswith(("data:", "javascript:")) for value in values)


def _link(items: list[Element], slots: list[_Slot], title: _Text | None) -> Iterator[tuple[str, Selector]]:
    """That of the title, or else the one that differs most between the items."""
    heading = title.slot.elements[0] if title and title.slot.steps else None
    near = set() if heading is None else {*heading.iterancestors("a"), *heading.iter("a")}
    links = [slot for slot in slots if slot.elements[0].tag == "a" and _varied(slot, "href") > 1]
    if links:
        best = max(links, key=lambda slot: (not near.isdisjoint(slot.elements), _varied(slot, "href")))
        yield "link", _selector(items, _first(best), "::attr(href)")


def _image(items: list[Element], slots: list[_Slot], lazy: tuple[str, ...]) -> Iterator[tuple[str, Selector]]:
    """A lazy image's `src` is a placeholder."""
    attributes = [name for name in (*lazy, "src") if "srcset" not in name]
    images = [(slot, name) for slot in slots if slot.elements[0].tag == "img" for name in attributes]
    slot, name = max(images, key=lambda pair: _varied(*pair), default=(None, ""))
    if slot and _varied(slot, name) > 1:
        yield "image", _selector(items, _first(slot), f"::attr({name})")


def _number(items: list[Element], slots: list[_Slot]) -> Iterator[tuple[str, Selector]]:
    """An id such as `post-12`. It serves as a key where the items have no page of their own."""
    for slot in slots:
        names = [own[0].get("id", "") for own in slot.found if own]
        if len(set(names)) == len(items) and all(any(map(str.isdigit, name)) for name in names):
            yield "id", _selector(items, _first(slot), "::attr(id)")
            return


def _first(slot: _Slot) -> _Slot:
    return slot._replace(found=[own[:1] for own in slot.found])


def _selector(items: list[Element], slot: _Slot, ending: str) -> Selector:
    """The plainest CSS that finds the right element in every item, or else the whole path as XPath."""

    def holds(css: str) -> bool:
        found = map(markup.finder(css), items)
        return all((got if slot.is_many else got[:1]) == own for got, own in zip(found, slot.found, strict=True))

    css = None if ending.startswith("/") else next(filter(holds, _css_for(slot)), None)
    if css:
        selector = css + ending
    else:
        attribute = ending.replace("::attr(", "/@").removesuffix(")") if ending.startswith("::") else ending
        selector = "/".join([".", *_xpath_steps(slot)]) + attribute
    return [selector] if slot.is_many else selector


def _css_for(slot: _Slot) -> Iterator[str]:
    if not slot.steps:
        return
    steps = [f".{name}" if name and not markup.is_styling(name) else tag for tag, name, _ in slot.steps]
    last, tag = steps[-1], slot.steps[-1][0]
    # A bare `span` would also match a badge that only the items of another page have.
    if last != tag or tag in (*HEADINGS, "time", "img"):
        yield last
    yield from (f"{outer} {last}" for outer in reversed(steps[:-1]) if outer[0] == "." or outer in HEADINGS)
    if len(steps) > 1:
        yield f"{steps[-2]} > {last}"
    if name := slot.steps[-1][1]:
        yield f"{tag}.{name}"
    yield tag


def _xpath_steps(slot: _Slot) -> list[str]:
    steps, elements = [], slot.elements
    for tag, name, number in reversed(slot.steps):
        test = f"[contains(concat(' ', normalize-space(@class), ' '), ' {name} ')]" if name else ""
        have_no_class = not any(element.get("class") for element in elements)
        if have_no_class and any(e.xpath(f"../{tag}[@class != '']") for e in elements):
            test = "[not(@class != '')]"
        steps.append(tag + test + (f"[{number}]" if number else ""))
        elements = [element.getparent() for element in elements]
    return steps[::-1]
