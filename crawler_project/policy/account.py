"""The URLs of the user's own account: where one signs in, and the area that a signed-in crawl stays out of."""

import re
from collections.abc import Iterable

from crawler_project.policy.address import Address
from crawler_project.web import urls
from crawler_project.web.patterns import lazy
from crawler_project.web.scope import Scope, site_of

OWN_AREA = "it lies in your account's own area, "  # the summary counts URLs by this start of the detail

_SIGN_IN_WORD = r"(?<![ab])log[-_]?[io]n(?!g)|(?<!de|as)sign[-_]?[io]n(?!g)"  # not in "blog-index" or "design-in"
_SIGN_IN = lazy(
    rf"{_SIGN_IN_WORD}|\b(?:o?auth(?:\d|enticate|orize)?|sso|cas|saml\w*|passport|idp|adfs|oidc|sessions?/new)\b", re.I
)
_FORM_WITH_QUERY = lazy(rf"[/=:](?:user)?(?:{_SIGN_IN_WORD}|sign[-_]?up|register)(?:\.\w+)?/?[?&]", re.I)

# Each pattern matches a whole path segment ("step"), in lower case and without `-` or `_`.
_AREA = lazy(
    "(?:my|your|user|member|site|account|wp)?(?:accounts?|settings?|preferences|prefs|admin(?:cp|istrator)?|controlpanel"
    "|[um]cp|(?:user|mod|space)cp|checkout|notifications?|(?:shopping)?cart)"
    "|(?:my|your)profile|(?:user|member)cent(?:er|re)|(?:个人|用户|会员)中心|设置|后台|购物车"
)
# Only at the top of a path. Deeper down, these words name a product category, a department or a repository.
_AREA_AT_THE_TOP = lazy("dashboard|backend|billing|manage(?:ment)?|administration|moderation|basket|bag|wishlists?")
_TOP = lazy(r"[a-z]{2}(?:[-_][a-z]{2,4})?|index\.php|shop|store|app")  # steps that may come before those
_OWNER = lazy("profile|user|me|my|customer|member")
_OWNERS_PART = lazy(r"\w*tokens?|\w*keys|security|password|address(?:es)?|sessions|emails?|edit|billing|wishlists?")
_AREA_LABEL = lazy(
    r"\W*(?:(?:my|your) (?:account|settings|basket|cart|notifications)|(?:account|user|profile) settings"
    r"|(?:user|moderator|admin\w*) (?:control )?panel|site administration"
    r"|(?:[个個]人|用[户戶]|[会會][员員]|[账帳帐][户号戶號])(?:中心|[设設]置)|我的(?:[账帳帐][户号戶號]|[购購]物[车車])"
    r"|管理(?:中心|[后後]台)|[后後]台管理)[\W\d]*",
    re.I,
)
# Below these, "settings" or "basket" is what a page is about.
_CONTENT = lazy(
    "docs?|documentation|manuals?|ref(?:erence)?|guides?|help|faq|kb|tutorials?|wiki|display|blog|news|articles?"
    "|questions|topics?|threads?|[tc]|tags?|categor(?:y|ies)|products?|src|tree|blob|raw|browse"
)
_ROUTES = ("page", "p", "view", "section", "module", "controller", "c")  # parameters that stand for a step of the path
_FIRST_STEPS = 4  # as in /forge/ann/tea/settings


def is_sign_in_url(url: str) -> bool:
    """Whether its host, path or query speaks of signing in."""
    return bool(_SIGN_IN.search(url.partition("://")[2]))


def is_sign_in_form_with_query(url: str) -> bool:
    """Stricter than `is_sign_in_url`: a whole segment must name the form, which rules out articles about it."""
    return bool(_FORM_WITH_QUERY.search(url))


def _plain(name: str) -> str:
    return re.sub(r"[-_]", "", name.lower()) or name


def _is_area(steps: list[str]) -> bool:
    """Whether the last of these path segments names an account area."""
    *above, name = steps
    is_owners = bool(above and _OWNER.fullmatch(above[-1]) and _OWNERS_PART.fullmatch(_plain(name)))
    is_at_the_top = _AREA_AT_THE_TOP.fullmatch(_plain(name)) and all(map(_TOP.fullmatch, above))
    return is_owners or bool(is_at_the_top or _AREA.fullmatch(_plain(name)))


def _is_content(steps: list[str], place: int) -> bool:
    """Whether `steps[place]` starts a content section, such as /docs/.

    On a code host, /acme/docs/settings is an exception: it is the settings page of a repository named "docs".
    """
    is_repository = place == 1 and not _TOP.fullmatch(steps[0]) and steps[2:3] == ["settings"]
    return bool(_CONTENT.fullmatch(steps[place].lower())) and not is_repository


def _area_of(address: Address) -> str | None:
    """The path up to its first step that names such an area, or the parameter that does."""
    steps = address.steps
    start = steps.index("-") + 1 if "-" in steps else 0  # GitLab puts /-/ after the group and project names
    for place in range(start, min(start + _FIRST_STEPS, len(steps))):
        if _is_content(steps, place):
            return None
        if _is_area(steps[start : place + 1]):
            return "/" + "/".join(steps[: place + 1])
    named = [*address.commands, *(pair for pair in address.pairs if pair[0] in _ROUTES)]
    return next((f"?{key}={value}" for key, value in named if _is_area([value])), None)


class Account:
    """Keeps a crawl out of account areas, except those that a seed lies in or redirects to."""

    def __init__(self, seeds: Iterable[str], scope: Scope) -> None:
        self._seeds, self._scope = list(seeds), scope
        self._opened: set[tuple[str, str | None]] = set()
        self._moves_seen = -1

    def why_own(self, url: str, address: Address, label: str, *, in_app: bool) -> str | None:
        """Why the link leads into an account area that no seed has opened, or None.

        A static page counts only `in_app`, that is, when the linking page offers "Sign out". A manual may well have an
        admin/index.html.
        """
        if address.is_file or (address.is_static and not in_app):
            return None
        if area := _area_of(address):
            return None if self._is_open(url, area) else OWN_AREA + area
        is_named = _AREA_LABEL.fullmatch(label) and not (address.is_in_manual or address.is_article)
        return OWN_AREA + address.path if is_named else None

    def _is_open(self, url: str, area: str) -> bool:
        if self._moves_seen != len(self._scope.moves):
            self._moves_seen = len(self._scope.moves)
            # A seed that leads to /accounts/login opens nothing.
            starts = [start for start in (*self._seeds, *self._scope.moves.values()) if not is_sign_in_url(start)]
            self._opened = {(site_of(urls.host_of(start)), _area_of(Address(start))) for start in starts}
        return (site_of(urls.host_of(url)), area) in self._opened
