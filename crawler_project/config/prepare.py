"""What a crawl needs beyond sound settings: seeds, a browser, a password, and a place to write."""

from dataclasses import replace

from crawler_project.config import browser, login, values
from crawler_project.config.options import Options
from crawler_project.errors import BadSetting
from crawler_project.store.backends.folder import check_not_in_export
from crawler_project.store.s3.cache import attach, url_of


def ready_to_crawl(options: Options) -> Options:
    """May ask for the password, and contact the bucket. Raises BadSetting."""
    if not options.seeds:
        raise BadSetting("SEEDS: give a URL to start from, as in -s SEEDS=https://example.com/, or SEEDS_FILE.")
    if options.render != "off":
        options = _with_browser(options)
    options = replace(options, login_pass=login.password(options.login_url, options.login_user, options.login_pass))
    check_not_in_export(options.output_dir)
    _attach_bucket(options)
    return options


def _with_browser(options: Options) -> Options:
    """A browser that the user has not asked for may be missing. That matters only if a page turns out to need it."""
    try:
        return replace(options, render_browser=browser.find(options.render_browser))
    except BadSetting as error:
        if options.runs_all_scripts or options.render_browser:
            raise
        return replace(options, render="off", no_browser=str(error))


def _attach_bucket(options: Options) -> None:
    """The user must name the bucket to write to. The one that the folder names is not trusted: anyone can edit it."""
    if options.storage_url:
        attach(options.storage_url, options.database_url, options.output_dir, create=True)
    elif url := url_of(options.output_dir):
        raise BadSetting(
            f"STORAGE_URL: {options.output_dir} is the cache of {values.shown(url)}, so this must name it."
        )
