"""The language of the web app's pages. Outside a request, and so in a terminal, every text is English."""

from contextvars import ContextVar
from gettext import NullTranslations
from typing import Any

_ENGLISH = NullTranslations()
translations: ContextVar[NullTranslations] = ContextVar("translations", default=_ENGLISH)


def gettext(message: str, **values: Any) -> str:
    text = translations.get().gettext(message) if message else ""
    return _filled(text, values) if values else text


def ngettext(singular: str, plural: str, count: int, **values: Any) -> str:
    """`%(count)s` is the number."""
    return _filled(translations.get().ngettext(singular, plural, count), {"count": count, **values})


def _filled(text: str, values: dict[str, Any]) -> str:
    return text % {name: f"{value:,}" if isinstance(value, int) else value for name, value in values.items()}


def deferred(message: str) -> str:
    """Marks a constant for the catalogue of messages. `gettext` translates it where it is shown."""
    return message


def language() -> str:
    """Such as `zh-CN`."""
    return translations.get().info().get("language", "en").replace("_", "-")
