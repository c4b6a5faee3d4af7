import pytest
from hypothesis import settings

from tests.support.crawler import Crawler
from tests.support.needs import need
from tests.support.postgres import Postgres, find_programs
from tests.support.released import unpack_release
from tests.support.server import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    sites = []

    def start(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture(scope="session")
def postgres():
    need(find_programs(), "PostgreSQL")
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture
def crawl(tmp_path):
    crawler = Crawler(tmp_path)
    yield crawler
    crawler.close()


@pytest.fixture
def shared_crawl(crawl, postgres):
    crawl.database_url = postgres.url
    return crawl


@pytest.fixture(params=["sqlite", "postgres"])
def any_crawl(request):
    return request.getfixturevalue("crawl" if request.param == "sqlite" else "shared_crawl")


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return unpack_release(tmp_path_factory.mktemp("release"))
