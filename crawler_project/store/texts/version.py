"""What a cached text depends on, beside its page. It imports nothing of what reads pages, so asking is quick."""

from functools import cache
from importlib.util import find_spec

VERSION = 10  # raise it when a body would give another text: the cache and the index are then made again


@cache
def document_recipe() -> str:
    """Part of a document's cache key. It lists the optional libraries, so installing one makes documents be reread."""
    return " ".join([str(VERSION), *filter(find_spec, ("openpyxl", "pypdfium2"))])
