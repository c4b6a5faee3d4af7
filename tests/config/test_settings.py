"""Settings, and the files that users write."""

import re

import pytest
from scrapy.settings import Settings

from crawler_project import settings as defaults
from crawler_project.config import addresses, values
from crawler_project.config.load import load_options
from crawler_project.config.prepare import ready_to_crawl
from crawler_project.errors import BadSetting
from tests.support.crawler import ROOT

SEEDS = ("https://a.test/", "https://b.test/%E6%96%B0%E9%97%BB?x=1,2")
SAVED_AS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gbk"]


def checked(arguments=None, **given):
    settings = Settings()
    settings.setmodule(defaults)
    settings.setdict({k: v for k, v in ({"SEEDS": "a.test"} | given).items() if v is not None}, "cmdline")
    return settings, ready_to_crawl(load_options(settings, arguments or {}))


def read(arguments=None, **given):
    return checked(arguments, **given)[1]


def save(tmp_path, content, encoding="utf-8"):
    (tmp_path / "file").write_bytes(content.replace("\n", "\r\n").encode(encoding))
    return str(tmp_path / "file")


@pytest.mark.parametrize(("name", "value"), [
    ("SEEDS", ""), ("SEEDS", "ftp://a.test/"), ("SEEDS", "http://"), ("SEEDS", "./seeds.txt"), ("SEEDS", '["a.test"'),
    ("SEEDS_FILE", "/no/such/file"), ("MAX_DEPTH", "-1"), ("MAX_DEPTH", "two"), ("MAX_PAGES", "1.5"),
    ("EXCLUDE_PATTERNS", "(open"), ("EXCLUDE_PATTERNS", "a.test"), ("EXCLUDE_PREFIXES", "www.a.test"),
    ("INCLUDE_PREFIXES", "*.a.test"), ("ACCEPT_TYPE", "html"), ("OFFSITE_ASSETS", "maybe"), ("BLOOM_CAPACITY", "0"),
    ("BLOOM_CAPACITY", "10" * 7), ("BLOOM_ERROR_RATE", "1"), ("DOWNLOAD_DELAY", "nan"), ("CONCURRENT_REQUESTS", "0"),
    ("CONFIG", "speedy"), ("EXTRACT", "h1"), ("EXTRACT", '{"a": "h1["}'), ("DATABASE_URL", "mysql://a:secret@b/c"),
    ("OUTPUT_DIR", __file__), ("LOG_LEVEL", "LOUD"), ("LOG_FILE", "/no/such/log"), ("COOKIES_ENABLED", "perhaps"),
    ("ITEM_PIPELINES", '{"no.Such": 1}'), ("DEFAULT_REQUEST_HEADERS", '{"A": "secret\\r\\nB: c"}'),
    ("DOWNLOAD_DELAY", "5MB"), ("DOWNLOAD_MAXSIZE", "10s"), ("CLOSESPIDER_TIMEOUT", "1h30"), ("CONFIG", "fast,slow"),
    ("FEEDS", '{"out.txt": {}}'), ("MAXDEPTH", "1"), ("max_depth", "1"), ("SEED", "a.test"), ("ACCEPT_TYPES", "a/b"),
])  # fmt: skip
def test_a_bad_setting_is_named_in_one_line(name, value):
    with pytest.raises(BadSetting) as refusal:
        read(**{name: value})
    assert re.fullmatch(rf"{name}: .+[.?]", str(refusal.value))
    assert "secret" not in str(refusal.value)


def test_a_bad_setting_requests_and_writes_nothing(crawl, serve):
    site = serve({})
    log = crawl(site, "-O", "items.jsonl", MAXDEPTH=1, LOG_FILE="crawl.log", status=2).log
    assert log == "MAXDEPTH: no such setting; did you mean MAX_DEPTH?\n"
    assert crawl(None, status=2).log.startswith("SEEDS: ")
    assert not site.hits
    assert not list(crawl.work.iterdir())


@pytest.mark.parametrize(("name", "said"), [
    ("DEPTH_LIMIT", "use MAX_DEPTH"), ("EXCLUDE", "Did you mean EXCLUDE_PATTERNS or EXCLUDE_PREFIXES?"),
    ("DRY_RUN", "nothing reads it"),
])  # fmt: skip
def test_a_setting_that_nothing_reads_stops_the_crawl(crawl, serve, name, said):
    site = serve({"/": ""})
    assert said in crawl(site, status=2, **{name: 1}).log
    assert not site.hits
    assert not list(crawl.work.iterdir())


@pytest.mark.parametrize(("given", "parts"), [
    ("a.test,b.test c.test/x", ["a.test", "b.test", "c.test/x"]),
    ("http://a.test/1,2,https://b.test/?q=a,b, c.test", ["http://a.test/1,2", "https://b.test/?q=a,b", "c.test"]),
    ('["http://a.test/a b"]', ["http://a.test/a b"]),
    ("[::1]:80,a.test", ["[::1]:80", "a.test"]),
])  # fmt: skip
def test_lists_of_urls(given, parts):
    assert values.addresses(given) == parts


def test_one_pattern_may_hold_commas_spaces_and_brackets():
    assert [pattern.pattern for pattern in values.patterns("[?&]a{1,2} b")] == ["[?&]a{1,2} b"]
    assert len(values.patterns('["a", "b"]')) == 2


@pytest.mark.parametrize(("typed", "url"), [
    ("example.com", "https://example.com/"), ("localhost:8000/a", "http://localhost:8000/a"),
    ("10.0.0.1", "http://10.0.0.1/"), ("例子.中国/新", "https://xn--fsqu00a.xn--fiqs8s/%E6%96%B0"),
    ("HTTP://Example.com:80", "http://example.com/"), ("ann:pw@example.com", "https://ann:pw@example.com/"),
])  # fmt: skip
def test_seeds_as_people_type_them(typed, url):
    assert addresses.seed(typed) == url


def test_the_command_line_wins_over_config_and_config_over_the_defaults(tmp_path):
    options = read(CONFIG=save(tmp_path, "max_depth = 2\nMAX_PAGES = 5"), MAX_PAGES="7")
    assert (options.max_depth, options.max_pages, options.sitemaps, options.download_delay) == (2, 7, False, 0.1)


def test_config_may_be_a_list_and_may_name_others(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/base.toml").write_text("MAX_DEPTH = 1\nMAX_PAGES = 1\nDOWNLOAD_DELAY = 3")
    (tmp_path / "sub/a,b.toml").write_text('CONFIG = ["gentle", "base.toml"]\nMAX_PAGES = 2')
    for config, delay in ("fast, sub/a,b.toml", 3), ("sub/a,b.toml,fast", 0), (["sub/a,b.toml"], 3):
        options = read(CONFIG=config)
        assert (options.max_depth, options.max_pages, options.download_delay) == (1, 2, delay)
    (tmp_path / "sub/base.toml").write_text('CONFIG = "../sub/a,b.toml"')
    with pytest.raises(BadSetting, match="name each other"):
        read(CONFIG="sub/base.toml")


@pytest.mark.parametrize(("name", "given", "plain"), [
    ("DOWNLOAD_MAXSIZE", "1.5GiB", 3 << 29), ("MAX_BYTES", "500 mb", 500_000_000), ("DOWNLOAD_DELAY", "250ms", 0.25),
    ("DOWNLOAD_DELAY", "0s", 0), ("CLOSESPIDER_TIMEOUT", "1h30m", 5400), ("MEMUSAGE_LIMIT_MB", "2GiB", 2048),
    ("CLOSESPIDER_TIMEOUT_NO_ITEM", "100ms", 1), ("DOWNLOAD_SLOTS", '{"a": {"delay": "2s"}}', {"a": {"delay": 2}}),
])  # fmt: skip
def test_units_become_plain_numbers(name, given, plain):
    assert checked(**{name: given})[0][name] == plain


@pytest.mark.parametrize("profile", sorted((ROOT / "settings").glob("*.toml")), ids=lambda path: path.stem)
def test_every_profile_loads_by_name(profile):
    assert read(CONFIG=profile.stem).download_delay == {"gentle": 1, "fast": 0}.get(profile.stem, 0.1)


def test_the_http_cache_has_a_place_outside_a_scrapy_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert checked(HTTPCACHE_ENABLED="yes")[0]["HTTPCACHE_DIR"] == str(tmp_path / ".scrapy/httpcache")


def test_scrapyd_gives_each_site_a_folder():
    assert read({"_job": "1"}, SEEDS="www.a.test/docs/").output_dir.as_posix() == "download/www.a.test"


@pytest.mark.parametrize("encoding", SAVED_AS)
@pytest.mark.parametrize("content", [
    "# 种子\n\n  a.test  \n'https://b.test/新闻?x=1,2'  # news\n",
    '网址\nhttps://a.test/\n"https://b.test/新闻?x=1,2"\n,\n',
    'Sites\nName,URL\nA,https://a.test/\n新闻,"https://b.test/新闻?x=1,2"',
    "URL\tNote\na.test\tone\nhttps://b.test/新闻?x=1,2\ttwo\n",
])  # fmt: skip
def test_seed_files_as_people_save_them(tmp_path, content, encoding):
    assert read(SEEDS=None, SEEDS_FILE=save(tmp_path, content, encoding)).seeds == SEEDS


@pytest.mark.parametrize("encoding", SAVED_AS)
def test_config_and_cookie_files_as_people_save_them(tmp_path, encoding):
    config = save(tmp_path, '# 设置\n\n  SEEDS = ["a.test", "https://b.test/新闻?x=1,2"]  \n', encoding)
    assert read(SEEDS=None, CONFIG=config).seeds == SEEDS
    cookies = save(tmp_path, "# 饼干\n\n.a.test\tTRUE\t/\tFALSE\t0\tid\ta b \n b.test FALSE / TRUE 1 empty\n", encoding)
    found = [(c.domain, c.name, c.value, c.secure) for c in read(COOKIES_FILE=cookies).cookies_file]
    assert found == [(".a.test", "id", "a b", False), ("b.test", "empty", "", True)]


@pytest.mark.parametrize(("name", "content"), [
    ("SEEDS_FILE", "a.test\nnot a url\n"), ("SEEDS_FILE", "From,To\nhttp://a.test/,http://b.test/"),
    ("SEEDS_FILE", "a.test\nhttp://b.test/two words"), ("CONFIG", "MAX_DEPTH = 1\nSEEDS = a.test"),
    ("COOKIES_FILE", "# cookies\nid=secret"),
])  # fmt: skip
def test_what_is_ambiguous_gets_its_line_number(tmp_path, name, content):
    with pytest.raises(BadSetting, match=f"^{name}: .*line 2") as refusal:
        read(**{name: save(tmp_path, content)})
    assert "secret" not in str(refusal.value)


def test_a_setting_swallowed_by_a_table_is_refused(tmp_path):
    with pytest.raises(BadSetting, match="MAX_DEPTH stands under"):
        read(CONFIG=save(tmp_path, '[EXTRACT]\ntitle = "h1"\nMAX_DEPTH = 1'))


@pytest.mark.parametrize(("path", "encoding"), [
    ("größe", "cp1252"), ("informações", "cp1252"), ("café", "cp1252"), ("新闻", "gbk"), ("产品", "gbk"),
    ("é", "utf-8"),
])  # fmt: skip
def test_a_seed_file_of_one_line_is_read_in_its_own_encoding(tmp_path, path, encoding):
    file = save(tmp_path, f"https://a.test/{path}", encoding)
    assert read(SEEDS=None, SEEDS_FILE=file).seeds == (addresses.seed(f"a.test/{path}"),)


def test_a_slip_in_a_name_that_only_the_settings_module_sets_is_refused():
    with pytest.raises(BadSetting, match="did you mean SPIDER_MODULES"):
        checked(SPIDER_MODULE="x")
