"""The rules of a past run, rebuilt from the settings that its catalogue records."""

from collections.abc import Iterable, Mapping
from typing import Any

from crawler_project.config.options import Options
from crawler_project.policy.rules import Rules


def rules_of(plan: Mapping[str, Any], moves: Iterable[tuple[Any, ...]]) -> Rules:
    rules = Options.of_plan(plan).plan().rules
    for source, target in moves:
        rules.scope.scope.move(source, target)
    return rules
