"""A bounded memory of recent keys."""

from typing import Generic, TypeVar

V = TypeVar("V")


class Recent(Generic[V]):
    """Holds the last `size` to 2 × `size` keys used. Two plain dicts are far quicker than a true LRU."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._young: dict[str, V] = {}
        self._old: dict[str, V] = {}

    def get(self, key: str) -> V | None:
        value = self._young.get(key)
        if value is None and (value := self._old.get(key)) is not None:
            self.put(key, value)
        return value

    def put(self, key: str, value: V) -> None:
        if len(self._young) >= self._size:
            self._young, self._old = {}, self._young
        self._young[key] = value

    def clear(self) -> None:
        self._young, self._old = {}, {}
