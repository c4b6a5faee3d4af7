"""URLs as a browser resolves them (WHATWG), and the one spelling that identifies each."""

import fnmatch
import re
import string
from collections.abc import Iterable, Sequence
from functools import cache
from urllib.parse import quote, unquote

import can_ada

from crawler_project.web.encoding import encode_query
from crawler_project.web.secrets import secret_parameters, stand_ins_in, with_parameters

WEB = ("http://", "https://")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_ROUTE = re.compile(r"#!?/[^#]+")
_STRAY_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
_USERINFO = re.compile(r"(?<=://)[^/?#\s]*@")
_SPACE_AND_CONTROLS = "".join(map(chr, range(0x21)))
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;?]*|/\(S\([a-z0-9]{24}\)\)(?=/)", re.I)
# `sid` and its like often number a real page, so only a long token counts as a session.
_SESSION_TOKEN = re.compile(r"[\w.,%-]{16,}")
# These name a session on some sites, and a story or a talk on others. crawling/session_ids.py finds out which.
POSSIBLE_SESSIONS = ("sid", "sessid", "sessionid", "session_id")
_POSSIBLE_SESSION = re.compile(rf"(?<=[?&])(?:{'|'.join(POSSIBLE_SESSIONS)})={_SESSION_TOKEN.pattern}(?=&|$)", re.I)


def resolve(href: str, base: str | None = None, encoding: str = "UTF-8") -> str | None:
    """The absolute form of `href` on a page in `encoding`, or None if a browser would refuse it."""
    if not href.isascii():
        href = _with_encoded_query(href.encode(errors="replace").decode(), encoding)
    try:
        return (can_ada.parse(base) + href if base else can_ada.parse(href)).href
    except ValueError:
        return None


def _with_encoded_query(href: str, encoding: str) -> str:
    rest, hash_mark, fragment = href.strip(_SPACE_AND_CONTROLS).partition("#")
    path, mark, query = rest.partition("?")
    return path + mark + encode_query(query, encoding) + hash_mark + fragment


def split(url: str) -> tuple[str, str, str]:
    """The scheme, the host with its port, and the rest of a resolved http(s) URL."""
    scheme, _, rest = url.partition("://")
    host, slash, target = rest.partition("/")
    return scheme, host, slash + target


def host_of(url: str) -> str:
    """The host and port; empty for what is not a web URL."""
    return url.split("/", 3)[2] if url.startswith(WEB) else ""


def origin_of(url: str) -> str:
    return url[: url.find("/", 8)]


def hostname_of(host: str) -> str:
    """`host` without its port or the brackets of an IPv6 address."""
    return host[1 : host.find("]")] if host.startswith("[") else host.partition(":")[0]


def without_userinfo(text: str) -> str:
    return _USERINFO.sub("", text) if "@" in text else text


def readable(url: str) -> str:
    """`url` with escaped non-ASCII letters spelled out, for people to read."""

    def spell(match: re.Match[str]) -> str:
        text = unquote(match[0])
        return text if text.isprintable() and "\ufffd" not in text else match[0]

    return re.sub(r"(?:%[89A-Fa-f][0-9A-Fa-f])+", spell, url) if "%" in url else url


def is_chosen(url: str, choice: bool | Sequence[re.Pattern[str]]) -> bool:
    """`choice` is True for all URLs, False for none, or patterns. These also match the unescaped URL, as in 新闻."""
    if isinstance(choice, bool):
        return choice
    return any(pattern.search(url) or ("%" in url and pattern.search(readable(url))) for pattern in choice)


def normal_escapes(url: str) -> str:
    """RFC 3986's normal form: `%7E` is `~` and `%2f` is `%2F`, but `%2F` is not `/`."""
    if "%" not in url or _STRAY_PERCENT.search(url):
        return url
    parts = _ESCAPE.split(url)
    parts[1::2] = map(_normal_escape, parts[1::2])
    return "".join(parts)


@cache
def _normal_escape(digits: str) -> str:
    char = chr(int(digits, 16))
    return char if char in _UNRESERVED else f"%{digits.upper()}"


def route_of(url: str) -> str:
    """The `#/x` or `#!/x` by which a script shows a page of its own; empty for the start page and for an anchor."""
    match = _ROUTE.match(url, max(url.find("#"), 0))
    return normal_escapes(quote(match[0], safe=string.punctuation, errors="replace")) if match else ""


def plain(url: str) -> str:
    """Any absolute URL in the form that the rules judge."""
    return normal_escapes(without_userinfo(resolve(url) or "invalid:")).partition("#")[0]


def from_header(value: bytes) -> str:
    """A URL in a header. Browsers send its raw bytes back escaped, whatever their encoding."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return quote(value, safe=string.punctuation)


def possible_session(url: str) -> str | None:
    """Its `name=value` that may be a session id."""
    return found[0] if (found := _POSSIBLE_SESSION.search(url)) else None


def without_possible_session(url: str) -> str:
    if not (found := _POSSIBLE_SESSION.search(url)):
        return url
    before, after = url[: found.start()], url[found.end() + 1 :]
    return before + after if after else before[:-1]


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)) or r"(?!)", re.I)


def _site_of(url: str) -> str:
    return host_of(without_userinfo(url)).removeprefix("www.")


class Identity:
    """Tells which page a resolved URL names, and how to ask for it."""

    def __init__(self, tracking: Iterable[str] = (), sessions: Iterable[str] = (), seeds: Iterable[str] = ()) -> None:
        """`seeds` have placeholders for their secrets. A link on the same site with such a secret gets one too."""
        self._stand_ins = {(_site_of(seed), pair) for seed in seeds for pair in stand_ins_in(seed)}
        self._tracking = _any_of(tracking)
        self._sessions = _any_of(sessions)
        self._drops_sessions = bool(sessions)

    def __call__(self, url: str) -> tuple[str, str]:
        """The URL's identity, and its spelling as linked less fragment, user and tracking."""
        if "#" in url:
            url = url.partition("#")[0]
        if "@" in url:
            url = _USERINFO.sub("", url, 1) if "@" in host_of(url) else url
        name = url
        if "?" in url:
            url = self._without(self._concealed(url) if self._stand_ins else url, sessions=False)
            name = self._without(url, sessions=True)
        if self._drops_sessions and (";" in name or "(" in name):
            name = _PATH_SESSION.sub("", name)
        return normal_escapes(name), url

    def _concealed(self, url: str) -> str:
        found = secret_parameters(url).items()
        return with_parameters(url, {pair: new for pair, new in found if (_site_of(url), new) in self._stand_ins})

    def _without(self, url: str, *, sessions: bool) -> str:
        path, _, query = url.partition("?")
        pairs = query.split("&")
        unwanted = self._is_session if sessions else self._is_tracking
        kept = [pair for pair in pairs if not unwanted(pair)]
        if len(kept) == len(pairs):
            return url
        return f"{path}?{'&'.join(kept)}" if kept else path

    def _is_tracking(self, pair: str) -> bool:
        return bool(self._tracking.match(pair.partition("=")[0]))

    def _is_session(self, pair: str) -> bool:
        name, _, value = pair.partition("=")
        if not self._sessions.match(name):
            return False
        return name.lower() in ("phpsessid", "jsessionid") or bool(_SESSION_TOKEN.fullmatch(value))
