"""A crawl as a function call."""

from collections.abc import Iterable
from typing import Any

from crawler_project.subprocess_crawl import Done, run_crawl


def crawl(seeds: str | Iterable[str] | None = None, **settings: Any) -> Done:
    """Starts, resumes or refreshes a crawl. Takes any setting, in lower case; a bad one raises ValueError.

    With `output_dir` and no seeds, it runs again with that folder's last settings.
    """
    given = {name.upper(): value for name, value in settings.items()}
    if seeds is not None:
        given["SEEDS"] = seeds if isinstance(seeds, str) else list(seeds)
    return run_crawl(given)
