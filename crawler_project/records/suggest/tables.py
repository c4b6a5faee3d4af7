"""A table with headings: its columns are the fields, and its headings find it again on other pages."""

from itertools import islice

from cssselect import GenericTranslator

from crawler_project.records.suggest import markup
from crawler_project.records.suggest.markup import Element

_WIDEST_SPAN = 50


def _cells(row: Element) -> list[Element]:
    return list(row.iterchildren("td", "th"))


def _span(cell: Element, name: str) -> int:
    given = cell.get(name, "").strip()
    return max(1, min(int(given[:4]), _WIDEST_SPAN)) if given.isdecimal() else 1


def _is_bold(cell: Element) -> bool:
    return markup.text_of(cell) == "".join(map(markup.text_of, cell.iter("b", "strong")))


def is_heading(row: Element) -> bool:
    """Older pages have no `th`, and set the first row in bold."""
    if row.tag != "tr":
        return False
    cells = _cells(row)
    if row.getparent().tag == "thead" or all(cell.tag == "th" or not markup.text_of(cell) for cell in cells):
        return True
    return row.getprevious() is None and len(cells) > 1 and all(map(_is_bold, cells)) and row.find(".//a") is None


def _heading_rows(table: Element) -> list[Element]:
    """Without a title that spans the table."""
    found = []
    for row in islice(table.xpath("tr | */tr"), 4):
        if len(_cells(row)) > 1:
            if not is_heading(row):
                break
            found.append(row)
    return found


def headings(table: Element) -> tuple[str, ...]:
    """One for each column. Headings that stand over one another are joined."""
    grid: dict[tuple[int, int], str] = {}
    rows = _heading_rows(table)
    for y, row in enumerate(rows):
        x = 0
        for cell in _cells(row):
            while (y, x) in grid:
                x += 1
            text, wide, high = markup.text_of(cell), _span(cell, "colspan"), _span(cell, "rowspan")
            grid |= {(y + down, x + across): text for down in range(high) for across in range(wide)}
    width = max((x + 1 for _, x in grid), default=0)
    return tuple(" ".join(dict.fromkeys(grid.get((y, x), "") for y in range(len(rows)))).strip() for x in range(width))


def headings_over(row: Element) -> tuple[str, ...]:
    table = next(row.iterancestors("table"), None) if row.tag == "tr" else None
    return () if table is None else headings(table)


def recipe_for(rows: list[Element]) -> tuple[str, list[tuple[str, str]]]:
    """`each`, and the heading and selector of every column that holds something."""
    table = next(rows[0].iterancestors("table"))
    names, heads = headings(table), _heading_rows(table)
    is_merged = any(_span(cell, "rowspan") > 1 for row in rows for cell in _cells(row))
    fields, link = [], None
    for place, name in enumerate(names):
        # The rows under a merged cell lack their first cells, so they are counted from the right.
        after = len(names) - 1 - place
        merged = f"(preceding-sibling::tr | .)[count(*) > {after}][last()]/*[last() - {after}]"
        selector = merged if is_merged else f"./*[{place + 1}]"
        cells = [cell for row in rows[:200] for cell in markup.finder(selector)(row)]
        if any(map(markup.text_of, cells)):
            fields.append((name or f"column {place + 1}", selector))
        elif any(cell.find(".//img[@src]") is not None for cell in cells):
            fields.append((name or "image", f"{selector}//img/@src"))
        if not link and sum(cell.find(".//a[@href]") is not None for cell in cells) * 2 > len(cells):
            link = ("link", f"{selector}//a/@href")
    return _each(heads), [*fields, link] if link else fields


def _each(heads: list[Element]) -> str:
    cells = [(n, text) for n, cell in enumerate(heads[0], 1) if (text := cell.xpath("normalize-space()"))][:3]
    test = " and ".join(f"normalize-space(*[{n}]) = {GenericTranslator.xpath_literal(str(text))}" for n, text in cells)
    head = f"tr[{' and '.join(filter(None, [test, f'count(*) = {len(heads[0])}']))}]"
    rows = f"//{head}/ancestor::table[1]/{'tr' if heads[0].getparent().tag == 'table' else '*/tr'}"
    if heads[0].getparent().tag == "thead":
        rows = (
            f"(//{head}/../../tbody/tr | //{head}/../../tr)"
            if heads[0].xpath("../../tr")
            else f"//{head}/../../tbody/tr"
        )
    return f"{rows}[td and *[2]]" + (f"[not(self::{head})]" if heads[0].find("td") is not None else "")
