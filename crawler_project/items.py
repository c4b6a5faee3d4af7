"""The item that each saved file gives. Bodies stay out of it, and so out of feeds and logs."""

from typing import TypedDict


class SavedFile(TypedDict):
    url: str
    status: int
    content_type: str
    depth: int
    path: str  # relative to OUTPUT_DIR; the file is there once the item has passed pipeline 120
    size: int
    sha256: str
    title: str | None
    fetched_at: str  # ISO 8601, in UTC
    fields: dict[str, list[str]]  # each EXTRACT name, and its matches
