"""Which part of a passage is shown, and how it reads as plain text."""

import pytest

from crawler_project.documents.markup import from_html
from crawler_project.search.excerpt import excerpt_of
from crawler_project.search.passages import passages_of
from crawler_project.search.question import terms_of
from crawler_project.text.blocks import plain, spelt_out
from crawler_project.text.model import Origin

URL = "http://a.test/"
LONG = "<p>This only fills the passage, and tells nobody anything at all that they might care to know." * 3


def shown(html, question):
    (passage,) = passages_of(from_html(html, URL), Origin(URL, ""), 2000)
    return excerpt_of(passage, terms_of(question)).markdown


@pytest.mark.parametrize(("html", "question", "end"), [
    ("<h2>Hours</h2><p>We are open.<p><b>Monday</b><p>9 to 5<p><b>Sunday</b><p>10 to 2", "What hours?", "10 to 2"),
    ("<summary>Hours</summary><p>We are open.<p><b>Monday</b><p>9 to 5", "What hours?", "9 to 5"),
    ("<p>How to reset?<ol><li>Unplug it.<li>Is the light on?<li>Press.</ol>", "How do I reset it?", "3. Press."),
    ("<h2>Start</h2><p>To start it call<p><code>daemon.start(now)</code>", "How do I start?", "(now)`"),
    ("<p>Refunds?<p>Within a week.<p>Parking?<p>None.", "Any refunds?", "Within a week."),
])  # fmt: skip
def test_an_excerpt_goes_on_to_the_end_of_its_answer(html, question, end):
    assert shown(html, question).endswith(end)


@pytest.mark.parametrize("summary", ["Refunds for <em>open</em> boxes", "<i>Any</i> refunds", "Refunds <i>today</i>"])
def test_it_starts_at_its_own_summary(summary):
    html = f"<summary>Shipping</summary><p>By van.<summary>{summary}</summary><p>Changed your mind?<p>Send it back."
    text = plain(shown(html, "refunds"))
    assert ("van" in text, text.endswith("Send it back.")) == (False, True)


def test_a_row_keeps_its_heading_and_a_step_its_number():
    rows = "".join(f"<tr><td>cone{number}<td>{number}00" for number in range(40))
    assert shown(f"<table><tr><th>Cone<th>Heat{rows}</table>", "cone20").startswith(
        "| Cone | Heat |\n| --- | --- |\n| cone20 | 2000 |\n"
    )
    steps = f"<ol><li>{LONG}<li>{LONG[3:].replace('<p>', ' ')} Then <b>rest. Glaze</b> it.</ol>"
    assert shown(steps, "glaze") == "2. … Then **rest. Glaze** it."


@pytest.mark.parametrize(("html", "text"), [
    ("<a href=/x><code>list[int]</code></a> [1] 2 * 3", "list[int] [1] 2 * 3"),
    ("<s>£20</s> £15 a~~b", "(struck out: £20) £15 a~~b"),
    ("<a href=/x><img src=a alt='logo [big]'> Home!</a>", "(Picture: logo [big]) Home!"),
    ("m<sup>2</sup> <code>*a* &lt;sub&gt;b&lt;/sub&gt;</code> &lt;br&gt; _c_", "m² *a* <sub>b</sub> <br> _c_"),
])  # fmt: skip
def test_plain_text_has_no_markup_and_loses_no_sign(html, text):
    assert plain(spelt_out(from_html(html, URL).markdown)) == text
