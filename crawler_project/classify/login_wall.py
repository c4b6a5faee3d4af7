"""What a page shows of signing in: whether its reader is signed in, and whether it is a login wall."""

import re
from typing import Any, NamedTuple

from crawler_project.classify.wording import WORD, phrases_of, shortened
from crawler_project.extract.attributes import refresh_targets
from crawler_project.extract.controls import SIGN_OUT_LINK
from crawler_project.policy.verbs import Verb, verb_of
from crawler_project.web.patterns import lazy
from crawler_project.web.selectors import Query, parse_page

_LONGEST_PHRASE, _MOST_PHRASES = 80, 2000
_PASSWORD = lazy(r"""\btype\s*=\s*["']?password""", re.I)
_GREETING = lazy(r"(?:signed|logged) in as\b|已登[录錄入]|欢迎[您你]?回来", re.I)
_SIGN_IN = r"(?:log|sign)[-_ ]?[io]n\b|登[录陆錄入]|anmelden|connexion|iniciar sesión|войти|ログイン"
SIGN_IN_LABEL = lazy(rf"\W*(?:请|用户|立即|会员)?(?:{_SIGN_IN})(?:\W*(?:or )?(?:register|sign up|注册))?\W*", re.I)
_DENIAL = (
    r"(?:permission|access)s? (?:denied|error)|forbidden|unauthori[sz]ed|members only|session (?:has )?expired"
    r"|(?:login|sign.in|authentication) required|[无無没]有?[权權]限?|[权權]限不足|禁止访问|拒绝访问|请先?登[录陆]"
)
_ASKS = lazy(f"{_SIGN_IN}|{_DENIAL}|password|密[码碼]", re.I)
_DENIES = lazy(rf"\W*(?:40[13]\W*)?(?:{_DENIAL})\W*", re.I)
_MAY_DENY = lazy(r"enied|ENIED|orbidden|nauthori|embers only|xpired|equired|[权權]限|访问|先登")
_NOTICE = lazy(
    r"(?:[您你]|尚|还|還|用户)[未没沒]有?登[录陆錄入]|^\W*未登[录陆錄入]"
    r"|[请請](?:先|重新)登[录陆錄入]|登[录陆錄入]已?(?:超时|过期|失效)"
    r"|[您你](?:[无無]|[没沒]有)[权權]"
    r"|\byou (?:must|need to|have to) (?:be )?(?:log|sign)(?:ged|ed)?[- ]?in to (?:view|see|access|read|cont)"
    r"|\byour session has (?:expired|timed out)|^\W*(?:you are )?not (?:logged|signed) in"
    r"|^please (?:log|sign) ?in\W*(?:first|to cont|$)",
    re.I,
)
_ALERT = lazy(r"""\balert\(\s*(["'])(.{1,200}?)\1""")
_SCRIPT_HOP = lazy(r"""\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*["']([^"']+)""")
BACK = "javascript:history.back()"
# Media types, and size in bytes, of a possible "access denied".
DATA, SHORT_DATA = ("application/json", "text/plain"), 300
_SMALL = 8000  # characters; a larger page is more than a notice or a redirect
FURNITURE = lazy(r"aside|nav|header|footer|side|menu|modal|popup|dialog|toolbar|topbar", re.I)
_BARE, _SHORT = 30, 100  # word limits for a page that is only a form, and for one that is only a notice
_FEW_LINKS = 4
_PASSWORDS = ".//input[translate(@type, 'PASWORD', 'pasword') = 'password']"
COMPLAINT = lazy(
    r"wrong|incorrect|invalid|fail|error|not (?:recogni|match|regist|exist|found)|unknown|locked|captcha|try again"
    r"|错误|錯誤|失败|失敗|不正确|有误|无效|不存在|验证码", re.I,
)  # fmt: skip


class Traits(NamedTuple):
    is_signed_in: bool  # it has what SIGNED_IN names, or else a way to sign out
    offers_sign_in: bool  # by a link, and not by a box of its own
    forms: int  # that ask for a password
    is_login_wall: bool  # its content is such a form, or a notice that it may not be read
    phrases: frozenset[str]  # its short pieces of text, less their numbers
    leads_to: str | None = None  # where it sends its reader by a meta refresh or a script, if it does nothing else


def alerts_of(html: str) -> list[str]:
    """What a small page says in a dialog box."""
    return [match[2] for match in _ALERT.finditer(html)] if len(html) < _SMALL else []


def traits_of_data(text: str) -> Traits | None:
    """The traits of a short JSON or plain-text response that denies access. None for any other."""
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), text)
    said = re.findall(r'"(?:msg|message|err\w*|detail|code|status)"\s*:\s*"?([^",}]*)', text) or [text]
    is_login_wall = any(
        (word != text and word in ("401", "403")) or _DENIES.fullmatch(word) or _NOTICE.match(word) for word in said
    )
    return Traits(False, False, 0, True, frozenset()) if is_login_wall else None


def traits_of(html: str, marker: str | Query | None = None) -> Traits:
    """`marker` is SIGNED_IN."""
    html = shortened(html)
    phrases = list(phrases_of(html))
    short = [phrase for phrase in dict.fromkeys(phrases) if len(phrase) <= _LONGEST_PHRASE]
    if isinstance(marker, Query):
        is_signed_in = bool(marker.matches(parse_page(html)))
    elif marker:
        is_signed_in = marker in html or " ".join(marker.split()) in " ".join(phrases)
    else:
        is_signed_in = bool(SIGN_OUT_LINK.search(html)) or any(map(_says_signed_in, short))
    forms = len(_PASSWORD.findall(html))
    is_login_wall = bool(forms or _MAY_DENY.search(html)) and _is_refusal(parse_page(html).root, is_signed_in)
    offers = not forms and any(map(SIGN_IN_LABEL.fullmatch, short))
    kept = frozenset(re.sub(r"\d+", "", phrase) for phrase in short[:_MOST_PHRASES] if re.search(r"[^\W\d]{2}", phrase))
    words = WORD.findall(" ".join(phrases[:_SHORT])[:_SMALL])
    if is_signed_in or is_login_wall or len(words) >= _SHORT:
        return Traits(is_signed_in, offers, forms, is_login_wall, kept)
    root, is_bare = parse_page(html).root, len(words) < _BARE
    is_login_wall = _is_notice(root, [] if words else alerts_of(html))
    return Traits(False, offers, forms, is_login_wall, kept, _hop_of(root) if is_bare else None)


def _is_notice(root: Any, alerts: list[str]) -> bool:
    """Whether a short page mainly says that the reader must sign in, or forwards to single sign-on."""
    texts = root.xpath("//body//text()[normalize-space()][not(ancestor::a or ancestor::script or ancestor::style)]")
    own = [text for text in texts if not _is_furniture(text.getparent(), itself=True)]
    said = sum(len(text) for text in own if _NOTICE.search(text.strip()))
    is_handed_on = bool(root.xpath("//input[@name = 'SAMLRequest']"))
    return is_handed_on or said * 2 > sum(map(len, own)) or any(map(_NOTICE.search, alerts))


def _hop_of(root: Any) -> str | None:
    """Where a meta refresh or an unconditional script redirects the page."""
    refreshes = root.xpath("//meta[translate(@http-equiv, 'REFSH', 'refsh') = 'refresh'][not(ancestor::noscript)]")
    scripts = [
        script for script in root.xpath("//script/text()") if not re.search(r"function\s+\w|\bif\b|click", script)
    ]
    targets = refresh_targets(meta.get("content", "") for meta in refreshes) or _SCRIPT_HOP.findall(" ".join(scripts))
    return next(iter(targets), BACK if re.search(r"history\.(?:back\(|go\(\s*-)", " ".join(scripts)) else None)


def _says_signed_in(phrase: str) -> bool:
    return verb_of(phrase) == Verb.SIGN_OUT or bool(_GREETING.match(phrase))


def _is_furniture(element: Any, *, itself: bool = False) -> bool:
    """Whether the element lies in a menu, sidebar, header, footer or dialog, and so outside the main content."""
    above = (parent for parent in [element] * itself + [*element.iterancestors()] if parent.tag not in ("html", "body"))
    # The outermost of these are often named for the layout as a whole, as in `<div class=has-sidebar>`.
    return any(
        FURNITURE.fullmatch(parent.tag)
        or any(map(FURNITURE.match, f"{parent.get('id', '')} {parent.get('class', '')}".split()))
        for parent in above
    )


def _is_refusal(root: Any, is_signed_in: bool) -> bool:
    """Whether the page's main content is an "access denied" notice or a sign-in form."""
    apart = "ancestor::a or ancestor::form or ancestor::script or ancestor::style or ancestor::head or ancestor::nav"
    words = len(WORD.findall(" ".join(root.xpath(f"//text()[not({apart})]"))))
    headings = [heading.text_content().strip() for heading in root.xpath("//h1") if not _is_furniture(heading)]
    if words < _SHORT and any(map(_DENIES.fullmatch, headings)):
        return True
    # A page for those who are signed in may well ask for a password, to change it.
    if is_signed_in or not any(not _is_furniture(field) for field in root.xpath(_PASSWORDS)):
        return False
    # A portal's form often has only the name of the site for a title.
    has_content = root.xpath("//h1") or (root.xpath("//title[text()]") and root.xpath(f"//p//text()[not({apart})]"))
    is_bare = words < _BARE and len(root.xpath("//a[@href]")) <= _FEW_LINKS and not has_content
    return is_bare or any(map(_ASKS.search, [*headings, *root.xpath("//title/text()")[:1]]))
