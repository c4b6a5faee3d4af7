"""The Markdown and the plain lines that a page's elements become."""

from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml.html import fromstring
from markdown_it import MarkdownIt

from crawler_project.text.page import plain_page, read_page
from tests.support.system import ESCAPE_IN_MARKDOWN

URL = "http://a.test/docs/page.html"
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(html):
    return read_page(f"<main>{html}</main>", URL, lazy=("data-src", "data-srcset"))


def shown(markdown):
    return fromstring(f"<div>{READER.render(markdown)}</div>")


CODE = "```python\nif x:\n    y = 5\n```"
CASES = {
    "numbered spans": (
        "<div class=highlight-python><pre><span class=linenos>1</span>if x:\n<span class=linenos>2</span>    y = 5"
        "</pre><button>Copy</button></div>", CODE),
    "numbers in a table": (
        "<div class=highlight-python><table><tr><td class=linenos><pre>1\n2</pre><td><pre>if x:\n    y = 5\n</pre>"
        "</table></div>", CODE),
    "an element a line": (
        "<pre><code data-lang=Python><div>if x:</div><div>&nbsp;&nbsp;  y = 5</div></code>"
        "<button>Copy</button></pre>", CODE),
    "breaks and links in code": ("<pre class='brush: python'>\nif x:<br>    <a href=y>y</a> = 5</pre>", CODE),
    "numbers that are code": ("<pre class=line-numbers>a = 1</pre><div class=gutter>Text</div>",
        "```\na = 1\n```\n\nText"),
    "fences in code": ("<pre>```\na\n\nb</pre><code>`a`</code>", "````\n```\na\n\nb\n````\n\n`` `a` ``"),
    "linked code": ("<code><a href=f>f()</a></code>", "[`f()`](http://a.test/docs/f)"),
    "merged cells": (
        "<table><tr><th colspan=2>a<th>b<tr><td rowspan=2>c<td>d|e<td>f<br>g"
        "<tr><td><code>h|i</code><td><p>j<p>k</table>",
        "| a |  | b |\n| --- | --- | --- |\n| c | d\\|e | f<br>g |\n|  | `h\\|i` | j<br>k |"),
    "a short first row": ("<table><caption>T</caption><tr><td>a<tr><td>b<td>c</table>",
                          "T\n\n| a |  |\n| --- | --- |\n| b | c |"),
    "blocks in a cell": (
        "<table><tr><th>a<th>b<tr><td><pre>x\n  y</pre><td><ul><li>1<li>2</ul><table><tr><td>3<td>4</table></table>",
        "| a | b |\n| --- | --- |\n| `x`<br>`  y` | - 1<br>- 2<br>3; 4 |"),
    "layout": ("<form><table><td><h2>other</h2><table><tr><td>1<td>2<tr><td>3<td>4</table></table></form>",
               "## other\n\n| 1 | 2 |\n| --- | --- |\n| 3 | 4 |"),
    "nested lists": ("<ol start=9><li>a<ul><li>b<li>c</ul><li><p>d<pre>e</pre></ol>",
                     "9. a\n   - b\n   - c\n10. d\n\n    ```\n    e\n    ```"),
    "a list in a list": ("<p>x<ul><li>a</li><ul><li>b</ul><li>c</ul>", "x\n\n- a\n  - b\n- c"),
    "quotations": ("<p>x<blockquote><p>a<p>b<br>c</blockquote>d", "x\n\n> a\n>\n> b  \n> c\n\nd"),
    "definitions": ("<dl><dt>Tea<dd>A drink.</dd><dt class=sig>f(<em>*args</em>)<a href=#f>¶</a><dd>Calls.</dl>",
                    "**Tea**\n\nA drink.\n\n`f(*args)`\n\nCalls."),
    "footnotes": ("<p>Hot<sup><a href=#n>1</a></sup><aside class=footnote id=n>1. Very. <a href=#r>↩</a></aside>",
                  f"Hot\\[[1]({URL}#n)\\]\n\n1\\. Very."),
    "scripts": ("101<sub>2</sub>, 10<sup>6</sup>, 1<sup>st</sup>", "101<sub>2</sub>, 10<sup>6</sup>, 1st"),
    "KaTeX": ("<span class=katex><span class=katex-mathml><math><semantics><mi>r</mi><annotation encoding="
              "application/x-tex>r^2</annotation></semantics></math></span>"
              "<span class=katex-html>r2</span></span>", "$r^2$"),
    "MathJax": ("<span class=MathJax>ab</span><script type='math/tex; mode=display'>a_1<b</script>", "$$a_1< b$$"),
    "TeX as text": (r"<span class=math>\(a*b\)</span> <img class=math alt='x_1' src=x.png>", "$a*b$ $x_1$"),
    "MathML": ("<math><mfrac><msup><mi>x</mi><mn>2</mn></msup><mn>3</mn></mfrac></math>", r"$\frac{x^2}{3}$"),
    "details": ("<details><summary>More</summary>Inside</details><p hidden>no", "**More**\n\nInside"),
    "permalinks": ("<h2 id=a>A<a class=headerlink href=#a>Link</a></h2><h3><a href=#b>B</a> <a href=#b>#</a></h3>",
                   "## A\n\n### B"),
    "emphasis": ("<b>a </b>b <b>注意：</b>烫 <i>(c)</i>d <del>e</del>", "**a** b **注意**：烫 (c)d ~~e~~"),
    "emphasis in Chinese": (
        "他说<b>“小心”</b>就走<span><strong>《茶经》有云：</strong></span><span>烫</span>，<b>慢。</b>",
        "他说“**小心**”就走《**茶经》有云**：烫，**慢。**"),
    "links": ("<a href='../a (1)#x'>[a]</a> <a href='javascript:go()'>b</a>!<a href=/>c</a>",
              "[\\[a\\]](http://a.test/a%20%281%29#x) b\\![c](http://a.test/)"),
    "a card": ("<a href=/x> <div><h2>A</h2><p>b</p></div></a>", "## [A](http://a.test/x)\n\nb"),
    "lazy images": ("<img src=data:, data-src=/i.png alt=图> <img data-srcset='j.png 2x' data-src=1 src=k.png> x",
                    "![图](http://a.test/i.png) ![](http://a.test/docs/j.png) x"),
    "base": ("<base href=/b/><a href=c>c</a>", "[c](http://a.test/b/c)"),
    "text that looks active": ("<code>a&lt;b&gt;</code>.\n&lt;script&gt; \\&lt;b> [x](y)\x1b snake_case 2 * 3",
                               f"`a<b>`. \\<script> \\\\\\<b> [x]\\(y){ESCAPE_IN_MARKDOWN} snake_case 2 * 3"),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_markdown(name):
    html, markdown = CASES[name]
    assert read(html).markdown == markdown


def test_plain_text_has_a_line_for_each_thing():
    page = read(
        "<h1 id=top>T</h1><p>a\n<b>b</b> 101<sub>2</sub> x<sup>n</sup><ul><li>c<li>d</ul>"
        "<section id=安装><h2>Install</h2><pre>e\n\n  f</pre>"
        "<table><tr><th>g<th>h<tr><td><code>i</code><td>j<br>k</table>"
        "<dl><dt id=f>f(x)<dd>l</dl><a name=old></a><h3>Old</h3><h3>No anchor</h3></section>"
    )
    lines = page.text.split("\n")
    assert lines == [
        "T",
        "a b 101₂ x^n",
        "c",
        "d",
        "Install",
        "e",
        "  f",
        "g\th",
        "i\tj k",
        "f(x)",
        "l",
        "Old",
        "No anchor",
    ]
    assert [(lines[line], fragment) for line, fragment in page.sections] == [
        ("T", "top"), ("Install", "%E5%AE%89%E8%A3%85"), ("f(x)", "f"), ("Old", "old"),
    ]  # fmt: skip
    assert (page.headings, page.terms) == (["T", "Install", "Old", "No anchor"], ["b", "i", "f"])


SIGNS = [*"<>[]()`*_~\\!#-+=|&:;$ \n\x1b\u202e", "script", "a", "1.", "amp", "http://b.test", "```", "<b>", "](c)"]
TEXTS = st.lists(st.sampled_from(SIGNS), max_size=8).map("".join)


@settings(max_examples=300, deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_text_is_shown_as_it_was_written(pieces):
    html = "".join(f"<span>{escape(piece)}</span>" for piece in pieces)
    for page in (read(html), plain_page(html)):
        result = shown(page.markdown)
        assert {element.tag for element in result.iterdescendants()} <= {"p"}
        assert result.text_content().replace(ESCAPE_IN_MARKDOWN, "").split() == page.text.replace("\ufffd", "").split()


WRAPPERS = ["{}", "<code>{}</code>", "<b>{}</b>", "<a href=/>{}</a>", "<pre>{}</pre>", "<math>{}</math>", "<li>{}</li>",
            "<sub>{}</sub>", "<h2>{}</h2>", "<table><tr><th>a<th>{}</table>",
                '<img src=/ alt="{}">', "{}<br>"]  # fmt: skip


@settings(max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(WRAPPERS), st.sampled_from(WRAPPERS), TEXTS), max_size=5))
def test_crawled_text_never_becomes_a_tag_or_a_link(parts):
    markdown = read("".join(outer.format(inner.format(escape(text))) for outer, inner, text in parts)).markdown
    tokens = [inner for token in READER.parse(markdown) for inner in (token, *(token.children or ()))]
    assert {token.content for token in tokens if token.type.startswith("html")} <= {"<sub>", "</sub>", "<br>"}
    assert {token.attrGet("href") or token.attrGet("src") for token in tokens} <= {None, "http://a.test/"}
    assert "\x1b" not in markdown
    assert "\u202e" not in markdown


@pytest.mark.parametrize("row", [
    '<tr><td class="lines-num"><span data-line-number="{}"></span></td><td class="lines-code"><code>{}\n</code></td>',
    '<tr><td class="blob-num" data-line-number="{}"></td><td class="blob-code">{}</td>',
    '<tr><td class="lineno">{}</td><td class="code">\n      <span>{}</span>\n    </td>',
])  # fmt: skip
def test_source_code_in_a_table_keeps_its_indentation(row):
    source = ["def fire(kiln):", "    if kiln | hot:", "", "        return 1"]
    table = "".join(row.format(number, line) for number, line in enumerate(source, 1))
    assert read_page(f"<table>{table}</table>", "http://a.test/").markdown.split("\n") == ["```", *source, "```"]


def test_what_cloudflare_masks_is_shown():
    code = bytes([7, *(byte ^ 7 for byte in b"kiln@2.4.1")]).hex()
    masked = '<a href="/cdn-cgi/l/email-protection" class="__cf_email__" data-cfemail="{}">[email&#160;protected]</a>'
    assert read_page(f"<pre>npm i {masked.format(code)}</pre>", "http://a.test/").text == "npm i kiln@2.4.1"
    assert "protected" in read_page(f"<p>{masked.format('zz')}", "http://a.test/").text


def test_a_numbered_table_of_data_is_no_code():
    row = "<tr><td class=line-no>{}<td>Oak table<td class=product-code>T100"
    assert "Oak table" in read_page(f"<table>{row.format(1)}{row.format(2)}</table>", "http://a.test/").text
