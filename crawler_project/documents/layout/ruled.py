"""Tables whose cells are parted by lines."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from crawler_project.documents.layout.drawn import Drawn, Rule
from crawler_project.documents.layout.spans import Span, Table, joined, rows_of, spans_of, text_of

_NEAR = 3  # points between lines that are meant to meet, or to be one
_MAX_RULES = 300  # in one direction; more are a chart's
_FEW_BANDS = 3  # a heading, a body and a total

_Cells = dict[tuple[int, int], list[Span]]  # by row and column


def with_ruled_tables(page: Drawn) -> list[Span]:
    """The page's spans, with a table in the place of the words that it holds."""
    words, tables = page.words, []
    for horizontal, vertical in _grids(_mended(page.horizontal), _mended(page.vertical)):
        xs, ys = _edges(vertical, horizontal), _edges(horizontal, vertical)
        inside = [w for w in words if xs[0] < w.left + 1 < xs[-1] and ys[0] < w.middle < ys[-1]]
        cells = _cells(inside, xs, ys, horizontal, vertical)
        if _is_table(cells):
            taken = {word.order for word in inside}
            words = [word for word in words if word.order not in taken]
            tables.append(Table("", xs[0], ys[0], xs[-1], ys[-1], min(taken), _texts(cells)))
    return [*spans_of(words), *tables]


def _mended(rules: list[Rule]) -> list[Rule]:
    """Merges the pieces of each line, since a table's lines are often drawn cell by cell."""
    places = _distinct(rule.at for rule in rules)
    whole: list[Rule] = []
    for rule in sorted(Rule(places[bisect(places, at) - 1], start, end) for at, start, end in rules):
        if whole and whole[-1].at == rule.at and rule.start < whole[-1].end + _NEAR:
            whole[-1] = whole[-1]._replace(end=max(rule.end, whole[-1].end))
        else:
            whole.append(rule)
    return whole if len(whole) <= _MAX_RULES else []


def _distinct(places: Iterable[float]) -> list[float]:
    kept: list[float] = []
    for place in sorted(places):
        if not kept or place > kept[-1] + _NEAR:
            kept.append(place)
    return kept


def _covers(rule: Rule, place: float) -> bool:
    return rule.start - _NEAR <= place <= rule.end + _NEAR


def _grids(horizontal: list[Rule], vertical: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """The groups of rules that cross or touch."""
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for upright in vertical:
        crossed = {rule for rule in horizontal if _covers(rule, upright.at) and _covers(upright, rule.at)}
        met = [group for group in groups if group[0] & crossed]
        groups = [group for group in groups if not group[0] & crossed]
        if crossed:
            groups.append((crossed.union(*(g[0] for g in met)), [upright, *(rule for g in met for rule in g[1])]))
    return [(sorted(across), down) for across, down in groups]


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """A table with no frame ends where the crossing rules do."""
    ends = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return _distinct([*ends, *(rule.at for rule in rules)])


def _cells(words: list[Span], xs: list[float], ys: list[float], across: list[Rule], down: list[Rule]) -> _Cells:
    """A merged cell's words go to the first place that it covers."""
    cells: _Cells = defaultdict(list)
    for word in words:
        x, y = word.left + 1, word.middle
        left = max((rule.at for rule in down if rule.at < x and rule.start < y < rule.end), default=xs[0])
        top = max((rule.at for rule in across if rule.at < y and rule.start < x < rule.end), default=ys[0])
        cells[bisect(ys, top), bisect(xs, left)].append(word)
    return cells


def _is_table(cells: _Cells) -> bool:
    """Whether at least half of the rows have several cells, unlike a frame around a note or a page's columns."""
    filled = [len(list(row)) for _, row in groupby(sorted(cells), lambda place: place[0])]
    return len(filled) > 1 and max(filled) > 1 and 2 * sum(count > 1 for count in filled) >= len(filled)


def _texts(cells: _Cells) -> list[list[str]]:
    bands, columns = (sorted({place[axis] for place in cells}) for axis in (0, 1))
    lines = {place: list(map(text_of, rows_of(spans_of(words)))) for place, words in cells.items()}
    rows = [[lines.get((band, column), []) for column in columns] for band in bands]
    return [row for band in rows for row in _rows(band, may_split=len(bands) <= _FEW_BANDS)]


def _rows(band: list[list[str]], *, may_split: bool) -> Iterator[list[str]]:
    """The rows between two rules. If all cells have equally many lines, each line may be an unruled row."""
    if may_split and len(band[0]) > 2 and len(set(map(len, band))) == 1:
        yield from map(list, zip(*band, strict=True))
    else:
        yield list(map(joined, band))
