"""Tells a link that would change something on the site. That cannot be learnt by trying, so the link is judged.

A verb proves little by itself: manuals have pages on DELETE, and people write of deleting their accounts. So the
URL, the link's words and the presence of an object to act on are weighed together, and strictly when signed in.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from crawler_project.web import urls
from crawler_project.web.reasons import Reason, Refusal


class Verb(IntEnum):
    """How surely a phrase is a command."""

    NONE = 0
    EDIT = 1  # it only opens a form, but some applications lock the page for it
    AMBIGUOUS = 2  # as often the name of a page
    PLAIN = 3
    SIGN_OUT = 4


# Phrases are matched in lower case, with everything but their letters removed.
_BASKET = "(?:shopping)?(?:cart|basket|bag|wishlist|compare|favou?rites?)|购物车|購物車|购物袋|收藏夹"
_OBJECT = (
    "(?:post|comment|item|page|account|file|user|member|topic|thread|message|msg|record|row|order|photo|image|article"
    f"|task|note|draft|product|project|issue|revision|version|session|notification|forum|edit)s?|entry|reply|{_BASKET}"
    "|帖子?|主题|评论|回复|文章|页面?|账[号户]|帳[號戶]|文件|用户|订单|记录|消息|商品|版本|附件|图片"
)
_FILLER = "this|these|my|the|all|it|to|from|for|as|now|me|up|down|selected|此|该|本|这条|到|至|全部|所有|我的|一下"
_VERBS = {
    Verb.SIGN_OUT: "(?:log|sign)(?:me)?(?:out|off)|loginout|abmelden|(?:se)?d[ée]connecter|d[ée]connexion|cerrarsesión"
    "|выйти|ログアウト|로그아웃|(?:安全)?退出(?:登[录陆錄入]|系统|帐号)?|注销(?:登录)?|註銷|登出|tuichu|zhuxiao",
    Verb.PLAIN: "del|delete|remove|destroy|erase|purge|revert|rollback|restore|undelete|undo|movetotrash|revoke"
    "|(?:up|down|un)?vote|(?:un)?subscribe|un(?:watch|follow|like|lock|publish|pin|star)|approve|reject|deactivate"
    f"|mark(?:{_OBJECT}|{_FILLER})*(?:(?:un)?read|spam|done)|(?:add|empty|clear)(?:to)?(?:{_BASKET})|(?:{_BASKET})(?:add|clear|empty)"
    "|buynow|cancelorder|löschen|supprimer|eliminar|удалить|削除|shanchu|(?:彻底|永久)?[删刪]除|移除|清空|撤[销銷回]|恢[复復]|[还還]原"
    f"|回[退滚滾]|投票|投一票|[点點][赞讚]|[订訂][阅閱]|退[订訂]|取消(?:订阅|訂閱|关注|關注|收藏|订单)|(?:加入|放入|添加到?)(?:{_BASKET}|收藏)"
    "|立即[购購][买買]|标记?为?已读",
    Verb.AMBIGUOUS: "like|dislike|follow|watch|star|favou?rite|bookmark|pin|lock|hide|publish|trash|ban|block|flag"
    "|cancel|accept|decline|confirm|clear|reset|toggle|enable|disable|activate|close|reopen|resend|join|leave|quit|exit"
    "|赞|讚|顶|踩|收藏|[关關]注|[锁鎖]定|解[锁鎖]|置[顶頂]|屏蔽|[举舉][报報]|[签簽]到|禁用|启用|通过|拒绝",
    Verb.EDIT: "edit|modify|bearbeiten|modifier|[编編][辑輯]|修改",
}  # fmt: skip
_PHRASE = re.compile(
    f"(?:do|{_OBJECT}|{_FILLER})??(?:{'|'.join(f'(?P<{verb.name}>{words})' for verb, words in _VERBS.items())})"
    f"(?:{_OBJECT}|{_FILLER}){{0,4}}"
)
_LONGEST_PHRASE = 60
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_ASIDE = re.compile(r"[(\[（【][^)\]）】]+[)\]）】]\W*$")  # as in "Log out (ann)" and "Edit [e]"

_TOKEN = re.compile(
    r".*(?:[cx]srf|nonce|forgery|verificationtoken|authenticity).*|sectok|sesskey|formhash|form_?(?:key|token)|my_post_key"
    r"|_token|(?:atl_|_xf|security|logout_?)(?:token|hash)|logoutkey"
)
_COMMAND = re.compile(
    r"_?(?:do|a|ac|act|action|op|operation|cmd|command|mode?|task|method|func|m|dopost|fuseaction|go)"
)
_SCRIPT_SUFFIX = re.compile(r"\.(?:php\d?|aspx?|ashx|jspx?|do|action|cgi|pl|cfm|s?html?)$")
_FILE = re.compile(r"\.(?!php|as[ph]|jsp|do$|action|cgi|pl$|cfm|s?htm|json)[a-z][a-z0-9]{1,4}$")
_DOWNLOAD = re.compile(
    r"download|attach|file|media|image|img|thumb|photo|preview|signature|expires|page|next|cursor|下载|下一"
)
_ID = re.compile(r"\d+|[0-9a-f-]{12,}")
_DATE = re.compile(r"/(?:19|20)\d\d/\d\d?(?:/\d\d?)?(?=/)")
_MANUAL = re.compile(
    r"/(?:docs?|documentation|manuals?|man\d?|ref(?:erence)?|guides?|help|faq|kb|tutorials?|library|commands|tags?|wiki|api)/"
)
_HELP = re.compile(r"/(?:help|man|manual|search)(?:\.\w+)?/?$")
_CODE = re.compile(r"[A-Z_ ]+|.*(?:\(\)|\w\.\w|::|\w_\w).*")
_LONGEST_LABEL = 3  # words; more are a title


class Control(NamedTuple):
    """What a link says of itself."""

    label: str = ""
    sign: str = ""  # an attribute that gives it away, in words


def verb_of(phrase: str) -> Verb:
    if len(phrase) > _LONGEST_PHRASE:
        return Verb.NONE
    match = _PHRASE.fullmatch(_NOT_LETTERS.sub("", phrase.lower()))
    if not match and (bare := _ASIDE.sub("", phrase)) != phrase:
        return verb_of(bare)
    return Verb[match.lastgroup or ""] if match else Verb.NONE


class _Address:
    """What a URL gives away."""

    def __init__(self, url: str) -> None:
        path, _, self.query = urls.split(url)[2].lower().partition("?")
        self.path = path = _DATE.sub("", path.partition("#")[0])
        self.pairs = [unquote(pair).partition("=")[::2] for pair in re.split("[&;]", self.query) if pair]
        self.is_file, self.is_static = bool(_FILE.search(path)), path.endswith((".html", ".htm")) and not self.query
        # Some frameworks write the whole path as one parameter: `?r=post/delete`.
        routes = [value for key, value in self.pairs if key in ("r", "route", "s") and "/" in value]
        steps = _SCRIPT_SUFFIX.sub("", unquote(path)).split("/") + [
            step for route in routes for step in route.split("/")
        ]
        steps = list(filter(None, steps))
        self.has_object = bool(self.query) or any(map(_ID.fullmatch, steps))
        self.verb, self.word, self.follows_object = Verb.NONE, "", False
        for before, step in list(zip(["", *steps], steps, strict=False))[0 if not self.is_file else len(steps) :][-4:]:
            if (verb := verb_of(before + step if step in ("add", "clear", "empty") else step)) > self.verb:
                self.verb, self.word, self.follows_object = verb, step, bool(_ID.fullmatch(before))

    def command(self) -> tuple[Verb, str]:
        """The surest verb that the query gives, as in `?do=delete` and `?add-to-cart=5`."""
        found = [(verb_of(value), f"{key}={value}") for key, value in self.pairs if _COMMAND.fullmatch(key)]
        found += [(verb, key) for key, _ in self.pairs if (verb := verb_of(key)) >= Verb.PLAIN]
        return max(found, default=(Verb.NONE, ""))


@dataclass(frozen=True)
class ActionRule:
    """`followed` is FOLLOW_ACTIONS."""

    followed: bool | Sequence[re.Pattern[str]] = True
    signed_in: bool = False

    def lets_through(self, url: str) -> bool:
        return urls.is_chosen(url, self.followed)

    def refuse(self, url: str, control: Control | None = None, *, ours: bool = True) -> Refusal | None:
        """For a link to a page. A host that is not `ours` gets no credentials."""
        if self.lets_through(url):
            return None
        control, address, strict = control or Control(), _Address(url), self.signed_in and ours
        why = control.sign or _by_query(address, control.label, strict) or _by_verbs(address, control.label, strict)
        return Refusal(Reason.ACTS, why[:100]) if why else None

    def refuse_load(self, url: str) -> Refusal | None:
        """For what a page loads by itself. Images and calls may carry tokens, and an icon may be named `delete`."""
        if self.lets_through(url) or (address := _Address(url)).is_file:
            return None
        verb, word = address.command()
        if verb < Verb.PLAIN or "=" not in word:
            is_sure = address.verb == Verb.SIGN_OUT or address.follows_object
            verb, word = address.verb if is_sure and not address.is_static else Verb.NONE, address.word
        return Refusal(Reason.ACTS, f"its URL says “{word[:80]}”") if verb >= Verb.PLAIN else None


def _by_query(address: _Address, label: str, strict: bool) -> str | None:
    if not address.query:
        return None
    verb, word = address.command()
    if _HELP.search(address.path):  # as in /help?cmd=delete
        return None
    if verb >= Verb.PLAIN or (verb and strict):
        return f"its URL says “{word}”"
    if verb == Verb.AMBIGUOUS and verb_of(label):
        return f"the link says “{label}”"
    for key, value in () if address.is_file else address.pairs:
        # A plain `token` may also sign a download, or mark a place in a list.
        is_doubtful = (
            key == "token" and strict and not _DOWNLOAD.search(f"{address.path}?{address.query} {label.lower()}")
        )
        if len(value) >= 4 and (is_doubtful or _TOKEN.fullmatch(key)):
            return f"it has the anti-forgery token “{key}”"
    return None


def _by_verbs(address: _Address, label: str, strict: bool) -> str | None:
    said = verb_of(label)
    if not (said or address.verb) or address.is_file or _is_about_a_verb(address, label, said, strict):
        return None
    is_wordless = not _NOT_LETTERS.sub("", label)
    by_label, by_url = _when_signed_in(address, said, label) if strict else _when_anonymous(address, said)
    if by_label:
        return f"the link says “{label}”"
    is_icon = is_wordless and address.has_object and address.verb >= (Verb.EDIT if strict else Verb.PLAIN)
    return f"its URL says “{address.word}”" if by_url or is_icon else None


def _is_about_a_verb(address: _Address, label: str, said: Verb, strict: bool) -> bool:
    """Whether it looks like a page of a manual."""
    if address.query:
        return bool(_HELP.search(address.path))
    is_code, in_manual = bool(_CODE.fullmatch(label)), bool(_MANUAL.search(address.path))
    if not strict:
        return address.is_static or in_manual or (is_code and not address.has_object)
    if Verb.SIGN_OUT in (said, address.verb):
        return in_manual and (address.is_static or (is_code and not label.isupper()) or not address.verb)
    if address.follows_object:
        return in_manual and (address.is_static or is_code) and (is_code or said < Verb.PLAIN or label.islower())
    return in_manual or (is_code and (address.is_static or not address.has_object))


def _when_signed_in(address: _Address, said: Verb, label: str) -> tuple[bool, bool]:
    """Whether the link's words condemn it, and whether its URL does."""
    is_title = len(label.split()) > _LONGEST_LABEL and not address.has_object and address.verb != Verb.SIGN_OUT
    return (
        said >= Verb.PLAIN or bool(said and (address.verb or address.query)),
        (address.verb >= Verb.PLAIN and not is_title) or address.follows_object,
    )


def _when_anonymous(address: _Address, said: Verb) -> tuple[bool, bool]:
    agree = min(said, address.verb) >= Verb.AMBIGUOUS and address.has_object
    return (
        agree or (said >= Verb.PLAIN and bool(address.query)) or said == address.verb == Verb.SIGN_OUT,
        address.verb >= Verb.PLAIN and (address.follows_object or any(value.isdigit() for _, value in address.pairs)),
    )
