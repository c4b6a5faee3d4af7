"""Jinja templates that lie in our packages. Every value is escaped."""

from importlib import resources

from jinja2 import Environment, StrictUndefined, Template

from crawler_project.web.text import size_in_words
from crawler_project.web.words import counted, shown_url


def read_static(package: str | None, name: str) -> str:
    return resources.files(package or "").joinpath(name).read_text(encoding="utf-8")


def template(package: str | None, name: str) -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"url": shown_url, "size": size_in_words, "counted": counted, "number": "{:,}".format}
    return environment.from_string(read_static(package, name))
