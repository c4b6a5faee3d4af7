// Opens a page at a result's place, and marks the words. match.py writes the address that names them.
// The marks are highlights, which change nothing in the page. It needs reveal.js.
const HEADING = "h1, h2, h3, h4, h5, h6, summary, dt";
const BLOCK = `${HEADING}, p, li, dd, td, th, div, pre, blockquote, figcaption, caption, section, article, main, body`;
const WORD_LETTER = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\d_]";
const MOST_PLACES = 300, MOST_MARKS = 5000, WORD_WIDTH = 80;

const bare = (text) => text.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");

// Each text node, with where it starts in the page's `text` and in its `letters`.
function readPage() {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), page = { runs: [], text: "", letters: "" };
  let lettered;
  for (let node; (node = walker.nextNode()); ) {
    if (node.parentElement.closest("script, style, noscript, textarea, select, rt, [data-sitecrawl]")) continue;
    const block = node.parentElement.closest(BLOCK), link = node.parentElement.closest("a[href]"), letters = bare(node.data);
    const before = page.runs.at(-1);
    if (block !== before?.block || link !== before.link || node.previousSibling?.localName === "br") page.text += "\n";
    const opens = Boolean(letters) && block !== lettered;
    page.runs.push({ node, block, link, opens, at: page.text.length, start: page.letters.length, end: page.letters.length + letters.length });
    lettered = letters ? block : lettered;
    page.text += node.data;
    page.letters += letters;
  }
  return page;
}

// The last of the runs whose `key` is not beyond the value.
function runAt(runs, key, value) {
  let low = 0, high = runs.length;
  while (high - low > 1) runs[(low + high) >> 1][key] <= value ? (low = (low + high) >> 1) : (high = (low + high) >> 1);
  return runs[low];
}

// Where the text occurs. The page may have more within it, such as a button, so less and less of it is tried.
function placesOf(page, text) {
  for (const length of [text.length, 60, 30, 12]) {
    const places = [], start = text.slice(0, length);
    for (let at = -1; start && places.length < MOST_PLACES && (at = page.letters.indexOf(start, at + 1)) >= 0; ) places.push(at);
    if (places.length) return places;
  }
  return [];
}

function isSeen(element) {
  const folded = element.closest("details:not([open])");
  if (folded) return isSeen(folded.parentElement);
  const { width, left, right } = element.getBoundingClientRect();
  return element.checkVisibility({ visibilityProperty: true }) && width > 1 && right + scrollX > 0 && left + scrollX < document.documentElement.scrollWidth;
}

// Lower is better, from the first number on: the right headings are above it, with no other between, and it can be seen.
function faultsOf(page, place, headings, under, whole) {
  const run = runAt(page.runs, "start", place), faults = [];
  let end = place;
  for (const starts of under) {
    const start = starts.findLast((one) => one <= end);
    faults.push(start === undefined ? Infinity : headings.filter((one) => start < one && one <= end).length);
    end = start === undefined ? end : start - 1;
  }
  const missing = faults.filter((fault) => fault === Infinity).length;
  const isHidden = !isSeen(run.node.parentElement), isInMenu = Boolean(run.block.closest(NO_PANEL));
  return [missing, ...faults.slice(0, 1), isHidden, ...faults.slice(1), !page.letters.startsWith(whole, place), isInMenu, place];
}

// The blocks that are this heading. If there is none, those that add something to it, such as a link to edit.
function startsOf(page, openers, heading) {
  const starts = openers.map((run) => run.start).filter((start) => page.letters.startsWith(heading, start));
  const after = (start) => runAt(page.runs, "start", start + heading.length), endsARun = (start) => after(start).start === start + heading.length;
  return [starts.filter((start) => endsARun(start) && after(start).opens), starts.filter(endsARun), starts].find((some) => some.length) ?? [];
}

function bestPlace(page, near, then, trail) {
  // A table of contents repeats the headings as links.
  const openers = page.runs.filter((run) => run.opens && (!run.link || run.block.closest(HEADING)));
  const headings = openers.filter((run) => run.block.closest(HEADING)).map((run) => run.start);
  const under = trail.map(bare).filter(Boolean).reverse().map((heading) => startsOf(page, openers, heading));
  const found = [...placesOf(page, bare(near + then)), ...placesOf(page, bare(near))], places = found.length ? found : (under[0] ?? []);
  const compared = (a, b) => a.reduce((order, fault, n) => order || (fault > b[n]) - (fault < b[n]), 0);
  return places.map((place) => faultsOf(page, place, headings, under, bare(near + then))).sort(compared)[0]?.at(-1);
}

function rangeOf(node, offset) {
  const range = new Range();
  range.setStart(node, offset);
  range.setEnd(node, offset + 1);
  return range;
}

function rangeAt(page, place) {
  const { node, start } = runAt(page.runs, "start", place);
  let offset = 0;
  for (let passed = 0; offset < node.length - 1 && (passed += bare(node.data[offset]).length) <= place - start; ) offset++;
  return rangeOf(node, offset);
}

// The match may be in a picture's description.
function rangeOfPicture(near) {
  const picture = [...document.images].find((image) => bare(image.alt).includes(bare(near))), range = new Range();
  if (!picture) return null;
  range.selectNode(picture);
  return range;
}

const elementOf = ({ startContainer }) => (startContainer instanceof Text ? startContainer.parentElement : startContainer);

// A closed drop-down menu would lie over the page, or push it aside.
const isInClosedMenu = (element) => element !== document.body && ((isOutOfFlow(element) && wayOfHiding(element)) || isInClosedMenu(element.parentElement));

function uncover(element) {
  if (element === document.body) return;
  uncover(element.parentElement);
  if (element.localName === "details") element.open = true;
  else if (wayOfHiding(element)) showPanel(element);
}

function patternOf(form) {
  const letters = [...form].map((letter) => (/\s/.test(letter) ? "\\s+" : letter.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&")));
  const isSpaced = (letter) => new RegExp(WORD_LETTER, "u").test(letter);
  const body = letters.join(letters.some(isSpaced) ? "" : "\\s*"); // a line of the source may end within a Chinese word
  return (isSpaced(form[0]) ? `(?<!${WORD_LETTER})` : "") + body + (isSpaced(form.at(-1)) ? `(?!${WORD_LETTER})` : "");
}

// Menus and other lists of links get no marks, unless the place is there.
function mark(page, forms, target) {
  const scope = target.closest("main, [role=main]") ?? document.body, own = target.closest(BLOCK);
  const prose = new Set(page.runs.filter((run) => !run.link && run.end > run.start).map((run) => run.block));
  const isText = ({ block }) => block === own || (scope.contains(block) && prose.has(block) && !block.closest(NO_PANEL));
  const written = forms.flatMap((form) => [form, form.normalize("NFKC")]).sort((a, b) => b.length - a.length), marks = new Highlight();
  for (const { index, 0: word } of page.text.matchAll(new RegExp(written.map(patternOf).join("|"), "giu"))) {
    const first = runAt(page.runs, "at", index), last = runAt(page.runs, "at", index + word.length - 1);
    if (first.block !== last.block || !isText(first) || (marks.size >= MOST_MARKS && first.block !== own)) continue;
    const ends = { startOffset: index - first.at, endOffset: index + word.length - last.at };
    marks.add(new StaticRange({ startContainer: first.node, endContainer: last.node, ...ends }));
  }
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("::highlight(sitecrawl) { color: #000; background-color: #ffe066 }");
  document.adoptedStyleSheets = [sheet];
  CSS.highlights.set("sitecrawl", marks);
  return [...marks];
}

// The page, or a box in it, may be what scrolls. What is above the place stays in view, and a fixed header clear of it.
function bringIntoView(range) {
  const element = elementOf(range);
  element.scrollIntoView({ block: "nearest", behavior: "instant" });
  for (let box = element; box; box = box.parentElement) {
    const scroller = box === document.documentElement ? window : box;
    if (scroller !== window && !/auto|scroll/.test(getComputedStyle(box).overflow)) continue;
    const frame = scroller === window ? { top: 0, left: 0 } : box.getBoundingClientRect(), place = range.getBoundingClientRect();
    const top = place.top - Math.max(frame.top, 0) - 0.3 * Math.min(box.clientHeight, innerHeight), across = place.left - frame.left;
    const isBeside = across < 0 || across > box.clientWidth - WORD_WIDTH;
    scroller.scrollBy({ top, left: isBeside ? across - box.clientWidth / 3 : 0, behavior: "instant" });
  }
}

function showMatch(wanted, mayScroll) {
  const page = readPage(), place = bestPlace(page, wanted.get("near"), wanted.get("then") ?? "", wanted.getAll("under"));
  const found = place === undefined ? rangeOfPicture(wanted.get("near")) : rangeAt(page, place);
  const range = found && !isInClosedMenu(elementOf(found)) ? found : null, target = range ? elementOf(range) : document.body;
  uncover(target);
  const forms = wanted.getAll("mark").filter((form) => form.trim()), marks = forms.length && CSS.highlights ? mark(page, forms, target) : [];
  const first = range ? null : marks.find((one) => isSeen(elementOf(one)));
  if (mayScroll && (range || first)) bringIntoView(range ?? rangeOf(first.startContainer, first.startOffset));
}

// Style sheets and pictures move the text, so it looks again when they have come, unless the reader has moved on.
function showMatchWhenLoaded() {
  const wanted = new URLSearchParams(location.search);
  let mayScroll = !location.hash && performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (!wanted.has("near")) return;
  for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) addEventListener(type, () => (mayScroll = false), { passive: true });
  for (const type of ["DOMContentLoaded", "load"]) addEventListener(type, () => showMatch(wanted, mayScroll));
}
