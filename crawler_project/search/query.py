"""What a user typed, as terms. Every text is a valid query."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler_project.search import words
from crawler_project.web import media, urls
from crawler_project.web.language import gettext
from crawler_project.web.text import printable

# By media type, what follows `type:`.
KINDS = {media_type: kind for kind, media_type in media.NAMED["documents"].items()}
KINDS |= {"text/x-markdown": "md"} | dict.fromkeys(media.HTML, "html")

_MAX_LENGTH, _MAX_TERMS = 2000, 32
_CLAUSE = re.compile(
    rf"""(?P<minus>(?<!\S)-(?=[^\s-]))?
    (?: site:(?P<site>\S+) | (?:file)?type:(?P<kind>{"|".join(KINDS.values())})(?!\S)
    | ["“”＂「](?P<quoted>[^"“”＂」]*)["“”＂」] | (?P<plain>[^\s"“”＂「]+|\S) )""",
    re.I | re.X,
)
_JOINERS = re.compile(r"[-.:/\\'’@]+")  # as in os.path.join, read-only and std::map


class Term(NamedTuple):
    """Tokens that must follow one another."""

    tokens: tuple[str, ...]
    open_ended: bool = False  # the last is one character, which may begin a token of two

    @classmethod
    def of(cls, text: str) -> "Term":
        found = words.words(text)
        tokens = tuple(words.tokens(text))
        if not (tokens and words.is_unspaced(found[-1])):
            return cls(tokens)
        # In a page, more characters may follow. The last one then starts a two-character token instead of being one.
        return cls(tokens[:-1]) if len(words.word_tokens(found[-1])) > 1 else cls(tokens, True)

    @property
    def expression(self) -> str:
        """In FTS5's syntax. No token holds a quotation mark."""
        return f'"{" ".join(self.tokens)}"' + "*" * self.open_ended

    @property
    def loosely(self) -> list[tuple["Term", ...]]:
        """As `Query.needs`: each word anywhere; in an unspaced script, each character beside one of its neighbours."""
        pieces = self.pieces
        if not all(map(words.is_unspaced, self.tokens)):
            return [(piece,) for piece in pieces]
        return list(zip([pieces[0], *pieces], [*pieces, pieces[-1]], strict=True))

    @property
    def pieces(self) -> list["Term"]:
        return [Term((token,), self.open_ended) for token in self.tokens[:_MAX_TERMS]]


class SiteTerm(NamedTuple):
    host: str  # with a port only if one was named
    path: str
    excluded: bool


@dataclass
class Query:
    plain: list[Term] = field(default_factory=list)
    quoted: list[Term] = field(default_factory=list)
    excluded: list[Term] = field(default_factory=list)
    sites: list[SiteTerm] = field(default_factory=list)
    cut: str = ""  # a message for the user, if the query was truncated
    kinds: set[str] = field(default_factory=set)
    excluded_kinds: set[str] = field(default_factory=set)

    def terms(self, *, loose: bool) -> list[Term]:
        """What is scored and marked."""
        plain = [piece for term in self.plain for piece in term.pieces] if loose else self.plain
        return list(dict.fromkeys(self.quoted + plain))[:_MAX_TERMS]

    def needs(self, *, loose: bool) -> list[tuple[Term, ...]]:
        """A page must have one term of each."""
        wanted = [choice for term in self.plain for choice in (term.loosely if loose else [(term,)])]
        return wanted + [(term,) for term in self.quoted]

    @property
    def can_loosen(self) -> bool:
        return any(len(term.tokens) > 1 for term in self.plain)


def parse(text: str) -> Query:
    query = Query()
    for clause in _CLAUSE.finditer(printable(text[:_MAX_LENGTH])):
        if clause["site"]:
            query.sites.append(_site(clause["site"], excluded=bool(clause["minus"])))
        elif clause["kind"]:
            (query.excluded_kinds if clause["minus"] else query.kinds).add(clause["kind"].lower())
        elif clause["minus"]:
            _add(query.excluded, clause["quoted"] or clause["plain"] or "")
        elif clause["quoted"]:
            _add(query.quoted, clause["quoted"])
        else:
            for compound in _compounds(clause["plain"] or ""):
                _add(query.plain, compound)
    if len(text) > _MAX_LENGTH:
        query.cut = gettext("Only the first %(count)s characters of the query were used.", count=_MAX_LENGTH)
    for kind in (query.plain, query.quoted, query.excluded, query.sites):
        if len(kind) > _MAX_TERMS:
            query.cut = gettext(
                "Only the first %(count)s words were used; %(rest)s more were left out.",
                count=_MAX_TERMS,
                rest=len(kind) - _MAX_TERMS,
            )
            del kind[_MAX_TERMS:]
    return query


def with_words_replaced(text: str, replace: Callable[[str], str]) -> str:
    """The query with `replace` applied to each word that a page must have."""

    def changed(clause: re.Match[str]) -> str:
        is_wanted = not (clause["minus"] or clause["site"] or clause["kind"])
        return words.word_pattern(clause[0]).sub(lambda word: replace(word[0]), clause[0]) if is_wanted else clause[0]

    return _CLAUSE.sub(changed, printable(text[:_MAX_LENGTH]))


def _add(terms: list[Term], text: str) -> None:
    term = Term.of(text)
    if term.tokens:
        terms.append(term)


def _compounds(text: str) -> list[str]:
    """Splits text without spaces into words, but keeps together those that a dot or a hyphen joins."""
    compounds: list[str] = []
    previous = None
    for word in words.word_pattern(text).finditer(text):
        if previous and not words.is_unspaced(word[0]) and _JOINERS.fullmatch(text, previous.end(), word.start()):
            compounds[-1] += f" {word[0]}"
        else:
            compounds.append(word[0])
        previous = None if words.is_unspaced(word[0]) else word
    return compounds


def _site(text: str, *, excluded: bool) -> SiteTerm:
    text = text.strip('"')
    address = text if "://" in text else "http://" + text.lstrip("*.")
    url = urls.resolve(address) or ""
    if not url.startswith(urls.WEB):
        return SiteTerm(text, "/", excluded)  # no page has such a host
    _, host, path = urls.split(urls.normal_escapes(urls.without_userinfo(url).partition("#")[0]))
    return SiteTerm(host, path, excluded)
