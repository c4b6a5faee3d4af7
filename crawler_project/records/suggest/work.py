"""What runs in the pool's processes: a recipe from one page, and its trial on another."""

import re
from typing import NamedTuple

from crawler_project.extract.extractor import Source
from crawler_project.records.suggest import fields, items, markup, naming, tables

_BESIDE = re.compile(r"\b(?:related|upsells?|recommend\w*|reviews?)\b")  # such a list is not what a page is for
_TRIED = 8  # of the likeliest lists


class Draft(NamedTuple):
    each: str
    fields: dict[str, fields.Selector]
    place: tuple[str, ...] | None  # the tags around an item; None for a table, which its headings identify
    required: list[str]  # the selectors that match in nearly every item
    share: float = 0  # of the page's text, that the items hold


class Trial(NamedTuple):
    items: set[str]  # of the same list, each by its link and the start of its text
    strays: int  # matches that are something else, such as related products


def draft_from(source: Source, elsewhere: markup.Elsewhere, lazy: tuple[str, ...]) -> Draft | None:
    """Drafts a recipe for the likeliest list whose items share a field. That rules out a page's own sections."""
    root = markup.tree_of(source)
    for group in items.lists_in(root, elsewhere)[:_TRIED]:
        if tables.headings_over(group[0]):
            each, columns = tables.recipe_for(group)
            draft = Draft(each, naming.distinct(columns), None, [])
        else:
            named = naming.distinct(fields.fields_of(group, lazy))
            required = [s for s in named.values() if isinstance(s, str) and _is_usual(s, group)]
            draft = Draft(items.selector_for(group, elsewhere), named, markup.place_of(group[0]), required)
        if draft.each and len(draft.fields) > 1 and (draft.required or draft.place is None):
            own = [text for text in markup.texts_in(root) if elsewhere.texts[text] * 2 <= elsewhere.pages]
            is_beside = any(_BESIDE.search(markup.words_of(box)) for box in (group[0], *group[0].iterancestors())[:4])
            listed = set() if is_beside else {text for item in group for text in markup.texts_in(item)}
            return draft._replace(share=sum(len(text) for text in own if text in listed) / max(sum(map(len, own)), 1))
    return None


def _is_usual(selector: str, group: list[markup.Element]) -> bool:
    return sum(bool(markup.finder(selector)(item)) for item in group) >= len(group) * 0.8


def try_on(source: Source, draft: Draft) -> Trial:
    matches = markup.finder(draft.each)(markup.tree_of(source))

    def is_item(match: markup.Element) -> bool:
        found = [bool(markup.finder(selector)(match)) for selector in draft.required]
        return draft.place in (None, markup.place_of(match)) and all(found[:1]) and sum(found) * 2 >= len(found)

    same = list(filter(is_item, matches))
    names = {" ".join([*item.xpath("(.//@href)[1]"), *markup.texts_in(item)])[:200] for item in same}
    return Trial(names, len(matches) - len(same))
