"""When static files may go faster than pages."""

import pytest
from scrapy.settings import Settings

from crawler_project.config.load import load_options
from crawler_project.net.pace import Pace, is_static
from crawler_project.store.records import Task
from crawler_project.web.roles import ASSET, DATA, GUESS, PAGE


@pytest.fixture
def pace():
    settings = Settings()
    settings.setmodule("crawler_project.settings", "project")
    pace = Pace(load_options(settings, {"seeds": "http://example.com/"}), "example.com")
    assert not pace.has_static_lane
    pace.answered(0.05, 200)
    pace.answered(0.02, 200, static=True)
    return pace


@pytest.mark.parametrize(("path", "roles", "static"), [
    ("/a.png", ASSET, True), ("/a.JPG", ASSET | PAGE, True), ("/a.css?ver=2", ASSET, True), ("/a.woff2", ASSET, True),
    ("/File:a.png", PAGE, False), ("/thumb.php?f=a.png", ASSET, False), ("/a.svg", ASSET | DATA, False),
    ("/a.png", GUESS, False), ("/a.png/edit", ASSET, False), ("/avatar", ASSET, False),
])  # fmt: skip
def test_what_is_static(path, roles, static):
    assert is_static(Task(1, "http://example.com" + path, "", None, 0, roles, *[0] * 3, *[None] * 5)) == static


def test_each_lane_has_its_own_turns_and_a_pause_holds_both(pace):
    pace.started(10.0)
    assert (pace.not_before(), pace.not_before(static=True)) == (10.1, 0.0)
    pace.started(10.0, static=True)
    assert (pace.not_before(), pace.not_before(static=True)) == (10.1, 10.025)
    pace.pause(12.0)
    assert (pace.not_before(), pace.not_before(static=True)) == (12.0, 12.0)


@pytest.mark.parametrize(("latency", "status", "static"), [
    (0.2, 200, True), (0.3, 200, False), (0.02, 500, False), (0.02, 429, False), (0.02, 403, True),
])  # fmt: skip
def test_strain_closes_the_static_lane_until_the_host_is_calm(pace, latency, status, static):
    pace.answered(latency, status, static=static)
    for _ in range(30):
        assert not pace.has_static_lane
        pace.answered(0.02, 200, static=True)
    assert pace.has_static_lane


def test_a_host_that_slows_down_little_by_little_is_noticed(pace):
    for step in range(2, 40):
        pace.answered(step / 100, 200, static=True)
    assert not pace.has_static_lane


def test_a_rate_limit_closes_it_for_good(pace):
    pace.slow_down(3.0)
    for _ in range(200):
        pace.answered(0.02, 200, static=True)
    assert not pace.has_static_lane
