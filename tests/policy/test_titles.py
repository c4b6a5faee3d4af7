"""A visitor reads a page that is only called like a command, and still sends no command."""

import pytest
from scrapy.settings import Settings

from crawler_project import settings as defaults
from crawler_project.config.load import load_options
from crawler_project.extract.html_links import HtmlReader
from crawler_project.web.links import Links
from crawler_project.web.roles import PAGE
from crawler_project.web.urls import Identity

HOME = "https://a.test/"


@pytest.fixture(scope="module")
def refused():
    """The targets that a visitor leaves out of a page with these links."""
    settings = Settings({"SEEDS": HOME})
    settings.setmodule(defaults, "default")
    rules = load_options(settings, {}).plan().rules

    def judge(*markup):
        links = Links(Identity())
        links.source = HOME
        HtmlReader().read("".join(markup).encode(), HOME, "text/html; charset=utf-8", links)
        return [url[len(HOME) - 1 :] for url in links.kinds if rules.refuse_link(url, PAGE, links, from_seed=True)]

    return judge


def link(target, label):
    return f'<a href="{target}">{label}</a>'


@pytest.mark.parametrize(("target", "label"), [
    ("/t/delete-account/123", "Delete account"), ("/title/158015/the-purge", "The Purge"),
    ("/flights?code=DEL&day=3", "DEL"), ("/viewtopic.php?t=55", "Delete my account"),
    ("/pages/viewpage.action?pageId=1234", "Rollback"), ("/doku.php?id=backup:restore", "restore"),
    ("/api/customers/delete?api-version=2024", "Delete"),
])  # fmt: skip
def test_these_are_titles(refused, target, label):
    assert refused(link(target, label)) == []


def test_a_scripts_link_to_a_manual_is_followed(refused):
    assert refused("""<p onclick="location.href='/docs/exit-codes.html'">""") == []


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize(("target", "label"), [
    ("/delete-task/{}", "Delete"), ("/admin/delete-post/{}", "Delete post"), ("/todo/{}/delete-task", "Delete task"),
    ("/cancel-order/{}", "Cancel order"), ("/t/delete-user/{}", "<i class=fa-trash></i>"),
    ("/article.php?rm={}", "删除"), ("/c.php?what=DELETE&id={}", "DELETE"), ("/c.php?what=DEL&id={}", "DEL"),
    ("/killthread.php?tid={}", "Delete thread"), ("/read.php?id={}", "Mark as read"), ("/c.php?what=DEL&row={}", "X"),
])  # fmt: skip
def test_these_are_commands(refused, target, label, rows):
    markup = (link(f"/item/{n}", f"Item {n}") + link(target.format(n), label) for n in range(rows))
    assert refused(*markup) == [target.format(n) for n in range(rows)]


def test_a_command_is_told_from_a_title_by_its_neighbours(refused):
    films = {"/film/1/alien": "Alien", "/film/2/undo": "Undo", "/film/3/heat": "Heat"}
    posts = {"/c.php?n=1": "入门", "/c.php?n=2": "删除帖子", "/c.php?n=3": "常见问题"}
    jobs = {"/job/1/show": "One", "/job/2/show": "Two", "/job/3/show": "Three", "/job/3/delete": "Delete"}
    assert refused(*(link(*pair) for pair in (films | posts | jobs).items())) == ["/job/3/delete"]
