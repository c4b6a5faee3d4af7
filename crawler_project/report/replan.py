"""The rules of a past run, rebuilt from the settings that its catalogue records."""

from collections.abc import Iterable, Mapping
from typing import Any

from scrapy.settings import BaseSettings, Settings

from crawler_project import settings as defaults
from crawler_project.config.options import Options
from crawler_project.policy.rules import Rules


def options_of(plan: Mapping[str, Any], given: BaseSettings | None = None) -> Options:
    """What the user has `given` wins over the plan."""
    settings = Settings() if given is None else given.copy()
    settings.frozen = False
    if given is None:
        settings.setmodule(defaults)
    settings.setdict(dict(plan), "spider")
    return Options.read(settings, {})


def rules_of(plan: Mapping[str, Any], moves: Iterable[tuple[Any, ...]]) -> Rules:
    rules = options_of(plan).plan().rules
    for source, target in moves:
        rules.scope.scope.move(source, target)
    return rules
