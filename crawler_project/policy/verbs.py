"""The one vocabulary of commands: the words by which a link, a button or a script's call says what it does."""

import re
from enum import IntEnum
from functools import lru_cache

from crawler_project.web.patterns import lazy


class Verb(IntEnum):
    """How surely a phrase is a command."""

    NONE = 0
    FAINT = 1  # a command only when signed in, and only if the URL has a verb too
    EDIT = 2  # it only opens a form, but some applications lock the page for it
    AMBIGUOUS = 3  # as often the name of a page
    PLAIN = 4
    SIGN_OUT = 5


# Phrases are matched in lower case, with everything but their letters removed.
BASKET = "(?:shopping)?(?:cart|basket|bag|wishlist|compare|favou?rites?)|购物车|購物車|购物袋|收藏夹"
OBJECT = (
    "(?:post|comment|item|page|account|file|user|member|topic|thread|message|msg|record|row|order|photo|image|article"
    f"|task|note|draft|product|project|issue|revision|version|session|notification|forum|edit|document|password|cache|list)s?|id|entry|reply|{BASKET}"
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
    f"|mark(?:{OBJECT}|{_FILLER})*(?:(?:un)?read|spam|done)|(?:add|empty|clear)(?:to)?(?:{BASKET})|(?:{BASKET})(?:add|clear|empty)"
    "|buynow|cancelorder|löschen|supprimer|eliminar|удалить|削除|shanchu|(?:彻底|永久)?[删刪]除|移除|清空|撤[销銷回]|恢[复復]|[还還]原"
    f"|回[退滚滾]|投票|投一票|[点點][赞讚]|[订訂][阅閱]|退[订訂]|取消(?:订阅|訂閱|关注|關注|收藏|订单|点赞|置顶)|(?:加入|放入|添加到?)(?:{BASKET}|收藏)"
    "|立即[购購][买買]|标记?为?已读|确认收货|设为(?:默认|精华)|[顶踩赞]一下",
    Verb.AMBIGUOUS: "like|dislike|follow|digg|star|favou?rite|bookmark|pin|lock|hide|publish|trash|ban|block|flag"
    "|cancel|accept|decline|confirm|clear|reset|toggle|enable|disable|activate|close|reopen|resend|join|leave|quit|exit"
    "|flush|restart|reboot"
    "|赞|讚|顶|踩|收藏|[关關]注|[锁鎖]定|解[锁鎖]|置[顶頂]|屏蔽|[举舉][报報]|[签簽]到|禁用|启用|通过|拒绝",
    Verb.EDIT: "edit|modify|bearbeiten|modifier|[编編][辑輯]|修改",
    Verb.FAINT: "watch|complete|done|finish|rate|checkout|checkin|duplicate|dismiss",
}  # fmt: skip
_PHRASE = lazy(
    f"(?:do|{OBJECT}|{_FILLER})??(?:{'|'.join(f'(?P<{verb.name}>{words})' for verb, words in _VERBS.items())})"
    f"(?:{OBJECT}|{_FILLER}){{0,4}}"
)
_LONGEST_PHRASE = 60
NOT_LETTERS = lazy(r"[\W\d_]+")
_ASIDE = lazy(r"[(\[（【][^)\]）】]+[)\]）】]\W*$")  # as in "Log out (ann)" and "Edit [e]"

_DELETES = lazy(
    r"(?:delete|remove|erase|purge|revert|restore|unsubscribe)(?: \S+){1,2}|(?:[删刪移]除|清空)\w{1,4}", re.I
)
_SIGNS_OUT = lazy(r"(?:log|sign)[ -]?(?:out|off)\b\S*(?: \S+){1,3}", re.I)
PERSONAL = lazy(f"(?<![a-z])(?:{_POINTS}|{BASKET})(?![a-z])", re.I)
WORDS = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

LONGEST_LABEL = 3  # words; more are a title
_LONGEST_CJK_LABEL = 8  # characters
_CJK = lazy(r"[\u3040-\u9fff]")

# These are nouns as often as verbs, so they count only on what is already known to be a button.
_ON_BUTTONS = (
    r"(?:submit|send|save|buy|pay|purchase|apply|book|donate|place order|post|upload|sign up)\b"
    r"|(?:确认|去)?(?:提交|发送|發送|保存|[购購][买買]|支付(?!方式)|付款(?!方式)|下[单單]|发[布表]|[报報]名|[注註][册冊]|上[传傳])"
)
# Imperative phrases with any verb: "Run now", "Mark as resolved", "重新生成".
_ORDER = (
    r"\w+ (?:now|again|it|me|this|these|all|as \w+)\W*$|立即|[马馬]上|再次|重新|一[键鍵]|[设設][为為]|[标標][记記]|取消"
)
_IMPERATIVE = lazy(rf"\W*(?:{_ON_BUTTONS}|{_ORDER})", re.I)

# Verbs that only read. An unlisted verb may act, so a gap here is safe. "Read" is left out: it may mean "mark as read".
_READING = (
    "view|show|browse|preview|download|details?|more|list|index|search|find|query|queries|get|fetch|load|lookup"
    "|filter|count|suggest|autocomplete|page"
)
_CHANGES = lazy("add|create|new|insert|set|update|save|mark|move|record|track|log|increment|submit|send", re.I)
_READING_WORD = lazy(f"(?:{_READING})(?:s|es)?", re.I)
# Labels have fewer safe words than names in code do: "Get coupon", "Load sample data" and "Back up now" all act.
_READING_LABEL = lazy(
    r"\W*(?:(?:view|show|see|browse|preview|download|details?|more|read \w+|(?:learn|load) more|continue reading"
    r"|(?:go|back|return) to|expand)\b"
    r"|(?:next|prev|previous|older|newer|first|last|back|home|search|list|index)"
    r"(?: (?:page|posts?|entries|chapter|topic|article))?\W*$|page \d|[«»‹›←→]\W*$"
    r"|(?:立即|[点點][击擊])?(?:查看|[详詳]|[阅閱][读讀]|[浏瀏][览覽]|[预預][览覽]|下[载載]|更多|[上下]一|[首尾末][页頁]|返回|[进進]入|了解))",
    re.I,
)


def verb_of(phrase: str) -> Verb:
    return _verb_of(phrase) if len(phrase) <= _LONGEST_PHRASE else Verb.NONE


@lru_cache(4096)
def _verb_of(phrase: str) -> Verb:
    match = _PHRASE.fullmatch(NOT_LETTERS.sub("", phrase.lower()))
    if not match and (bare := _ASIDE.sub("", phrase)) != phrase:
        return _verb_of(bare)
    return Verb[match.lastgroup or ""] if match else Verb.NONE


def verb_in_name(name: str) -> Verb:
    """As `verb_of`, but a programmer's name such as `deleteInvoice` or `invoice_del` may have any object."""
    if verb := verb_of(name):
        return verb
    words = [] if "-" in name or len(name) > _LONGEST_PHRASE else WORDS.findall(name)
    is_command = 2 <= len(words) <= LONGEST_LABEL and max(verb_of(words[0]), verb_of(words[-1])) >= Verb.PLAIN
    return Verb.PLAIN if is_command else Verb.NONE


def verb_begun(label: str) -> Verb:
    """For a short command with any object, such as "Delete invoice" or "Sign out of Acme"."""
    return Verb.SIGN_OUT if _SIGNS_OUT.fullmatch(label) else Verb.PLAIN if _DELETES.fullmatch(label) else Verb.NONE


def is_imperative(label: str) -> bool:
    """Whether a button's label begins like a command."""
    return bool(_IMPERATIVE.match(label)) and not label_reads(label)


def is_title(label: str) -> bool:
    """Whether it is too long for a command."""
    return len(label.split()) > LONGEST_LABEL + 1 or len(_CJK.findall(label)) > _LONGEST_CJK_LABEL


def label_reads(label: str) -> bool:
    """Whether it promises only to show something, as "Read more" and "下一页" do."""
    return bool(_READING_LABEL.match(label))


def name_reads(name: str) -> bool:
    """The same for a programmer's name, such as `getOrders`, `order_list` or `viewthread`."""
    words = WORDS.findall(name)
    if not words or any(word.lower() in ("and", "or") or verb_of(word) >= Verb.PLAIN for word in words):
        return False
    if _READING_WORD.fullmatch(words[0]) or name.lower().startswith(("view", "show")):
        return True
    # In `savePage` and `add_list`, the last word is the object of another verb.
    has_other_verb = verb_of(words[0]) or is_imperative(words[0]) or _CHANGES.fullmatch(words[0])
    return bool(_READING_WORD.fullmatch(words[-1])) and not has_other_verb


def name_changes(name: str) -> bool:
    """Whether a programmer's name begins with a verb that writes, as `createDraft` does."""
    first = next(iter(WORDS.findall(name)), "")
    return bool(_CHANGES.fullmatch(first) or verb_of(first) >= Verb.PLAIN)
