"""Quality and speed of the main text, beside trafilatura and resiliparse.

pip install trafilatura resiliparse
python -m benchmarks.text PATH     # a checkout of github.com/scrapinghub/article-extraction-benchmark
    --wcxb PATH/dev PATH/test      # of github.com/Murrough-Foley/web-content-extraction-benchmark
    --chinese PATH                 # of github.com/opendatalab/magic-html
"""

import argparse
import gzip
import json
import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import trafilatura
from markdown_it import MarkdownIt
from parsel import Selector
from resiliparse.extract.html2text import extract_plain_text

from benchmarks.sites import WORK, fetch
from crawler_project.text.page import read_page
from crawler_project.text.template import fingerprints, learn_template
from crawler_project.web.encoding import decode_html
from crawler_project.web.urls import host_of

_SAMPLE = 24  # pages that a template is learnt from
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_FIGURES = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "0123456789" * 2)


class Page(NamedTuple):
    url: str
    html: str


class Manual(NamedTuple):
    package: str
    folder: str
    pages: str
    body: str  # where its generator puts the text; no extractor is told
    navigation: str  # within that


MANUALS = {
    "Python": Manual("python3.11-doc", "usr/share/doc/python3.11/html", "**/*.html", "[role=main]", ".headerlink, nav"),
    "PostgreSQL": Manual(
        "postgresql-doc-15", "usr/share/doc/postgresql-doc-15/html", "*.html", "body", ".navheader, .navfooter"
    ),
    "Apache": Manual(
        "apache2-doc", "usr/share/doc/apache2-doc/manual/en", "**/*.html", "#page-content",
        "#quickview, .toplang, .permalink, button",
    ),
    "Debian Reference": Manual(
        "debian-reference-zh-cn", "usr/share/debian-reference", "*.zh-cn.html", "body", ".navheader, .navfooter"
    ),
}  # fmt: skip


def ours(page: Page, template: frozenset[int] = frozenset()) -> str:
    return read_page(page.html, page.url, template=template).text


Extractor = Callable[[Page], str]
Splitter = Callable[[str], list[str]]
EXTRACTORS: dict[str, Extractor] = {
    "sitecrawl": ours,
    "trafilatura": lambda page: trafilatura.extract(page.html, include_comments=False) or "",
    "resiliparse": lambda page: extract_plain_text(page.html, main_content=True, list_bullets=False, alt_texts=False),
}


def timed(extractors: dict[str, Extractor], pages: list[Page]) -> list[tuple[str, list[str], float]]:
    """Each one's texts and CPU time. They take turns on each page, so that a busy machine slows all alike."""
    texts: dict[str, list[str]] = {name: [] for name in extractors}
    seconds = dict.fromkeys(extractors, 0.0)
    for page, (name, extract) in product(pages, extractors.items()):
        started = time.process_time()
        texts[name].append(extract(page))
        seconds[name] += time.process_time() - started
    return [(name, texts[name], seconds[name]) for name in extractors]


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3)) if words)


def scores(pairs: Iterable[tuple[str, str]]) -> tuple[float, float, float]:
    """F1, precision and recall of runs of four words, averaged over pages as the benchmark does."""
    counted = [(shingles(wanted), shingles(given)) for wanted, given in pairs]
    precision = mean((wanted & given).total() / given.total() for wanted, given in counted if given)
    recall = mean((wanted & given).total() / wanted.total() for wanted, given in counted if wanted)
    return 2 * precision * recall / (precision + recall), precision, recall


def articles(checkout: Path, extractors: dict[str, Extractor]) -> None:
    truth = json.loads((checkout / "ground-truth.json").read_text())
    pages = [
        Page(entry["url"], gzip.decompress((checkout / f"html/{name}.html.gz").read_bytes()).decode())
        for name, entry in truth.items()
    ]
    # Rules are tuned on the hosts of the first half alone.
    halves = [zlib.crc32(host_of(page.url).encode()) % 2 for page in pages]
    print(f"{len(pages)} articles: {halves.count(0)} for tuning, {halves.count(1)} held out")
    for name, texts, seconds in timed(extractors, pages):
        pairs = [(entry["articleBody"], text) for entry, text in zip(truth.values(), texts, strict=True)]
        tuned, held = (scores(p for p, half in zip(pairs, halves, strict=True) if half == n)[0] for n in (0, 1))
        quality = "F1 {:.3f}  precision {:.3f}  recall {:.3f}".format(*scores(pairs))
        print(
            f"  {name:20} {quality}  tuning {tuned:.3f}  held out {held:.3f}  {len(pages) / seconds:4.0f} pages/CPU s"
        )


class Labelled(NamedTuple):
    page: Page
    kind: str
    text: str


def wcxb(split: Path) -> Iterator[Labelled]:
    for path in sorted(split.glob("ground-truth/*.json")):
        entry = json.loads(path.read_text())
        kind = (entry.get("_internal") or {}).get("page_type", {})
        kind = kind if isinstance(kind, str) else kind.get("primary", "article")
        html = gzip.decompress((split / f"html/{path.stem}.html.gz").read_bytes()).decode(errors="replace")
        text = entry["ground_truth"].get("main_content") or ""
        yield Labelled(Page(entry.get("url", ""), html), kind.replace("category", "collection"), text)


def chinese(checkout: Path) -> Iterator[Labelled]:
    """Those of magic-html's pages whose text has Chinese characters."""
    for kind in ("article", "forum"):
        folder = checkout / "benchmark/data" / kind
        for name, entry in json.loads((folder / "base.json").read_text()).items():
            if len(re.findall(r"[\u4e00-\u9fff]", entry["content"])) > 30:
                html = (folder / f"htmls/{name}.html").read_text(errors="replace")
                yield Labelled(Page(entry["url"], html), kind, entry["content"])


def word_f1(wanted: list[str], given: list[str]) -> float:
    return 2 * (Counter(wanted) & Counter(given)).total() / (len(wanted) + len(given)) if wanted or given else 1


def by_kind(title: str, labelled: list[Labelled], split: Splitter, extractors: dict[str, Extractor]) -> None:
    """F1 of words, averaged over pages as WCXB does."""
    counts = Counter(entry.kind for entry in labelled)
    print(f"{title}: {len(labelled)} pages, {dict(counts)}")
    for name, texts, seconds in timed(extractors, [entry.page for entry in labelled]):
        found: dict[str, list[float]] = {kind: [] for kind in ("all", *sorted(counts))}
        for entry, text in zip(labelled, texts, strict=True):
            score = word_f1(split(entry.text.lower()), split(text.lower()))
            found["all"].append(score)
            found[entry.kind].append(score)
        quality = "  ".join(f"{kind} {mean(values):.3f}" for kind, values in found.items())
        print(f"  {name:12} {quality}  {len(labelled) / seconds:.0f} pages/CPU s", flush=True)


def words(text: str) -> list[str]:
    return _WORD.findall(text.translate(_FIGURES))


class Body(NamedTuple):
    """What a manual's page must keep. Each part is a list of pieces with all but letters and digits removed."""

    words: Counter[str]
    parts: dict[str, list[list[str]]]


def body_of(page: Page, manual: Manual) -> Body:
    spaced = re.sub(r"(?=</?(?:p|div|td|th|li|dt|dd|br|pre|h\d)\b)", " ", page.html)
    body = Selector(text=spaced, type="html").css(manual.body)[:1]
    body.css(f"script, style, {manual.navigation}").drop()

    def letters(element: Any) -> str:
        return "".join(words(element.root.text_content()))

    parts = {
        "headings": [[letters(heading)] for heading in body.css("h1, h2, h3, h4, h5, h6")],
        "code": [[letters(block)] for block in body.css("pre")],
        "tables": [list(map(letters, table.css("td, th"))) for table in body.css("table")],
    }
    return Body(Counter(words("".join(element.root.text_content() for element in body))), parts)


def kept(bodies: list[Body], texts: list[str]) -> str:
    counts: Counter[str] = Counter()
    for body, text in zip(bodies, texts, strict=True):
        given, letters = Counter(words(text)), "".join(words(text))
        counts.update(wanted=body.words.total(), kept=(body.words & given).total(), given=given.total())
        for kind, parts in body.parts.items():
            counts[f"all {kind}"] += len(parts)
            counts[kind] += sum(all(piece in letters for piece in part) for part in parts)
    whole = "  ".join(f"{kind} {counts[kind]}/{counts[f'all {kind}']}" for kind in bodies[0].parts)
    return f"words {counts['kept'] / counts['wanted']:7.2%}  other {1 - counts['kept'] / counts['given']:5.1%}  {whole}"


def rendered(page: Page) -> str:
    """The text that a CommonMark reader shows of our Markdown."""
    html = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").render(read_page(page.html, page.url).markdown)
    return Selector(text=f"<p>{html.replace('<br>', ' ')}").root.text_content()


def manual_pages(manual: Manual) -> list[Page]:
    folder = Path("/", manual.folder)
    if not folder.exists():
        fetch(manual.package)
        folder = WORK / manual.package / manual.folder
    paths = sorted(folder.glob(manual.pages))
    return [Page(f"http://manual.test/{path.relative_to(folder)}", decode_html(path.read_bytes())) for path in paths]


def manuals(name: str, extractors: dict[str, Extractor]) -> None:
    pages = manual_pages(MANUALS[name])
    bodies = [body_of(page, MANUALS[name]) for page in pages]
    template = learn_template(fingerprints(page.html) for page in pages[:: max(1, len(pages) // _SAMPLE)])
    print(f"{name}: {len(pages)} pages")
    for label, texts, seconds in timed(extractors | {"sitecrawl, template": partial(ours, template=template)}, pages):
        print(f"  {label:20} {seconds:6.1f} s CPU  {kept(bodies, texts)}", flush=True)
    print(f"  {'our Markdown, shown':20} {'':12}  {kept(bodies, list(map(rendered, pages)))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path, nargs="?", help="of the article benchmark")
    parser.add_argument("--manuals", nargs="*", choices=list(MANUALS), default=list(MANUALS))
    parser.add_argument("--extractors", nargs="+", choices=list(EXTRACTORS), default=list(EXTRACTORS))
    parser.add_argument("--wcxb", type=Path, nargs="+", default=[], metavar="SPLIT")
    parser.add_argument("--chinese", type=Path, metavar="CHECKOUT")
    arguments = parser.parse_args()
    extractors = {name: EXTRACTORS[name] for name in arguments.extractors}
    if arguments.checkout:
        articles(arguments.checkout, extractors)
    for split in arguments.wcxb:
        by_kind(f"WCXB {split.name}", list(wcxb(split)), re.compile(r"\w+").findall, extractors)
    if arguments.chinese:
        by_kind("Chinese", list(chinese(arguments.chinese)), words, extractors)
    for name in arguments.manuals:
        manuals(name, extractors)


if __name__ == "__main__":
    main()
