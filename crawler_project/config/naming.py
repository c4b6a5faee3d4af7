"""The arguments that name a crawl, for a command that the user may paste."""

from pathlib import Path

from crawler_project.store.names import DEFAULT_FOLDER
from crawler_project.system import console
from crawler_project.web import urls


def arguments_naming(folder: Path, database_url: str | None, storage_url: str | None) -> str:
    """Each argument has a leading space. A DATABASE_URL with a password is given as an environment variable."""
    words = "" if folder == DEFAULT_FOLDER else f" --dir {console.quote(str(folder))}"
    if storage_url:
        words = f" -s {console.quote(f'STORAGE_URL={storage_url}')}"
    if not database_url:
        return words
    _, authority, rest = urls.split(database_url)[:3]
    has_password = "password" in database_url or ":" in authority.rpartition("@")[0] or "@" in rest
    setting = console.variable("DATABASE_URL") if has_password else console.quote(f"DATABASE_URL={database_url}")
    return f"{words} -s {setting}"
