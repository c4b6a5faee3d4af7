"""Recognises bot checks, only to report them: the crawl neither solves nor evades one."""

import re
from collections.abc import Sequence

from crawler_project.classify.wording import Wording
from crawler_project.web.encoding import decode_html
from crawler_project.web.patterns import lazy

LARGEST = 500_000  # bytes; some hold their whole puzzle in an inline script
_MOST_WORDS = 250  # Anubis explains itself at length

_BY_HEADER = {"Cf-Mitigated": "Cloudflare", "X-Amzn-Waf-Action": "AWS WAF", "X-Vercel-Mitigated": "Vercel"}
# What only the check's own page has in its markup. The scripts that these services add to every page do not count.
# Each pattern begins with plain text and is searched alone, which is many times faster than one alternation.
_BY_MARKUP = {
    "Cloudflare": (r"_cf_chl_opt\b", "cf-browser-verification", "data-translate=.?block_headline"),
    "Anubis": ("id=.?anubis_challenge",),
    "AWS WAF": (r"window\.gokuProps",),
    "DataDome": (r"captcha-delivery\.com",),
    "Imperva": (r"_Incapsula_Resource\?(?:SWUDNSAI|CWUDNSAI|xinfo)",),
    "HUMAN": ("id=.?px-captcha",),
    "Akamai": ("/_sec/(?:cp_challenge|verify)", "bm-verify="),
    "DDoS-Guard": (r"/\.well-known/ddos-guard/js-challenge",),
    "Sucuri": ("sucuri_cloudproxy_js",),
    "SiteGround": (r"/\.well-known/sgcaptcha",),
    "Fastly": (r"/_fs-ch-\w+/",),
    "Alibaba Cloud": ("acw_sc__v2", "aliyun_waf_aa"),
    "Jiasule": ("__jsl_clearance",),
    "SafeLine": (r"/\.safeline/",),
}
_MARKUP = [(vendor, lazy(pattern)) for vendor, patterns in _BY_MARKUP.items() for pattern in patterns]
# A whole phrase, so that an article on such checks is no match.
_SAYS = lazy(
    r"\W*(?:(?:please )?(?:verify(?:ing)?|confirm|prove|making sure)(?: that)?"
    r" you(?: are|.re) (?:(?:a )?human|not a (?:ro)?bot)"
    r"|checking (?:your browser|if the site connection is secure)(?: before accessing.{0,80})?"
    r"|are you a (?:robot|human)|enable javascript and cookies to continue|pardon our interruption"
    r"|(?:请|正在)(?:完成|进行)(?:以下|下方)?(?:人机|安全|滑动)验证.{0,12}|正在(?:检[查测]|验证)[您你]的浏览器.{0,12})\W*",
    re.I,
)
# These may also be the title of a page, or of a step in a form.
_MAY_SAY = lazy(
    r"\W*(?:just a moment|(?:security|bot|human) (?:check|verification)|(?:人机|安全|访问|滑动)验证)\W*", re.I
)
_BLOCKS = lazy(
    r"firewall|\bWAF\b|captcha|unusual traffic|automated (?:requests|traffic)|防火[墙牆]|被.{0,10}[拦攔]截", re.I
)
_BLOCKING = (403, 405, 406, 412, 418)  # the statuses that firewalls give
_PUZZLE, _LINK = lazy("<(?:script|form|iframe)", re.I), lazy(r"<a\s", re.I)
_FEW_WORDS = 40
_LEADS_ON = (b"<script", b"<form", b"<iframe", b"refresh")  # a check that answers 200 needs one, to let a browser in


def bot_check_in(status: int, headers: Sequence[tuple[str, str]], body: bytes) -> str | None:
    """The bot check's vendor or a quote from it; None for any other page. Header names must be in title case."""
    given = dict(headers)
    if named := _BY_HEADER.keys() & given:
        return _BY_HEADER[min(named)]
    if not body or status in (404, 410) or 300 <= status < 400:
        return None
    if status < 400 and not any(map(body.lower().__contains__, _LEADS_ON)):
        return None
    html = decode_html(body, given.get("Content-Type", ""))
    # A challenge has a script, form or frame, unlike a manual's page, and no <textarea> or menu, unlike a contact form.
    is_a_puzzle = _PUZZLE.search(html) and "<textarea" not in html and len(_LINK.findall(html)) <= 1
    vendor, found = next(((name, match[0]) for name, sign in _MARKUP if (match := sign.search(html))), (None, ""))
    if not (found or is_a_puzzle or status >= 400):
        return None  # as for nearly every page, whose words then need not be read
    wording = Wording.of(html)
    if wording.length > _MOST_WORDS:
        return None
    if found and not any(found in phrase for phrase in wording.phrases):
        return vendor
    if wording.length > _FEW_WORDS * 2:
        return None
    if status in _BLOCKING and (said := next(filter(_BLOCKS.search, wording.phrases), None)):
        return f"“{said[:100]}”"
    is_refused = status != 200 and wording.length <= _FEW_WORDS
    for phrase in wording.phrases if status >= 400 or is_a_puzzle else ():
        if _SAYS.fullmatch(phrase) or (is_refused and _MAY_SAY.fullmatch(phrase)):
            return f"“{phrase}”"
    return None
