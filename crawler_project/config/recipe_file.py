"""RECORDS is a table, its JSON, or the name of a JSON or TOML file that holds it."""

import json
import re
from os import PathLike
from typing import Any

from crawler_project.config import values
from crawler_project.config.files import read_text
from crawler_project.config.toml import parse_toml


def recipe_table(value: Any) -> dict[str, Any]:
    """Raises ValueError."""
    if not (isinstance(value, PathLike) or (isinstance(value, str) and re.match(r"""\s*[^\s{\['"]""", value))):
        return values.table(value)
    path = values.path(str(value))
    text = read_text(path)
    if text.lstrip().startswith("{") or path.suffix.lower() == ".json":
        try:
            found = json.loads(re.sub(r"(?m)^[^\S\n]+|[^\S\n]+$", "", text))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path} is not valid JSON: {error}") from None
    else:
        found = parse_toml(text, str(path))
    if isinstance(found, dict):  # the file may be a whole CONFIG
        found = next((content for name, content in found.items() if name.upper() == "RECORDS"), found)
    if not (found and isinstance(found, dict)):
        raise ValueError(f"{path} holds no recipe: a table with pages, each and fields")
    return found
