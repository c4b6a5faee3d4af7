"""Collects Markdown and plain text side by side. It knows Markdown's syntax, and nothing of HTML."""

from dataclasses import dataclass

from crawler_project.text import escaping

_BREAK = "\0"  # marks a line break in a paragraph; safe, since control characters are stripped from crawled text
_PUNCTUATION = "：，。．！？；、…—–·～“”‘’「」『』《》〈〉（）【】〔〕［］％«»\"':,.?%"  # none of it is markup
_MAX_INDENTS = 16  # each is repeated on every line within it


@dataclass(slots=True)
class _Container:
    """A list item or a quotation, or the page that holds them."""

    first: str  # the prefix of its next line, with those of the containers around it
    rest: str  # and of the lines after that
    gap: str | None  # the separator line to write before its next block, if any
    is_item: bool = False
    started: bool = False


class Writer:
    """Inline pieces gather until `end_paragraph`."""

    def __init__(self) -> None:
        self.markdown: list[str] = []
        self.lines: list[str] = []
        self.pieces: list[str] = []  # the paragraph so far, as Markdown
        self._plain: list[str] = []  # and as text
        self._containers = [_Container("", "", None)]
        self._link: tuple[int, str] | None = None  # its first piece and its URL
        self._styles: set[str] = set()
        self.heading_level = 0

    def text(self, text: str) -> None:
        if text.isspace():
            if self.pieces:
                self.pieces.append(" ")
                self._plain.append(" ")
        elif escaping.needs_care(text):
            markdown = escaping.escaped(escaping.without_controls(text), in_link=self._link is not None)
            # In plain text, ESC becomes U+FFFD, so that the rest of an ANSI sequence does not look like stray text.
            self.markup(markdown, escaping.without_controls(text.replace("\x1b", "\ufffd")))
        elif text:
            self.pieces.append(text)
            self._plain.append(text)

    def markup(self, markdown: str, plain: str = "") -> None:
        if markdown:
            self.pieces.append(markdown)
            self._plain.append(plain)

    def code(self, text: str) -> None:
        if text.isprintable() and " " not in text and not self._ends_with("`"):  # fast path: an identifier
            self.markup(text and escaping.code_span(text), text)
            return
        code = escaping.one_line(text)
        before, after = " " * text[:1].isspace(), " " * text[-1:].isspace()
        # The backticks of two spans that touch would read as one longer fence.
        gap = " " if self._ends_with("`") else before
        self.markup(gap + escaping.code_span(code) + after if code else before, before + code + after)

    def line_break(self) -> None:
        self.markup(_BREAK, _BREAK)

    def start_link(self, url: str) -> None:
        self.end_link()
        self._link = len(self.pieces), url

    def end_link(self) -> None:
        if self._link is None:
            return
        (start, url), self._link = self._link, None
        before, label, after = self._take(start)
        if label:
            if not before and self._ends_with("!"):  # or the link would be an image
                self.pieces[-1] = self.pieces[-1][:-1] + "\\!"
            label = f"[{label.replace(_BREAK, ' ')}]({escaping.destination(url)})"
        self._put(before + label + after)

    def link(self, text: str, url: str) -> None:
        """The common link, which holds nothing but text."""
        if self._link or text != text.strip() or self._ends_with("!"):
            self.start_link(url)
            self.text(text)
            self.end_link()
        elif escaping.needs_care(text):
            text = escaping.without_controls(text)
            self.markup(f"[{escaping.escaped(text, in_link=True)}]({escaping.destination(url)})", text)
        elif text:
            self.markup(f"[{text}]({escaping.destination(url)})", text)

    def _ends_with(self, character: str) -> bool:
        return bool(self.pieces) and self.pieces[-1].endswith(character)

    def start_style(self, mark: str) -> tuple[list[str], int] | None:
        if mark in self._styles:
            return None
        self._styles.add(mark)
        return self.pieces, len(self.pieces)

    def end_style(self, mark: str, started: tuple[list[str], int] | None, following: str) -> None:
        """Emphasis that Markdown cannot express is left out, since its asterisks would show."""
        if started is None:
            return
        self._styles.remove(mark)
        pieces, start = started
        if pieces is not self.pieces or (self._link and self._link[0] > start):
            return
        before, inner, after = self._take(start)
        # Markdown ignores `*` between a letter and punctuation, as is common in Chinese. Move the punctuation outside.
        if (after or following)[:1].isalnum():
            bare = inner.rstrip(_PUNCTUATION)
            inner, after = bare, inner[len(bare) :] + after
        if (before or (pieces[-1] if pieces else ""))[-1:].isalnum():
            bare = inner.lstrip(_PUNCTUATION)
            before, inner = before + inner[: len(inner) - len(bare)], bare
        previous = before or (pieces[-1] if pieces else "")
        opens = (inner[:1].isalnum() or not previous[-1:].isalnum()) and not previous.endswith("*")
        closes = inner[-1:].isalnum() or not (after or following)[:1].isalnum()
        shown = (
            inner and inner == inner.strip() and not inner.endswith("\\") and opens and closes and _BREAK not in inner
        )
        self._put(f"{before}{mark}{inner}{mark}{after}" if shown else before + inner + after)

    def _take(self, start: int) -> tuple[str, str, str]:
        """Removes the pieces from `start` on. Gives their leading space, their substance and their trailing space."""
        whole = "".join(self.pieces[start:])
        del self.pieces[start:]
        inner = whole.strip().strip(_BREAK).strip()
        before, _, after = whole.partition(inner) if inner else (whole, "", "")
        return before, inner, after

    def _put(self, markdown: str) -> None:
        if markdown:
            self.pieces.append(markdown)

    def end_paragraph(self) -> None:
        if not self.pieces:
            return
        if self._link:  # a link around several blocks goes to the first that has anything
            if "".join(self.pieces[self._link[0] :]).strip():
                self.end_link()
            else:
                self._link = 0, self._link[1]
        self._paragraph("".join(self.pieces), "".join(self._plain))
        self.pieces, self._plain = [], []

    def _paragraph(self, markdown: str, plain: str) -> None:
        if self.heading_level:
            if title := " ".join(markdown.replace(_BREAK, " ").split()):
                title = title[:-1] + "\\#" if title.endswith(" #") else title
                self.block([f"{'#' * self.heading_level} {title}"], _lines(plain.replace(_BREAK, " ")))
            return
        if _BREAK in markdown or _BREAK in plain:
            self._broken_paragraph(markdown, plain)
        elif line := " ".join(markdown.split()):
            plain = line if plain == markdown else " ".join(plain.split())
            self.block([escaping.escaped_start(line)], [plain] if plain else [])

    def _broken_paragraph(self, markdown: str, plain: str) -> None:
        self.lines += _lines(plain)
        lines: list[str] = []
        for part in [*markdown.split(_BREAK), ""]:  # two breaks in a row part paragraphs
            if line := " ".join(part.split()):
                if lines:
                    lines[-1] += "  "
                lines.append(escaping.escaped_start(line))
            elif lines:
                self.block(lines, [])
                lines = []

    def code_block(self, lines: list[str], language: str) -> None:
        self.block(escaping.fenced(lines, language), [line for line in lines if line.strip()])

    def block(self, markdown: list[str], plain: list[str]) -> None:
        self.lines += plain
        box = self._containers[-1]
        if box.gap is not None:
            self.markdown.append(box.gap)
        self.markdown.append(box.first + markdown[0])
        if len(markdown) > 1:
            self.markdown += [box.rest + line if line else box.rest.rstrip() for line in markdown[1:]]
        if not box.started:
            for box in reversed(self._containers):
                if box.started:
                    break
                box.first, box.gap, box.started = box.rest, box.rest.rstrip(), True

    def start_item(self, marker: str, *, follows_item: bool) -> None:
        # Only a bullet or the number 1 may interrupt a paragraph.
        nested = self._containers[-1].is_item and marker in ("- ", "1. ")
        self._start_container(marker, " " * len(marker), tight=follows_item or nested, is_item=True)

    def continue_item(self, indent: int) -> None:
        self._start_container(" " * indent, " " * indent, tight=True, is_item=True)

    def start_quotation(self) -> None:
        self._start_container("> ", "> ", tight=False, is_item=False)

    def _start_container(self, first: str, rest: str, *, tight: bool, is_item: bool) -> None:
        self.end_paragraph()
        outer = self._containers[-1]
        if len(self._containers) > _MAX_INDENTS:
            first, rest, tight = "", "", False
        gap = None if tight and outer.started else outer.gap
        self._containers.append(_Container(outer.first + first, outer.rest + rest, gap, is_item))

    def end_container(self) -> bool:
        """Whether anything was written in it."""
        self.end_paragraph()
        return self._containers.pop().started


class CellWriter(Writer):
    """A table's cell, which must stay on one line."""

    def _paragraph(self, markdown: str, plain: str) -> None:
        self.block(_lines(markdown), _lines(plain))

    def code_block(self, lines: list[str], language: str) -> None:
        written = [line for line in lines if line.strip()]
        self.block([escaping.code_span(line) for line in written], [line.strip() for line in written])

    def block(self, markdown: list[str], plain: list[str]) -> None:
        if markdown:
            super().block(markdown, plain)

    def cell(self) -> tuple[str, str]:
        self.end_paragraph()
        return "<br>".join(filter(None, self.markdown)), " ".join(self.lines)


def _lines(text: str) -> list[str]:
    return [line for part in text.split(_BREAK) if (line := " ".join(part.split()))]
