"""The words by which a page with status 200 says that it failed, or that it is not there."""

import re

from crawler_project.web.patterns import lazy

# Must match a whole part of a title, so that "How to fix a 404" does not count.
_NOT_FOUND = lazy(
    r"(?:oops\W+|sorry\W+)?(?:(?:error |http )?404(?: error)?\W*)?"
    r"(?:(?:page|file|article|product) not found|(?<=404\W)not found|page does(?: not|n.t) exist|"
    r"seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada|"
    r"(?:页面|网页|頁面|文章)(?:不存在|未找到|找不到)|找不到(?:该|此)?(?:页面|网页|頁面)|ページが見つかりません)\W*"
    r"|(?:error |http )404|404 error",
    re.I,
)
_HINT = lazy("404|found|exist|gefunden|trouv|encontrada")  # a quick test that spares most titles `_NOT_FOUND`
_TITLE_PARTS = lazy(r"\s*[|·–—:_]\s*|\s+-\s+")
_ERROR = lazy(
    r"\b(?:(?:internal(?: server)?|server|database|db|sql|mysqli?|application|fatal|parse|system|runtime|critical"
    r"|unexpected|technical|connection) (?:error|problems?|difficulties|failed)"
    r"|error (?:establishing|connecting|loading|occurred)|an? (?:\w+ )?(?:error|problem) (?:has )?occurred"
    r"|something (?:went|has gone|is) wrong"
    r"|(?:could ?n.t|could not|cannot|can.t|unable to|failed to) (?:connect|load|fetch)"
    r"|too many (?:connections|requests)|bad gateway|gateway time-?out|uncaught \w*(?:exception|error)|sqlstate"
    r"|(?:service|(?:web)?site|server|page|system) (?:is )?(?:\w+ly )?(?:unavailable|overloaded|offline)"
    r"|(?:^|(?:site|server|system|we)(?: is| are|.re)? (?:\w+ly )?)"
    r"(?:under(?:going)?|down for|scheduled)(?: \w+)? maintenance"
    r"|maintenance mode|try again (?:later|in)|be (?:right )?back (?:soon|shortly))\b"
    r"|^\W*(?:error|maintenance|oops|fehler|erreur|ошибка|エラー|[错錯][误誤]|出[错錯][了啦]?)\W*$"
    r"|(?:系[统統]|服[务務]器|[数數][据據][库庫]|程序|[网網][络絡]|[页頁]面)(?:[内內]部|[连連]接)?(?:[错錯][误誤]|[异異]常|繁忙|出[错錯]|失[败敗])"
    r"|(?:正在|系[统統]|[网網]站)(?:升[级級])?[维維][护護]|[维維][护護]中|加[载載]失[败敗]|[请請]稍[后後候](?:再|重)[试試]|[访訪][问問][过過][于於]?[频頻]繁",
    re.I,
)
# Weaker signs, which count only in the few words that have taken the place of a page's main text.
_TROUBLE = lazy(
    r"\b(?:error[e]?|erreur|fehler|erro|exception|warning:|captcha|rate.limit\w*|connection refused|blocked)(?!\w)"
    r"|ошибк|エラー|오류|[错錯][误誤]|[异異]常|失[败敗]|[频頻](?:率|繁)|[拦攔]截|[权權]限",
    re.I,
)
_PAYWALL = lazy(
    r"\b(?:subscribe|(?:log|sign) ?in|register|become a member)\b.{0,40}\bto (?:read|continue|view|see|access|unlock)"
    r"|\b(?:members|subscribers)[ -]only\b|\bonly (?:for|available to) (?:members|subscribers)"
    r"|(?:登[录陆錄入]|[订訂][阅閱]|回[复覆]|付[费費]).{0,4}(?:[后後]|可[见見]|才[可能])|[仅僅]限?[会會][员員]",
    re.I,
)
_FAILED_CALL = lazy(
    rb'"(?:code|status|errcode|statusCode)"\s*:\s*"?(?:[45]\d\d|-\d+|error|fail\w*)\b|"(?:success|ok)"\s*:\s*false'
    rb'|^\s*\{\s*"errors?"\s*:\s*["{[](?![]}"])'
)
_LONGEST_FAILED_CALL = 1000  # bytes
_LONGEST_MESSAGE = 300  # characters; a longer phrase is prose
_ERROR_URL = lazy(
    r"(?:[^/]/(?:\w*error(?:page)?|50[03x])|//[^/]+/(?:maintenance|unavailable|offline))(?:\.\w+|/)?$", re.I
)
_ABOUT_ERRORS = lazy(r"err|fehler|(?<!\d)5\d\d(?!\d)|maint|unavailable|offline|oops|exception|wrong|fail|trouble", re.I)


def says_not_found(title: str) -> bool:
    if title.isascii() and not _HINT.search(title.lower()):
        return False
    return title.lower() in ("404", "not found") or any(map(_NOT_FOUND.fullmatch, _TITLE_PARTS.split(title)))


def says_error(phrase: str) -> bool:
    return len(phrase) <= _LONGEST_MESSAGE and bool(_ERROR.search(phrase))


def is_error_title(title: str) -> bool:
    """Whether a part of the title is little more than an error's name, unlike "How to fix a database error"."""
    found = ((_ERROR.search(part), part) for part in _TITLE_PARTS.split(title))
    return any(match and len(match[0]) >= 0.8 * len(part) for match, part in found)


def hints_at_trouble(phrase: str) -> bool:
    return bool(_TROUBLE.search(phrase))


def asks_for_membership(phrase: str) -> bool:
    return len(phrase) <= _LONGEST_MESSAGE and bool(_PAYWALL.search(phrase))


def data_says_error(body: bytes) -> bool:
    """Many APIs answer 200, and put the failure in their JSON."""
    return len(body) <= _LONGEST_FAILED_CALL and bool(_FAILED_CALL.search(body))


def names_an_error(path: str) -> bool:
    """Whether the path suggests a page whose subject is an error."""
    return bool(_ABOUT_ERRORS.search(path))


def is_error_url(url: str) -> bool:
    """Whether it looks like a site's error or maintenance page. Pass the URL without its query."""
    return bool(_ERROR_URL.search(url))
