"""Jinja templates that lie in our packages. Every value is escaped."""

from datetime import datetime
from importlib import resources

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template

from crawler_project.web.language import gettext, language, ngettext
from crawler_project.web.text import counted, shown_url, size_in_words


def read_static(package: str | None, name: str) -> str:
    return resources.files(package or "").joinpath(name).read_text(encoding="utf-8")


def reveal_script() -> str:
    """What shows a page whose own scripts are off. The browser's screenshots use the same."""
    return "\n".join(read_static("crawler_project.browser", name) for name in ("covers.js", "reveal.js"))


def template(package: str | None, name: str) -> Template:
    """It may include the other templates of its package."""
    loader = FunctionLoader(lambda other: read_static(package, other))
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"url": shown_url, "size": size_in_words, "counted": counted, "number": "{:,}".format}
    environment.filters["time"] = _shown_time
    environment.globals |= {"_": gettext, "ngettext": ngettext, "language": language}
    return environment.get_template(name)


def _shown_time(seconds: float) -> str:
    """By this machine's clock, which is also its reader's."""
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}"
