"""A server for a module's `crawled`, and a tab of a phone's size."""

import pytest

from tests.support.browser import chromium
from tests.support.serving import Served


@pytest.fixture(scope="module")
def served(crawled):
    return Served(crawled[0])


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport={"width": 390, "height": 700}) as context:
        yield context.new_page()
