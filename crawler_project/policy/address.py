"""Splits a URL into what shows its purpose: path segments ("steps"), parameters, and any verb among them.

An "object" is what a command would act on: an id in the path, or a parameter.
"""

import re
from urllib.parse import unquote

from crawler_project.policy.verbs import Verb, verb_in_name, verb_of
from crawler_project.web import urls
from crawler_project.web.patterns import lazy

_COMMAND = lazy(r"_?(?:do|a|ac|act|action|op|operation|cmd|command|mode?|task|method|func|m|dopost|fuseaction|go)")
# These parameters name nothing to act on. They choose how a page is shown, which part, and what it is about.
_SHOWN = lazy(r"lang(?:uage)?|hl|locale|v|ver|[\w-]*version|view|tabs?|highlight|ref|sort\w*|order_?by|filter")
_PART = lazy(r"pa?ge?d?|start|offset|limit|year")
_SUBJECT = lazy(r"q|query|search|keywords?|kw|wd|term|tags?|topic|title|cat(?:egory)?|sort\w*|order|filter")
_SCRIPT_SUFFIX = lazy(r"\.(?:php\d?|aspx?|ashx|jspx?|do|action|cgi|pl|cfm|s?html?)$", re.I)
FILE = lazy(r"\.(?!php|as[ph]|jsp|do$|action|cgi|pl$|cfm|s?htm|json)[a-z][a-z0-9]{1,4}$")
ID = lazy(r"\d+|[0-9a-f-]{12,}")
_DATE = lazy(r"/(?:19|20)\d\d/\d\d?(?:/\d\d?)?(?=/)")
_MANUAL = lazy(r"/(?:docs?|documentation|manuals?|man\d?|ref(?:erence)?|guides?|help|faq|kb|tutorials?|commands)/")
# Applications have these folders too, so only what lies directly in one is taken for an article.
_ARTICLE = lazy(r"/(?:wiki|api|library|tags?|blog|news|articles?|stor(?:y|ies)|questions/\d+)/[^/]+/?$")
_LAST_STEPS = 4  # only this many segments at the end of a path are searched for a verb


class Address:
    def __init__(self, url: str) -> None:
        path, _, self.query = urls.split(url)[2].partition("#")[0].partition("?")
        path = _DATE.sub("/blog", path)
        self.path, self.is_file = path.lower(), bool(FILE.search(path.lower()))
        steps = [step for step in _SCRIPT_SUFFIX.sub("", unquote(path)).split("/") if step]
        self.is_on_a_verb = False  # a verb is the page's topic, as in `?tag=delete`
        self.pairs: list[tuple[str, str]] = []  # those that may name a command, an object or a token
        for key, _, value in (pair.partition("=") for pair in re.split("[&;]", self.query) if pair):
            key, text = unquote(key).lower(), unquote(value)
            is_verb = verb_of(text) >= Verb.PLAIN and not _COMMAND.fullmatch(key)
            if is_verb and _SUBJECT.fullmatch(key):
                self.is_on_a_verb = True
            elif is_verb or (key in ("r", "route", "s") and "/" in text):
                steps += text.split("/")  # some frameworks write the path as a parameter: `?r=post/delete`
            elif not (_SHOWN.fullmatch(key) or (_PART.fullmatch(key) and value.isdigit())):
                self.pairs.append((key, value))
        self.is_static = self.path.endswith((".html", ".htm")) and not self.pairs
        self.has_number = any(value.isdigit() for _, value in self.pairs)
        self.has_object = bool(self.pairs) or any(map(ID.fullmatch, steps))
        self.steps = steps[: len(steps) - self.is_file]
        self._find_verb(self.steps)

    @property
    def is_in_manual(self) -> bool:
        return bool(_MANUAL.search(self.path))

    @property
    def is_article(self) -> bool:
        return bool(_ARTICLE.search(self.path))

    @property
    def commands(self) -> list[tuple[str, str]]:
        """The parameters that may say what is to be done, such as `do` and `action`."""
        return [(key, value) for key, value in self.pairs if _COMMAND.fullmatch(key)]

    @property
    def step_after_object(self) -> str:
        """The last word of a path such as /orders/5/pay. A longer one is a title, as in /posts/5/green-tea-leaves."""
        has_one = len(self.steps) > 1 and ID.fullmatch(self.steps[-2]) and not ID.fullmatch(self.steps[-1])
        return self.steps[-1] if has_one and not self.is_file and self.steps[-1].count("-") < 2 else ""

    def _find_verb(self, steps: list[str]) -> None:
        self.verb, self.word, self.follows_object, self.precedes_object = Verb.NONE, "", False, False
        for before, step, after in list(zip(["", *steps], steps, [*steps[1:], ""], strict=False))[-_LAST_STEPS:]:
            word = f"{before}/{step}" if step in ("add", "clear", "empty", "end") and verb_of(before + step) else step
            verb = verb_in_name(word) if self.has_number else verb_of(word)
            if verb > self.verb and (before or verb != Verb.FAINT):  # /watch/3 shows a film
                self.verb, self.word = verb, word
                self.follows_object, self.precedes_object = bool(ID.fullmatch(before)), bool(ID.fullmatch(after))

    def command(self) -> tuple[Verb, str]:
        """The surest verb that the query gives, as in `?do=delete` and `?add-to-cart=5`."""
        named = [(key, unquote(value, encoding)) for key, value in self.commands for encoding in ("gbk", "utf-8")]
        found = [(verb_in_name(value), f"{key}={value}") for key, value in named]
        found += [(verb, key) for key, _ in self.pairs if (verb := verb_of(key)) >= Verb.PLAIN]
        return max(found, default=(Verb.NONE, ""))
