"""The text of Office's drawings, which Word, PowerPoint and Excel share: shapes, tables, charts and SmartArt."""

from collections.abc import Iterator
from html import escape

from crawler_project.documents.archive import Archive, attribute, name_of
from crawler_project.documents.equations import equation
from crawler_project.documents.markup import table
from crawler_project.text.tree import Element

_MARGINS = ("sldNum", "dt", "ftr", "hdr")  # placeholders that every slide repeats
_MOST_POINTS = 100_000  # of a series


def drawn(archive: Archive, part: str, element: Element) -> Iterator[str]:
    """Pieces of HTML for all that is within `element`, which stands in that part of the file."""
    name = name_of(element)
    if name == "sp":
        yield from _shape(element)
    elif name == "tbl":
        rows = element.iterfind("{*}tr")
        yield from table(("\n".join(_paragraphs(cell)) for cell in row.iterfind("{*}tc")) for row in rows)
    elif name in ("chart", "relIds"):
        root = archive.linked(part, attribute(element, "id" if name == "chart" else "dm"))
        yield from () if root is None else _chart(root) if name == "chart" else _diagram(root)
    else:
        archive.note_object(element)
        for child in chosen_children(element):
            yield from drawn(archive, part, child)


def chosen_children(element: Element) -> list[Element]:
    """`AlternateContent` has the same thing for new and for old programs."""
    return element[:1] if name_of(element) == "AlternateContent" else list(element)


def _shape(shape: Element) -> Iterator[str]:
    placeholder = shape.find(".//{*}ph")
    kind = None if placeholder is None else placeholder.get("type")
    if kind in ("title", "ctrTitle"):
        yield f"<h2>{escape(' '.join(_paragraphs(shape)))}</h2>"
    elif kind not in _MARGINS:
        yield from (f"<p>{''.join(_html(paragraph))}</p>" for paragraph in shape.iter("{*}p"))


def _paragraphs(shape: Element) -> Iterator[str]:
    for paragraph in shape.iter("{*}p"):
        yield "".join("\n" if run.tag.endswith("}br") else run.text or "" for run in paragraph.iter("{*}t", "{*}br"))


def _html(paragraph: Element) -> Iterator[str]:
    for run in paragraph.iter("{*}t", "{*}br", "{*}oMath"):
        if run.tag.endswith("}oMath"):
            yield equation(run)
        elif next(run.iterancestors("{*}oMath"), None) is None:
            yield "<br>" if run.tag.endswith("}br") else escape(run.text or "")


def _diagram(root: Element) -> Iterator[str]:
    texts = (" ".join(_paragraphs(point)).strip() for point in root.iter("{*}pt"))
    yield f"<ul>{''.join(f'<li>{escape(text)}' for text in texts if text)}</ul>"


def _chart(root: Element) -> Iterator[str]:
    """Its titles, and a column for each series, from the values that the file keeps for drawing it."""
    for title in root.iter("{*}title"):
        yield f"<p>{escape(' '.join(_paragraphs(title)) or ' '.join(_points(title).values()))}</p>"
    series = list(root.iter("{*}ser"))
    labels = next(filter(None, (_points(one, "cat", "xVal") for one in series)), {})
    columns = [_points(one, "val", "yVal") for one in series]
    names = [" ".join(_points(one, "tx").values()) or one.findtext("{*}tx/{*}v") or "" for one in series]
    places = sorted({*labels, *(place for column in columns for place in column)})[:_MOST_POINTS]
    yield from table([["", *names], *([cells.get(place, "") for cells in (labels, *columns)] for place in places)])
    # Newer kinds, such as a waterfall, keep a row of values for each dimension.
    yield from table([point.text or "" for point in level] for level in root.iterfind(".//{*}data//{*}lvl"))


def _points(holder: Element, *names: str) -> dict[int, str]:
    found: dict[int, str] = {}
    for values in holder.iterchildren(*(f"{{*}}{name}" for name in names)) if names else [holder]:
        for point in values.iter("{*}pt"):
            place, value = int(point.get("idx", 0)), _rounded(point.findtext("{*}v") or "")
            found[place] = f"{value} {found[place]}" if place in found else value  # an outer level of labels
    return found


def _rounded(value: str) -> str:
    """A file writes 4.4 as 4.4000000000000004."""
    return f"{float(value):.15g}" if len(value) > 16 and value.replace(".", "", 1).lstrip("-").isdecimal() else value
