"""Tells a link that would change something on the site. That cannot be learnt by trying, so the link is judged.

A verb proves little by itself: manuals have pages on DELETE, and people write of deleting their accounts. So the
URL, the link's words and the presence of an object to act on are weighed together, and strictly when signed in.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from crawler_project.web import urls
from crawler_project.web._patterns import lazy
from crawler_project.web.reasons import Reason, Refusal


class Verb(IntEnum):
    """How surely a phrase is a command."""

    NONE = 0
    FAINT = 1  # a command only to a member, and only where its URL says so too
    EDIT = 2  # it only opens a form, but some applications lock the page for it
    AMBIGUOUS = 3  # as often the name of a page
    PLAIN = 4
    SIGN_OUT = 5


# Phrases are matched in lower case, with everything but their letters removed.
_BASKET = "(?:shopping)?(?:cart|basket|bag|wishlist|compare|favou?rites?)|购物车|購物車|购物袋|收藏夹"
_OBJECT = (
    "(?:post|comment|item|page|account|file|user|member|topic|thread|message|msg|record|row|order|photo|image|article"
    f"|task|note|draft|product|project|issue|revision|version|session|notification|forum|edit|document|password|cache|list)s?|id|entry|reply|{_BASKET}"
    "|帖子?|主题|评论|回复|文章|页面?|账[号户]|帳[號戶]|文件|用户|订单|记录|消息|商品|版本|附件|图片|缓存"
)
_POINTS = "this|these|my|all|selected|permanently|此条?|该|本|这条|当前|全部|所有|我的"  # a title seldom has these
_FILLER = f"{_POINTS}|the|it|of|to|from|for|as|now|me|up|down|到|至|一下"
_VERBS = {
    Verb.SIGN_OUT: "(?:log|sign)(?:me)?(?:out|off)|loginout|endsession|session(?:end|destroy)"
    "|abmelden|(?:se)?d[ée]connecter|d[ée]connexion|cerrarsesión"
    "|выйти|ログアウト|로그아웃|(?:安全)?退出(?:登[录陆錄入]|系统|帐号)?|注销(?:登录)?|註銷|登出|tuichu|zhuxiao",
    Verb.PLAIN: "del|delete|remove|destroy|erase|purge|revert|rollback|restore|undelete|undo|movetotrash|revoke"
    "|(?:up|down|un)?vote|(?:un)?subscribe|un(?:watch|follow|like|lock|publish|pin|star)|approve|reject|deactivate"
    "|stop(?:watch|follow)ing|watchthis(?:topic|thread|page|forum|issue)|thumbs?(?:up|down)|report(?:spam|abuse)"
    f"|mark(?:{_OBJECT}|{_FILLER})*(?:(?:un)?read|spam|done)|(?:add|empty|clear)(?:to)?(?:{_BASKET})|(?:{_BASKET})(?:add|clear|empty)"
    "|buynow|cancelorder|löschen|supprimer|eliminar|удалить|削除|shanchu|(?:彻底|永久)?[删刪]除|移除|清空|撤[销銷回]|恢[复復]|[还還]原"
    f"|回[退滚滾]|投票|投一票|[点點][赞讚]|[订訂][阅閱]|退[订訂]|取消(?:订阅|訂閱|关注|關注|收藏|订单|点赞|置顶)|(?:加入|放入|添加到?)(?:{_BASKET}|收藏)"
    "|立即[购購][买買]|标记?为?已读|确认收货|设为(?:默认|精华)|[顶踩赞]一下",
    Verb.AMBIGUOUS: "like|dislike|follow|digg|star|favou?rite|bookmark|pin|lock|hide|publish|trash|ban|block|flag"
    "|cancel|accept|decline|confirm|clear|reset|toggle|enable|disable|activate|close|reopen|resend|join|leave|quit|exit"
    "|flush|restart|reboot"
    "|赞|讚|顶|踩|收藏|[关關]注|[锁鎖]定|解[锁鎖]|置[顶頂]|屏蔽|[举舉][报報]|[签簽]到|禁用|启用|通过|拒绝",
    Verb.EDIT: "edit|modify|bearbeiten|modifier|[编編][辑輯]|修改",
    Verb.FAINT: "watch|complete|done|finish|rate|checkout|checkin|duplicate|dismiss",
}  # fmt: skip
_PHRASE = lazy(
    f"(?:do|{_OBJECT}|{_FILLER})??(?:{'|'.join(f'(?P<{verb.name}>{words})' for verb, words in _VERBS.items())})"
    f"(?:{_OBJECT}|{_FILLER}){{0,4}}"
)
_LONGEST_PHRASE = 60
_NOT_LETTERS = lazy(r"[\W\d_]+")
_ASIDE = lazy(r"[(\[（【][^)\]）】]+[)\]）】]\W*$")  # as in "Log out (ann)" and "Edit [e]"

_DELETES = lazy(
    r"(?:delete|remove|erase|purge|revert|restore|unsubscribe)(?: \S+){1,2}|(?:[删刪移]除|清空)\w{1,4}", re.I
)
_SIGNS_OUT = lazy(r"(?:log|sign)[ -]?(?:out|off)\b\S*(?: \S+){1,3}", re.I)
_PERSONAL = lazy(f"(?<![a-z])(?:{_POINTS}|{_BASKET})(?![a-z])", re.I)
_WORDS = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

_TOKEN = lazy(
    r"[cx]srf|nonce|forgery|verificationtoken|authenticity"
    r"|^(?:sectok|sesskey|formhash|_*form_?(?:key|token)|my_post_key|_token|(?:atl_|_xf|security|logout_?)(?:token|hash)|logoutkey)$"
)
_JOOMLAS_TOKEN = lazy(r"(?:^|&)[0-9a-f]{32}=1(?:&|$)")
_SIGNED = lazy(r"(?:^|[&_-])(?:sig|sign|signature|expires?|w|width|size)=")
_FETCHES = lazy(
    r"(?<![a-z])(?:download|attach|file|media|image|img|thumb|photo|pic|avatar|preview|next|more|cursor)|下载|下一|页"
)
_COMMAND = lazy(r"_?(?:do|a|ac|act|action|op|operation|cmd|command|mode?|task|method|func|m|dopost|fuseaction|go)")
# These parameters name nothing to act on. They choose how a page is shown, which part, and what it is about.
_SHOWN = lazy(r"lang(?:uage)?|hl|locale|v|ver(?:sion)?|view|tabs?|highlight|ref|sort\w*|order_?by|filter")
_PART = lazy(r"pa?ge?d?|start|offset|limit|year")
_SUBJECT = lazy(r"q|query|search|keywords?|kw|wd|term|tags?|topic|title|cat(?:egory)?|sort\w*|order|filter")
_SCRIPT_SUFFIX = lazy(r"\.(?:php\d?|aspx?|ashx|jspx?|do|action|cgi|pl|cfm|s?html?)$", re.I)
_FILE = lazy(r"\.(?!php|as[ph]|jsp|do$|action|cgi|pl$|cfm|s?htm|json)[a-z][a-z0-9]{1,4}$")
_ID = lazy(r"\d+|[0-9a-f-]{12,}")
_DATE = lazy(r"/(?:19|20)\d\d/\d\d?(?:/\d\d?)?(?=/)")
_MANUAL = lazy(r"/(?:docs?|documentation|manuals?|man\d?|ref(?:erence)?|guides?|help|faq|kb|tutorials?|commands)/")
# Applications have these folders too, so only what lies directly in one is taken for an article.
_ARTICLE = lazy(r"/(?:wiki|api|library|tags?|blog|news|articles?|stor(?:y|ies)|questions/\d+)/[^/]+/?$")
_READS = lazy(r"(?<![a-z])(?:article|news|blog|story|view|show|read|thread|topic|post|question|t/)")
_NAMED_OBJECT = lazy(rf"(?:{_BASKET})|/(?:{_OBJECT})/[^/]+/[^/]|/unsubscribe/.")  # as in /posts/tea/delete
_HELP = lazy(r"/(?:help|man|manual)(?:\.\w+)?/?$")
_CODE = lazy(r"[A-Z_ ]+$|.*(?:\(\)|\w\.\w|::|\w_\w)")
_LONGEST_LABEL = 3  # words; more are a title
_LAST_STEPS = 4  # of a path, where a command may stand


class Control(NamedTuple):
    """What a link says of itself."""

    label: str = ""
    sign: str = ""  # an attribute that gives it away, in words


def verb_of(phrase: str) -> Verb:
    return _verb_of(phrase) if len(phrase) <= _LONGEST_PHRASE else Verb.NONE


@lru_cache(4096)
def _verb_of(phrase: str) -> Verb:
    match = _PHRASE.fullmatch(_NOT_LETTERS.sub("", phrase.lower()))
    if not match and (bare := _ASIDE.sub("", phrase)) != phrase:
        return _verb_of(bare)
    return Verb[match.lastgroup or ""] if match else Verb.NONE


def _verb_in_name(name: str) -> Verb:
    """As `verb_of`, but a programmer's name such as `deleteInvoice` or `invoice_del` may have any object."""
    if verb := verb_of(name):
        return verb
    words = [] if "-" in name or len(name) > _LONGEST_PHRASE else _WORDS.findall(name)
    is_command = 2 <= len(words) <= _LONGEST_LABEL and max(verb_of(words[0]), verb_of(words[-1])) >= Verb.PLAIN
    return Verb.PLAIN if is_command else Verb.NONE


def _verb_begun(label: str) -> Verb:
    """For a short command with any object, such as "Delete invoice" or "Sign out of Acme"."""
    return Verb.SIGN_OUT if _SIGNS_OUT.fullmatch(label) else Verb.PLAIN if _DELETES.fullmatch(label) else Verb.NONE


class _Address:
    """What a URL gives away."""

    def __init__(self, url: str) -> None:
        path, _, self.query = urls.split(url)[2].partition("#")[0].partition("?")
        path = _DATE.sub("/blog", path)
        self.path, self.is_file = path.lower(), bool(_FILE.search(path.lower()))
        steps = [step for step in _SCRIPT_SUFFIX.sub("", unquote(path)).split("/") if step]
        self.is_on_a_verb = False  # as `?tag=delete` is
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
        self.has_object = bool(self.pairs) or any(map(_ID.fullmatch, steps))
        self._find_verb(steps[: len(steps) - self.is_file])

    def _find_verb(self, steps: list[str]) -> None:
        self.verb, self.word, self.follows_object, self.precedes_object = Verb.NONE, "", False, False
        for before, step, after in list(zip(["", *steps], steps, [*steps[1:], ""], strict=False))[-_LAST_STEPS:]:
            word = f"{before}/{step}" if step in ("add", "clear", "empty", "end") and verb_of(before + step) else step
            verb = _verb_in_name(word) if self.has_number else verb_of(word)
            if verb > self.verb and (before or verb != Verb.FAINT):  # /watch/3 shows a film
                self.verb, self.word = verb, word
                self.follows_object, self.precedes_object = bool(_ID.fullmatch(before)), bool(_ID.fullmatch(after))

    def command(self) -> tuple[Verb, str]:
        """The surest verb that the query gives, as in `?do=delete` and `?add-to-cart=5`."""
        values = [(key, value) for key, value in self.pairs if _COMMAND.fullmatch(key)]
        named = [(key, unquote(value, encoding)) for key, value in values for encoding in ("gbk", "utf-8")]
        found = [(_verb_in_name(value), f"{key}={value}") for key, value in named]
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
        label, sign = control or Control()
        strict = self.signed_in and ours
        # An anonymous crawl passes a manual's plain files, which are most of what it meets, at little cost.
        if self.lets_through(url) or (url.endswith(".html") and not (strict or sign or "?" in url)):
            return None
        address = _Address(url)
        why = sign or _by_query(address, label, strict) or _by_verbs(address, label, strict)
        return Refusal(Reason.ACTS, why[:100]) if why else None

    def refuse_load(self, url: str) -> Refusal | None:
        """For what a page loads by itself. Images and calls may carry tokens, and an icon may be named `delete`."""
        if self.lets_through(url) or _FILE.search(url.partition("?")[0].lower()):
            return None
        address = _Address(url)
        verb, word = address.command()
        if verb < Verb.PLAIN or "=" not in word:
            is_sure = address.verb == Verb.SIGN_OUT or address.follows_object
            verb, word = address.verb if is_sure and not address.is_static else Verb.NONE, address.word
        return Refusal(Reason.ACTS, f"its URL says “{word[:80]}”") if verb >= Verb.PLAIN else None


def _by_query(address: _Address, label: str, strict: bool) -> str | None:
    if not address.pairs:
        return None
    verb, word = address.command()
    if _HELP.search(address.path) and not (strict and verb == Verb.SIGN_OUT):  # as in /help?cmd=delete
        return None
    if verb >= Verb.PLAIN or (verb and strict):
        return f"its URL says “{word}”"
    if verb == Verb.AMBIGUOUS and verb_of(label):
        return f"the link says “{label}”"
    token = None if address.is_file else _token_of(address, label, strict)
    return token and f"it has the anti-forgery token “{token}”"


def _token_of(address: _Address, label: str, strict: bool) -> str | None:
    query = address.query.lower()
    # A plain `token` or `nonce` may also sign a download, or mark a place in a list.
    only_fetches = (
        _SIGNED.search(query) or _FETCHES.search(f"{address.path}?{query} {label.lower()}") or label.isdigit()
    )
    for key, value in address.pairs:
        is_doubtful = key == "nonce" or (key == "token" and strict)
        if len(value) >= 4 and (not only_fetches if is_doubtful else _TOKEN.search(key)):
            return key
    return (found := _JOOMLAS_TOKEN.search(query)) and found[0].strip("&")


def _by_verbs(address: _Address, label: str, strict: bool) -> str | None:
    said = verb_of(label)
    if strict and not said and not _is_title_of(address, label):
        said = _verb_begun(label)
    if not (said or address.verb) or _is_about_a_verb(address, label, said, strict):
        return None
    by_label, by_url = _when_signed_in(address, said, label) if strict else _when_anonymous(address, said)
    if by_label:
        return f"the link says “{label}”"
    is_icon = len(_NOT_LETTERS.sub("", label)) <= label.isascii()
    by_icon = is_icon and address.has_object and address.verb >= (Verb.EDIT if strict else Verb.PLAIN)
    return f"its URL says “{address.word}”" if by_url or by_icon else None


def _is_title_of(address: _Address, label: str) -> bool:
    """Whether a label that begins like a command may be the title of what the URL shows."""
    if address.verb >= Verb.PLAIN or not (verb := _verb_begun(label)):
        return False
    is_slug = "-".join(label.lower().split()[-2:]) in address.path
    is_read = address.is_static or bool(_READS.search(f"{address.path}?{address.query}"))
    return is_slug or is_read or (verb == Verb.PLAIN and not address.has_object)


def _is_about_a_verb(address: _Address, label: str, said: Verb, strict: bool) -> bool:
    """Whether it looks like a page of a manual, an article or a file."""
    if address.is_file:
        return not (strict and said >= Verb.PLAIN and (address.verb >= Verb.PLAIN or address.pairs))
    if address.is_on_a_verb and not (address.verb or address.has_number):
        return True
    is_code = bool(_CODE.match(label))
    if address.pairs:
        return bool(_HELP.search(address.path)) or (is_code and not strict and not address.verb)
    in_manual, is_article = bool(_MANUAL.search(address.path)), bool(_ARTICLE.search(address.path))
    if not strict:
        return address.is_static or in_manual or is_article or (is_code and not address.has_object)
    if Verb.SIGN_OUT in (said, address.verb):
        is_named = address.is_static or (is_code and not label.isupper()) or not address.verb
        return (in_manual or is_article) and is_named
    if address.follows_object or address.precedes_object:
        return in_manual and (address.is_static or is_code) and (is_code or said < Verb.PLAIN or label.islower())
    if is_article or (is_code and (address.is_static or not address.has_object)):
        return True
    is_plain_file = address.is_static and not address.has_object
    return (in_manual or is_plain_file) and not (said and _PERSONAL.search(f"{label} {address.word}"))


def _when_signed_in(address: _Address, said: Verb, label: str) -> tuple[bool, bool]:
    """Whether the link's words condemn it, and whether its URL does."""
    is_sentence = len(label.split()) > _LONGEST_LABEL and ("-" in address.word or not _PERSONAL.search(label))
    is_title = is_sentence and not address.has_object and address.verb != Verb.SIGN_OUT
    return (
        said >= Verb.PLAIN or bool(said and address.verb) or (said > Verb.FAINT and bool(address.pairs)),
        (address.verb >= Verb.PLAIN and not is_title) or address.follows_object,
    )


def _when_anonymous(address: _Address, said: Verb) -> tuple[bool, bool]:
    agreed = min(said, address.verb)
    is_sure = agreed >= Verb.PLAIN and bool(_NAMED_OBJECT.search(address.path))
    has_object = address.follows_object or address.precedes_object or address.has_number
    has_object = has_object or bool(address.pairs and "unsubscribe" in address.path)
    return (
        (agreed >= Verb.AMBIGUOUS and address.has_object) or is_sure or agreed == Verb.SIGN_OUT
        or (said >= Verb.PLAIN and bool(address.pairs)),
        address.verb >= Verb.PLAIN and has_object,
    )  # fmt: skip
