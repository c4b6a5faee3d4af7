"""Shows a cell's value as its number format says (ECMA-376, part 1, 18.8.31), with English signs and names."""

import operator
import re
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache
from itertools import groupby

_TOKEN = re.compile(
    r""" "[^"]*" | [\\_*]. | \[[^\]]*\] | general | am/pm | a/p | 上午/下午 | e[+-]
    | y+ | m+ | d+ | h+ | s+ | a{3,4} | g+ | e+ | b{2,4} | . """,
    re.I | re.X | re.S,
)
_OF_TIME = re.compile(r"y+|m+|d+|h+|s+|a{3,4}|g+|e+|b{2,4}|\[(?:h+|m+|s+)\]")
_CONDITION = re.compile(r"\[([<>=]{1,2})(-?\d+\.?\d*)\]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_PLACES = ("0", "#", "?")
_NOONS = {"am/pm": ("AM", "PM"), "a/p": ("A", "P"), "上午/下午": ("上午", "下午")}
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_NAMES = {"mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "y": "%y", "yy": "%y", "yyy": "%Y", "yyyy": "%Y"}
# Japan's eras, the latest first: the first day of each, and its letter and its name.
_ERAS = (
    (date(2019, 5, 1), "R", "令和"), (date(1989, 1, 8), "H", "平成"), (date(1926, 12, 25), "S", "昭和"),
    (date(1912, 7, 30), "T", "大正"), (date(1868, 1, 1), "M", "明治"),
)  # fmt: skip
_JAPAN, _TAIWAN = (re.compile(rf"\[\$[^]]*-(?:[\dA-F]*{code})", re.I) for code in ("411\\]|ja", "404\\]|zh-TW"))
_LONGEST_CODE = 255  # as in Excel

_Tokens = list[str]


def shown(value: float | str, code: str, epoch: datetime) -> str:
    """A date is a number of days since `epoch`. A value that its format cannot show is given plainly."""
    sections = _sections(code[:_LONGEST_CODE])
    if isinstance(value, str):
        tokens = sections[-1] if "@" in sections[-1] or len(sections) > 3 else ["@"]
        return "".join(value if token == "@" else _literal(token) for token in tokens)
    try:
        tokens, is_signed = _section_for(value, sections)
        units = {token[0].lower() for token in tokens if _OF_TIME.fullmatch(token.lower())}
        if units - (set("geb") if any(token in _PLACES for token in tokens) else set()):  # `0 g` has no era
            return _moment(value, tokens, epoch)
        with localcontext(prec=700):  # any float, with any number of places
            text = _number(Decimal(f"{abs(value):.15g}"), tokens).strip()
    except (ArithmeticError, ValueError):
        return f"{value:.15g}"
    return f"-{text}" if is_signed and value < 0 and re.search("[1-9]", text) else text


@lru_cache(256)
def _sections(code: str) -> list[_Tokens]:
    sections: list[_Tokens] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _section_for(value: float, sections: list[_Tokens]) -> tuple[_Tokens, bool]:
    """The format's section for `value`, and whether to add a minus sign.

    Without conditions, the sections are for positive numbers, negative numbers and zero.
    """
    sections = [tokens for tokens in sections[:3] if "@" not in tokens] or [["General"]]
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]
    if not any(conditions):
        number = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
        return sections[number], number == 0
    for tokens, condition in zip(sections, conditions, strict=True):
        if not condition or _COMPARISONS.get(condition[1], operator.ne)(value, float(condition[2])):
            return tokens, not (condition and condition[1] in ("<", "<=") and float(condition[2]) <= 0)
    return ["General"], True


def _literal(token: str) -> str:
    """Padding and colours show as nothing. `[$€-407]` is a currency with its locale."""
    if len(token) == 1:
        return token
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "[": ""}.get(token[0], token)


def _number(value: Decimal, tokens: _Tokens) -> str:
    lowered = [token.lower() for token in tokens]
    if "general" in lowered or not any(token in _PLACES for token in tokens):
        return "".join(f"{float(value):.15g}" if t.lower() == "general" else _literal(t) for t in tokens)
    value *= 100 ** tokens.count("%")
    for at, token in enumerate(lowered):
        if token in ("e+", "e-"):
            return _scientific(value, tokens[:at], tokens[at], tokens[at + 1 :])
        if token == "/" and at and tokens[at - 1] in _PLACES and "".join(tokens[at + 1 : at + 2]) in "?#123456789":
            return _fraction(value, tokens[:at], tokens[at + 1 :])
    return _decimal(value, tokens)


def _around_point(tokens: _Tokens) -> tuple[_Tokens, _Tokens]:
    point = tokens.index(".") if "." in tokens else len(tokens)
    return tokens[:point], tokens[point:]


def _count(tokens: _Tokens) -> int:
    return sum(token in _PLACES for token in tokens)


def _rounded(value: Decimal, places: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def _decimal(value: Decimal, tokens: _Tokens) -> str:
    """A comma between digits groups them. One after the last digit divides by a thousand."""
    shape = "".join("0" if token in _PLACES else token if token in ",." else " " for token in tokens)
    value /= 1000 ** sum(map(len, re.findall(r"(?<=0),++(?!0)", shape)))
    before, after = _around_point([token for token in tokens if token != ","])
    whole, _, part = f"{_rounded(value, _count(after)):f}".partition(".")
    digits = iter(part.rstrip("0"))
    decimals = "".join(next(digits, t.strip("#?")) if t in _PLACES else _literal(t) for t in after)
    return _whole(whole.lstrip("0"), before, is_grouped="0,0" in shape) + decimals


def _whole(digits: str, tokens: _Tokens, *, is_grouped: bool = False) -> str:
    """Fills the places from the right. The first takes all the digits that remain."""
    tokens = tokens if _count(tokens) else [*tokens, "#"]
    rest = list(digits.zfill(_count(tokens[tokens.index("0") :]) if "0" in tokens else 0))
    for place in range(len(rest) - 4, -1, -3) if is_grouped else ():
        rest[place] += ","
    pieces = []
    for token in reversed(tokens):
        pieces.append(_literal(token) if token not in _PLACES else rest.pop() if rest else "")
    pieces.reverse()
    pieces.insert(next(at for at, token in enumerate(tokens) if token in _PLACES), "".join(rest))
    return "".join(pieces)


def _scientific(value: Decimal, mantissa: _Tokens, sign: str, exponent: _Tokens) -> str:
    before, after = _around_point(mantissa)
    step = max(1, _count(before))
    power = value.adjusted() // step * step if value else 0
    if _rounded(value.scaleb(-power), _count(after)) >= 10**step:
        power += step
    letter = sign[0] + ("-" if power < 0 else sign[1].strip("-"))
    return _decimal(value.scaleb(-power), mantissa) + letter + _whole(str(abs(power)), exponent)


def _fraction(value: Decimal, above: _Tokens, below: _Tokens) -> str:
    size = next((at for at, token in enumerate(below) if token not in "#?0123456789"), len(below))
    fixed, runs = "".join(below[:size]), [list(run) for _, run in groupby(above, _PLACES.__contains__)]
    head = [token for run in runs[:-1] for token in run]
    denominator = int(fixed) if fixed.isdecimal() else Fraction(value).limit_denominator(10**size - 1).denominator
    numerator = int(_rounded(value * denominator, 0))
    whole, numerator = divmod(numerator, denominator) if _count(head) else (0, numerator)
    part = f"{numerator}/{denominator}" if numerator or not _count(head) else "" if whole else "0"
    return _whole(str(whole or ""), head) + part + "".join(map(_literal, below[size:]))


def _moment(days: float, tokens: _Tokens, epoch: datetime) -> str:
    lowered = [token.lower() for token in tokens]
    places = min(3, lowered.count("0"))  # of a second
    seconds = round(abs(days) * 86_400, places or 3)
    moment = epoch + timedelta(seconds=seconds if days >= 0 else -seconds)
    hour = (moment.hour % 12 or 12) if _NOONS.keys() & lowered else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    units = {at: token.strip("[")[0] for at, token in enumerate(lowered) if _OF_TIME.fullmatch(token)}
    order, digits = ["", *units.values(), ""], iter(f"{moment.microsecond:06}")
    pieces = [next(digits, "0") if token == "0" else _literal(token) for token in tokens]
    for number, (at, unit) in enumerate(units.items(), 1):
        token = lowered[at]
        if token[0] == "[":
            pieces[at] = "-" * (days < 0) + f"{int(seconds // _SECONDS_IN[unit]):0{len(token) - 2}}"
        elif unit in "geb":
            pieces[at] = _of_an_era(token, moment, tokens)
        elif unit == "a":
            pieces[at] = "星期" * (len(token) - 3) + "一二三四五六日"[moment.weekday()]
        elif unit == "y" or (unit in "md" and len(token) > 2):
            name = moment.strftime(_NAMES[token[:4]])
            pieces[at] = name[0] if token == "mmmmm" else name
        else:
            is_minute = unit == "m" and (order[number - 1] == "h" or order[number + 1] == "s")
            pieces[at] = f"{moment.minute if is_minute else numbers[unit]:0{min(2, len(token))}}"
    return "".join(_NOONS[t][moment.hour >= 12] if t in _NOONS else p for t, p in zip(lowered, pieces, strict=True))


def _of_an_era(token: str, moment: datetime, tokens: _Tokens) -> str:
    """`g` is the era and `e` its year, by the format's locale. `b` is the Buddhist year."""
    if token[0] == "b":
        return str(moment.year + 543)[-len(token) :]
    first, names = 1, ["", "", ""]
    if any(map(_TAIWAN.match, tokens)):
        first, names = 1912, ["民國", "民國", "中華民國"]
    elif any(_JAPAN.match(other) or other.lower().strip("g") == "" for other in tokens):
        start, letter, name = next((era for era in _ERAS if era[0] <= moment.date()), _ERAS[-1])
        first, names = start.year, [letter, name[0], name]
    return names[min(len(token), 3) - 1] if token[0] == "g" else str(moment.year - first + 1).zfill(len(token))
