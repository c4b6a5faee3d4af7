"""The sign-in form is sent as Chromium sends it."""

import re

import pytest

from crawler_project.auth.form import submission
from tests.support.browser import chromium

OPEN, GO = "<form id=f method=post action=/in>", "<button id=go>Sign in</button>"
FIELDS = "<input id=u name=who><input id=p type=password name=word>"
FORMS = {
    "form=": f"<input type=hidden name=a value=1 form=f>{OPEN}{FIELDS}<input name=b form=g>{GO}</form>"
    "<form id=g></form>",
    "all outside": f"{OPEN}</form>" + re.sub("id=", "form=f id=", FIELDS + GO),
    "across a div": f"<div>{OPEN}<input type=hidden name=t value=7></div><div>{FIELDS}{GO}</div></form><input name=z>",
    "in a table": f"<table>{OPEN}<tr><td>{FIELDS}<td>{GO}</tr></form></table>",
    "a nested form": f"{OPEN}<form action=/other>{FIELDS}{GO}</form><input name=z></form>",
    "decoys": f"{OPEN}<input name=user style='display:none'><input type=password name=fake hidden>{FIELDS}{GO}</form>",
    "decoys by a style sheet": f"<style>.x, p.y {{ position: absolute; left: -9999px }}</style>{OPEN}"
    f"<input id=u name=who><p class=y><input name=email><input type=password name=fake></p>"
    f"<input id=p type=password name=word>{GO}</form>",
    "disabled": f"{OPEN}{FIELDS}<fieldset disabled><legend><input name=kept></legend><input name=c></fieldset>"
    f"<input name=d disabled><input type=button name=e value=E><input type=reset name=r>{GO}</form>",
    "choices": f"{OPEN}{FIELDS}<select name=s><option disabled>a<option> b  c<option>d</select>"
    "<input type=radio name=r>"
    "<select name=m multiple><option selected>x<option selected value=2>y</select><input type=checkbox name=c checked>"
    f"<textarea name=t>\none\ntwo &amp;</textarea><input type=hidden name=_charset_>"
    f"<template><input name=n></template>{GO}",
    "formenctype": f"{OPEN}{FIELDS}<input type=file name=up>"
    "<button id=go name=b value=登录 formenctype=multipart/form-data>",
    "plain text": f"<form method=post action=/in enctype=text/plain>{FIELDS}{GO}</form>",
    "formaction": f"<form action=/other>{FIELDS}"
    "<button id=go formmethod=post formaction=/in?a=1>Sign in</button></form>",
}  # fmt: skip


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def without_boundary(content_type, body):
    return body.replace(content_type.partition("boundary=")[2].encode() or b"\0", b""), content_type.partition(";")[0]


@pytest.mark.browser
@pytest.mark.parametrize("name", FORMS)
def test_it_sends_what_the_browser_sends(serve, browser, name):
    site, tab = serve({"/": FORMS[name], "*": "Hello"}), browser.new_page()
    tab.goto(site.url())
    tab.fill("#u", "安 n")
    tab.fill("#p", "a&b*")
    with tab.expect_navigation():
        tab.click("#go")
    tab.close()
    [hit] = [hit for hit in site.hits if hit.method == "POST"]
    ours = submission(FORMS[name], site.url(), "UTF-8", "安 n", "a&b*")
    assert ours.is_plain
    assert (ours.method, ours.url) == ("POST", site.url(hit.path))
    assert without_boundary(ours.content_type, ours.body) == without_boundary(hit.headers["Content-Type"], hit.body)


def test_a_password_field_that_may_be_a_decoy_is_left_to_the_browser():
    form = submission(f"{OPEN}{FIELDS}<input type=password name=b class=z>", "https://a.test/", "UTF-8", "ann", "w")
    assert form.is_ambiguous
    assert not form.is_plain


@pytest.mark.parametrize("fields", [
    "<input name=username><input name=email class=from-another-file><input type=password name=p>",
    "<input name=username><input type=password name=fake hidden><input type=password id=p><input type=hidden name=e>",
])  # fmt: skip
def test_a_form_that_markup_alone_does_not_explain_is_not_plain(fields):
    form = submission(f"{OPEN}{fields}{GO}", "https://a.test/", "UTF-8", "ann", "w")
    assert form.body.startswith(b"username=ann")
    assert not form.is_plain
