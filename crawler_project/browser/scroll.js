// Scrolls the page and its lists to their ends, and gathers the rows of a list that shows only a few at a time.
const MOST_SCROLLS = 30; // to the end, each of which brought more
const FEWEST_ROWS = 3;

const lists = new Map(); // from an element that has lost rows, or rewritten them, to its List
const walked = new Set(); // the boxes that hold such a list, and are gone through row by row
const touchedRows = new WeakMap(), takenFromTheTop = new WeakSet();
const listWatch = new MutationObserver(noteLostRows);
let shapeAtScroll, callsAtScroll = 0, scrolls = 0, steps = 0;
let isWalking = false, awaitsRows = false, hasGrown = false, hasMoreToScroll = false;

const pageBox = () => document.scrollingElement ?? document.documentElement;
const scrollsItself = (box) => box.scrollHeight > box.clientHeight + 50 && /auto|scroll/.test(getComputedStyle(box).overflowY);
const topOf = (box) => (box === pageBox() ? 0 : box.getBoundingClientRect().top);
const kindOf = (row) => `${row.localName} ${row.classList?.[0]?.replace(/\d+|odd|even/g, "") ?? ""}`;
const isRow = (node) => node instanceof Element && !node.matches("script, style") && Boolean(keyOf(node));
const rowsIn = (element) => [...element.childNodes].filter(isRow);

// What tells a row from the others. It is empty for a spacer.
function keyOf(row) {
  const targets = [row, ...row.querySelectorAll("a, img")].map((e) => e.getAttribute("href") ?? e.getAttribute("src") ?? "");
  const content = textOf(row) + (row.shadowRoot ? textOf(row.shadowRoot) : "") + targets.join("");
  return content && `${row.getAttribute("aria-rowindex") ?? row.getAttribute("data-index") ?? ""} ${content}`;
}

// The box that scrolls an element; null if the element stays in sight, as a bar or a menu does.
function boxAround(element) {
  for (let box = element; box && box !== document.documentElement; box = parentOf(box)) {
    if (box !== pageBox() && scrollsItself(box)) return box;
    if (/fixed|sticky/.test(getComputedStyle(box).position)) return null;
  }
  return pageBox();
}

class List {
  rows = new Map(); // by key, in the order in which they were met
  bottom = 0; // of the last row that is drawn

  constructor(element, box, removed) {
    Object.assign(this, { element, box });
    // A feed may drop its first rows for good.
    const first = keyOf(rowsIn(element)[0]), kept = removed.findIndex((row) => keyOf(row) === first);
    const dropped = kept >= 0 ? removed.slice(0, kept) : removed.filter((row) => takenFromTheTop.has(row));
    for (const row of dropped) this.rows.set(`0 ${keyOf(row)}`, { copy: copyOf(row) });
  }

  // Gives whether there was a new row.
  gather() {
    const origin = topOf(this.box) - this.box.scrollTop, repeats = new Map(), shown = new Map();
    const placed = rowsIn(this.element).map((row) => ({ row, rect: row.getBoundingClientRect() }));
    placed.sort((a, b) => a.rect.top - b.rect.top);
    for (const { row, rect } of placed.filter(({ rect }) => rect.height && rect.bottom > origin)) {
      const key = keyOf(row);
      repeats.set(key, (repeats.get(key) ?? -1) + 1);
      shown.set(`${repeats.get(key)} ${key}`, { row, place: Math.round(rect.top - origin) });
      this.bottom = rect.bottom - origin;
    }
    // A row whose place another has taken was a placeholder or an older value, unless all rows have moved up.
    const hasMoved = [...shown].some(([key, { place }]) => this.rows.get(key)?.place > place);
    const taken = new Set([...shown.values()].map(({ place }) => place));
    let isNew = false;
    for (const [key, known] of this.rows) {
      if (shown.has(key)) continue;
      if (hasMoved) known.place = undefined;
      else if (taken.has(known.place)) this.rows.delete(key);
    }
    for (const [key, { row, place }] of shown) {
      isNew ||= !this.rows.has(key);
      this.rows.set(key, { copy: copyOf(row), place });
    }
    this.lost = this.rows.size - shown.size;
    return isNew;
  }
}

const copyOf = (node) => flattened(node, scrapbook, 0, { asShown: true });
const scrapbook = document.implementation.createHTMLDocument();

// For snapshot.js: all the rows that an element has had, one below the other. Null if it has them all itself.
function gatheredRows(element) {
  const list = lists.get(element);
  list?.gather();
  if (!(list?.lost > 1)) return null;
  return [...list.rows.values()].map(({ copy }) => restyled(copy.cloneNode(true), "position:relative;inset:auto;transform:none"));
}

function restyled(copy, css) {
  copy.setAttribute("style", `${copy.getAttribute("style") ?? ""};${css}`);
  return copy;
}

function noteLostRows(records) {
  const suspects = new Map(); // to the rows that each has lost
  const touch = (list, row) => {
    touchedRows.set(list, (touchedRows.get(list) ?? new Set()).add(row));
    if (!suspects.has(list)) suspects.set(list, []);
  };
  for (const { type, target, removedNodes, previousSibling, nextSibling } of records) {
    if (type === "childList" && !removedNodes.length) continue;
    for (const row of [...removedNodes].filter(isRow)) {
      if (nextSibling && !previousSibling?.textContent.trim()) takenFromTheTop.add(row);
      touch(target, row);
      suspects.get(target).push(row);
    }
    for (let row = target; parentOf(row); row = parentOf(row)) touch(parentOf(row), row);
  }
  for (const [element, removed] of suspects) {
    if (lists.has(element) || !(element instanceof Element && element.isConnected)) continue;
    const touched = [...touchedRows.get(element)], rows = touched.length > 1 ? rowsIn(element) : [];
    const kind = rows.length >= FEWEST_ROWS && kindOf(rows[rows.length >> 1]), isAlike = (row) => kindOf(row) === kind;
    const isList = rows.filter(isAlike).length >= FEWEST_ROWS && touched.filter(isAlike).length > 1;
    const box = isList && boxAround(element);
    if (box) lists.set(element, new List(element, box, removed.filter(isAlike)));
  }
}

const listsIn = (box) => [...lists.values()].filter((list) => list.box === box && list.element.isConnected);

async function scrollTo(box, top) {
  box.scrollTo({ top, behavior: "instant" });
  await frame();
}

// Goes on through a box that recycles its rows. Gives true if it stops to let a request or a timer bring some.
async function walk(box) {
  const gather = () => listsIn(box).filter((list) => list.gather()).length;
  const callsKnown = calls, waiting = timersWaiting();
  if (!walked.has(box)) {
    walked.add(box);
    await scrollTo(box, 0);
    return true;
  }
  gather();
  while (box.scrollTop < box.scrollHeight - box.clientHeight - 1) {
    const from = box.scrollTop, drawn = Math.min(...listsIn(box).map((list) => list.bottom));
    await scrollTo(box, Math.max(from + box.clientHeight * 0.9, Math.min(drawn - 1, from + box.clientHeight * 5)));
    steps++;
    awaitsRows = calls > callsKnown;
    if (awaitsRows || timersWaiting() > waiting) return true;
    if (!gather()) await frame(), gather(); // many frameworks draw a frame late
    if ((awaitsRows = calls > callsKnown)) return true; // on a busy machine, the request may be late too
    if (box.scrollTop <= from) break; // it has dropped rows at its top, or does not move
  }
  return false;
}

// Goes to the end of the page and of each list in it, past what may wait to be seen.
async function scroll() {
  const inner = everywhere("body, body *, :host *").filter((box) => box !== pageBox() && scrollsItself(box));
  let moved = false;
  for (const link of scrolls ? document.links : []) notePage(link.getAttribute("href"));
  for (const box of [pageBox(), ...inner.sort((a, b) => b.scrollHeight - a.scrollHeight).slice(0, 10)]) {
    const from = box.scrollTop, end = box.scrollHeight - box.clientHeight;
    const step = Math.max(box.clientHeight, (end - from) / 40);
    if (from < end - 1 && !moved) observe(listWatch);
    for (let place = from; place < end - 1 && !listsIn(box).length; ) await scrollTo(box, (place = Math.min(place + step, end)));
    moved ||= box.scrollTop > from;
    if ((isWalking = listsIn(box).length > 0 && (await walk(box)))) return true;
    moved ||= box.scrollTop > from;
  }
  if (!moved) dispatchEvent(new Event("scroll")); // a list that is still short listens all the same
  return moved;
}

// The rows of a recycled list change while the page's shape stays the same.
function extent(pageShape) {
  const sizeOf = (list) => (walked.has(list.box) ? (list.gather(), list.rows.size) : "new");
  return `${pageShape} ${[...lists.values()].map(sizeOf)}`;
}

// Gives whether the page may have more to show after this.
async function scrollsOn() {
  const current = extent(lastShape);
  // A page that never stops changing is scrolled again only if that made it ask for more.
  const isAnimation = changes >= MOST_CHANGES && scrolls > 0 && calls === callsAtScroll;
  if (!isWalking && (current === shapeAtScroll || isAnimation)) return false;
  if (scrolls >= MOST_SCROLLS) {
    hasMoreToScroll = hasGrown;
    return false;
  }
  [shapeAtScroll, callsAtScroll] = [current, calls];
  const stepsKnown = steps, waiting = timersWaiting(), moved = (await scroll()) || steps > stepsKnown;
  const isAtEnd = [...walked].every((box) => box.scrollTop >= box.scrollHeight - box.clientHeight - 1);
  if (!isWalking || isAtEnd) scrolls++;
  const hasChanged = extent(shape()) !== current;
  hasGrown = moved || hasChanged || calls > callsAtScroll;
  if (moved) (changes = 0), steps++;
  return moved || timersWaiting() > waiting || calls > lastCalls || hasChanged;
}
