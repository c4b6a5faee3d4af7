"""Regular expressions that most crawls never use. Compiling them all would delay the start of every process."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, source: Any, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(self._source, self._flags), name))
        return found


def lazy(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """A pattern that is compiled on first use. Call its methods; `re.search(pattern, ...)` does not accept it."""
    return cast(re.Pattern[AnyStr], _Lazy(source, flags))
