"""Parses dates as people write them into ISO 8601. A date whose day and month are ambiguous is ignored."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from unicodedata import normalize

_ISO = re.compile(
    r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:T\d\d(?::?\d\d){0,2}(?:[.,]\d+)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?)?)?", re.A
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:T\d{4,6}(?:Z|[+-]\d{2,4})?)?", re.A)
_SINCE_1970 = re.compile(r"(1\d{9})(?:\d{3})?", re.A)  # seconds, or milliseconds
# English, German, French, Spanish, Italian, Portuguese, Dutch and Russian.
_MONTH_NAMES = (
    "january januar jänner janvier janv enero ene gennaio janeiro januari января",
    "february februar février févr febrero febbraio fevereiro februari февраля",
    "march märz mars marzo março maart марта", "april avril abril aprile апреля",
    "may mai mayo maggio maio mei мая", "june juni juin junio giugno junho июня",
    "july juli juillet juil julio luglio julho июля", "august août agosto augustus августа",
    "september sept septembre septiembre settembre setembro сентября",
    "october oktober okt octobre octubre ottobre outubro октября", "november novembre noviembre novembro ноября",
    "december dezember dez décembre déc diciembre dicembre dezembro декабря",
)  # fmt: skip
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in (names[:3], *names.split())}
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?", r"(?P<year>(?:19|20)\d\d)"
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_FORMS = [
    re.compile(form, re.I)
    for form in (
        rf"(?<![\d.]){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d(?!\d:))",
        rf"\b{_NAME} {_DAY}(?:, ?| ){_YEAR}(?!\d(?!\d?:))",
        rf"(?<![\d:]){_DAY}(?: de | of |[ -]){_NAME}(?: de |,? |-){_YEAR}(?!\d(?!\d?:))",
        rf"\b{_NAME} {_DAY} \d\d:\d\d:\d\d (?:\S+ )?{_YEAR}",
        rf"(?<![\d.])(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark){_YEAR}(?!\d)",
    )
]
_IN_CHINESE = re.compile(
    "([〇○零一二三四五六七八九]{4})年([一二十三四五六七八九]{1,2})月([一二三四五六七八九十]{1,3})日"
)
_DIGITS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_HAS_YEAR = re.compile(r"(?:19|20)\d\d")


def stated_date(value: object, language: str = "") -> str | None:
    """Parses a value that should be a date, such as a meta tag's. An ISO 8601 value is returned unchanged."""
    text = " ".join(value[:200].split()) if isinstance(value, str) else ""
    if found := _ISO.fullmatch(text) or _COMPACT.fullmatch(text):
        # An unset date is often written as the year 0, 1 or 1970.
        is_set = int(found[1]) > 1000 and not text.startswith("1970-01-01")
        return text if is_set and _day(found[1], found[2] or 1, found[3] or 1) else None
    if found := _SINCE_1970.fullmatch(text):
        return datetime.fromtimestamp(int(found[1]), UTC).date().isoformat()
    return next((day for _, day in dates_in(text, language)), None)


def dates_in(text: str, language: str = "") -> list[tuple[int, str]]:
    """The offset and the ISO form of each date in `text`, whose white space must already be collapsed."""
    if not text.isascii():
        text = _IN_CHINESE.sub(_in_digits, normalize("NFKC", text))
    if not _HAS_YEAR.search(text):
        return []
    matches = (found for form in _FORMS for found in form.finditer(text))
    return sorted((found.start(), day) for found in matches if (day := _read(found.groupdict(), language)))


def days_between(first: str, second: str) -> int:
    """The days from `first` to `second`, both from `stated_date`. 0 if either lacks the day."""
    with suppress(ValueError):
        return (date.fromisoformat(second.partition("T")[0]) - date.fromisoformat(first.partition("T")[0])).days
    return 0


def _in_digits(found: re.Match[str]) -> str:
    def number(written: str) -> int:
        tens, ten, ones = written.translate(_DIGITS).partition("十")
        return int(tens or 1) * 10 + int(ones.strip("十") or 0) if ten else int(tens)

    return "-".join(str(number(part)) for part in found.groups())


def _read(parts: dict[str, str], language: str) -> str | None:
    if "first" not in parts:
        return _day(parts["year"], parts.get("month") or _MONTHS.get(parts["name"].lower(), 0), parts["day"])
    day_first, month_first = (
        _day(parts["year"], parts[a], parts[b]) for a, b in (("second", "first"), ("first", "second"))
    )
    if not (day_first and month_first) or day_first == month_first:
        return day_first or month_first
    language = language.lower().replace("_", "-")
    if parts["mark"] == ".":
        return day_first
    return month_first if language == "en-us" else None if language[:2] in ("", "zh") or language == "en" else day_first


def _day(year: str, month: str | int, day: str | int) -> str | None:
    try:
        return date(int(year), int(month), int(day)).isoformat()
    except ValueError:
        return None
