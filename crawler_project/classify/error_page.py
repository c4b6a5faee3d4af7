"""The words by which a page with status 200 says that it failed, or that it is not there."""

import re

from crawler_project.web._patterns import lazy

# A whole part of a title, so that "How to mend a 404" is no match.
_NOT_FOUND = lazy(
    r"(?:oops\W+|sorry\W+)?(?:(?:error |http )?404(?: error)?\W*)?"
    r"(?:(?:page|file|article|product) not found|(?<=404\W)not found|page does(?: not|n.t) exist|"
    r"seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada|"
    r"(?:页面|网页|頁面|文章)(?:不存在|未找到|找不到)|找不到(?:该|此)?(?:页面|网页|頁面)|ページが見つかりません)\W*"
    r"|(?:error |http )404|404 error",
    re.I,
)
_HINT = lazy("404|found|exist|gefunden|trouv|encontrada")  # spares most titles the slower look
_TITLE_PARTS = lazy(r"\s*[|·–—:_]\s*|\s+-\s+")
_ERROR = lazy(
    r"\b(?:(?:internal(?: server)?|server|database|db|sql|mysqli?|application|fatal|parse|system|runtime|critical"
    r"|unexpected|technical|connection) (?:error|problems?|difficulties|failed)"
    r"|error (?:establishing|connecting|loading|occurred)|an? (?:\w+ )?(?:error|problem) (?:has )?occurred"
    r"|something (?:went|has gone|is) wrong"
    r"|(?:could ?n.t|could not|cannot|can.t|unable to|failed to) (?:connect|load|fetch)"
    r"|too many (?:connections|requests)|bad gateway|gateway time-?out|uncaught \w*(?:exception|error)|sqlstate"
    r"|(?:service|site|server|temporarily|currently) (?:is )?(?:unavailable|overloaded|offline)|try again (?:later|in)"
    r"|(?:under|down for|scheduled|for) maintenance|maintenance mode|be (?:right )?back (?:soon|shortly))\b"
    r"|^\W*(?:error|maintenance|oops|fehler|erreur|ошибка|エラー|[错錯][误誤]|出[错錯][了啦]?)\W*$"
    r"|(?:系[统統]|服[务務]器|[数數][据據][库庫]|程序|[网網][络絡]|[页頁]面)(?:[内內]部|[连連]接)?(?:[错錯][误誤]|[异異]常|繁忙|出[错錯]|失[败敗])"
    r"|(?:正在|系[统統]|[网網]站)(?:升[级級])?[维維][护護]|[维維][护護]中|加[载載]失[败敗]|[请請]稍[后後候](?:再|重)[试試]|[访訪][问問][过過][于於]?[频頻]繁",
    re.I,
)
_LONGEST_MESSAGE = 300  # characters; a longer phrase is prose
_ERROR_URL = lazy(r"[^/]/(?:\w*error(?:page)?|maintenance|unavailable|offline|50[0x3])(?:\.\w+|/)?$", re.I)
_ABOUT_ERRORS = lazy(r"err|fehler|(?<!\d)5\d\d(?!\d)|maint|unavailable|offline|oops|exception|wrong|fail|trouble", re.I)


def says_not_found(title: str) -> bool:
    if title.isascii() and not _HINT.search(title.lower()):
        return False
    return title.lower() in ("404", "not found") or any(map(_NOT_FOUND.fullmatch, _TITLE_PARTS.split(title)))


def says_error(phrase: str) -> bool:
    return len(phrase) <= _LONGEST_MESSAGE and bool(_ERROR.search(phrase))


def names_an_error(path: str) -> bool:
    """Whether an address promises a page about an error."""
    return bool(_ABOUT_ERRORS.search(path))


def is_error_url(url: str) -> bool:
    """Whether it is where a site sends its readers after an error. Give it without its query."""
    return bool(_ERROR_URL.search(url))
