"""Text that a comparison ignores: ages such as "5 minutes ago", view counters, stamps, and the user's patterns."""

import re
from collections.abc import Sequence

from crawler_project.text.counters import CHINESE_VIEWS, NUMBER
from crawler_project.text.template import without_stamps

Ignored = Sequence[re.Pattern[str]]

_LONGEST_STAMP = 160  # characters
# How a page tells when, or for whom, it was made. Any other date or code may be what the page is about.
_STAMP = re.compile(
    r"\b(?:generated|rendered|served|cached|last (?:updated|modified|built)|(?:server|current) time"
    r"|(?:request|session|trace|ray|build)[ -]id|token|nonce)\b|生成|更新[时於于]|最后更新|当前时间",
    re.I,
)

# A hundred years or more are history, not the age of a post. In Chinese, "2030 年前" is a deadline.
_SPAN = (
    r"(?:(?:(?:\d )?(?:\d/\d|[¼½¾])(?: of an?)?|(?:a )?quarter of an"
    r"|\d{1,3}(?:\.\d)?|an?|one|two|three|four|five|six|seven|eight|nine|ten|(?:a )?few|a couple of|several"
    r"|half an?) ?(?:(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week|wk|month|mo|moment)s?|[smhdw])"
    r"|(?:\d\d?|a|one) ?(?:years?|yrs?|y))\.?"
)
_HAN_SPAN = (
    r"(?:(?:\d{1,3}|[一二两兩三四五六七八九十半几幾数數]{1,3}) ?"
    r"(?:秒[钟鐘]?|分[钟鐘]|[个個]?半?小[时時]|天|[周週]|[个個]?星期|[个個]半?月)"
    r"|(?:\d\d?|[一二两兩三四五六七八九十半]) ?年)"
)
_AGE = re.compile(
    rf"(?<![a-z\d])(?<!\d[.,])(?:(?:(?:about|over|almost|less than) )?(?:{_SPAN},? (?:and )?){{0,2}}{_SPAN} ago"
    r"|(?:moments|seconds) ago|just now|today|yesterday|last (?:week|month|year)(?! *[a-z]))(?![a-z])"
    rf"|(?<![\d一二两兩三四五六七八九十百千])(?<!请在|须在|需在|至少)(?<!请在 |须在 |需在 |至少 )"
    rf"(?:大?[约約] ?|不到 ?)?(?:{_HAN_SPAN} ?){{1,3}}[之以]?前(?![往后後进進])|刚刚|剛剛|刚才|剛才|[今昨前]天",
    re.I,
)
_MAY_HAVE_AGE = re.compile("ago|now|day|last|[前刚剛天]", re.I)  # a fast pre-check for _AGE
# Every visit raises such a count, also the crawl's own. It is a field of its line, and not a part of a sentence.
_START = r"(?:^|[\t·•|/,;(（\[【] ?|(?:\d|\b[AP]\.?M\.?|\b(?:ago|replies|comments|answers|votes)|[-–—)）前\0]) |\0)"
_END = r"(?: ?次)?(?=[)）]? ?(?:$|[\t·•|/,;)）\]】])|[)）]? (?:[-–—\d]|\w+ ?[:：(（]|\w+ \d))"
_COUNTER = re.compile(
    rf"{_START}(?:{NUMBER} ?(?:(?:page ?)?views?|reads|hits)|(?:views|hits)[ \t]?[:(]?[ \t]?{NUMBER}"
    rf"|(?:viewed|read) {NUMBER} ?times?|(?:已有|共)? ?{NUMBER} ?[次人]?{CHINESE_VIEWS}){_END}"
    rf"|(?<!\w){CHINESE_VIEWS} ?[:：(（\t]? ?{NUMBER}{_END}",
    re.I,
)
_MAY_COUNT = re.compile("view|hits|read|[浏瀏阅閱点點查访气]", re.I)  # a fast pre-check for _COUNTER
_AN_AGE = "\0"  # placeholder for an age; safe, since control characters are stripped from crawled text
_A_COUNT = "\1"
_WITH_CLOCK = re.compile(rf"{_AN_AGE}(?:at|,)? ?\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)? ?", re.I)
_SPACED_AGE = re.compile(f" ?{_AN_AGE} ?")


def compared(line: str, ignored: Ignored) -> str:
    """The line's comparison key, with the noise removed. It is empty if the user's patterns leave nothing."""
    text = line
    for pattern in ignored:
        text = pattern.sub("", text)
    if text != line:
        text = " ".join(text.split())
    if _MAY_HAVE_AGE.search(text):
        text = _SPACED_AGE.sub(_AN_AGE, _AGE.sub(_AN_AGE, text))
    if _MAY_COUNT.search(text):
        text = _COUNTER.sub(_A_COUNT, text)
    return without_stamps(text) if len(text) < _LONGEST_STAMP and _STAMP.search(text) else text


def without_clocks(key: str) -> str:
    """Takes what `compared` gave. "5 hours ago" may turn into "yesterday at 10:30"."""
    return _WITH_CLOCK.sub(_AN_AGE, key)


def blanked(line: str, ignored: Ignored) -> str:
    """With spaces in place of ages and ignored text, so that the other words keep their places."""
    found = [pattern for sign, pattern in ((_MAY_HAVE_AGE, _AGE), (_MAY_COUNT, _COUNTER)) if sign.search(line)]
    for pattern in (*ignored, *found):
        line = pattern.sub(lambda match: " " * len(match[0]), line)
    return line
