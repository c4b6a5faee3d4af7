// RENDER_CLICK: finds what shows more of the page, presses it, and keeps what the press takes away.
// Whether a control would act is for policy/actions.py to say. No button that submits a form gets that far.
const MOST_PRESSES = 100;
const LONGEST_LABEL = 50; // characters

const words = (...phrases) => new RegExp(`^(?:${phrases.join("|")})$`);
// These are matched in lower case, with a space for each run of anything but letters.
const MORE = words(
  "(?:(?:click|tap) (?:here )?to )?(?:load|show|see|view|display|get) (?:more|older|earlier|previous|next|all|remaining|the rest)(?: \\S+){0,3}",
  "(?:more|older)(?: (?:results|posts|items|comments|replies|products|articles|stories|news|reviews|entries))",
  "(?:[点點][击擊]|[继繼][续續])?(?:加[载載]|[载載]入|查看|[显顯]示|展[开開]|[浏瀏][览覽]|看)(?:更多|更早|全部|所有|剩[余餘]|其[余餘]|下一[页頁]).{0,8}",
  "更多(?:[内內]容|[评評][论論]|回[复覆]|[结結]果|文章|商品|新[闻聞])",
);
const EXPAND = words(
  "more", "expand(?: \\S+){0,2}", "read (?:more|on|the rest|(?:the )?full \\S+)", "continue reading", "(?:show|view|see) (?:details|full \\S+|replies|answer)",
  "更多", "(?:[点點][击擊])?展[开開].{0,8}", "(?:[阅閱][读讀]|查看|[显顯]示)(?:全文|更多|[详詳]情)", "[继繼][续續][阅閱][读讀]", "全文",
);
const TABS = `[role=tab], [data-toggle=tab], [data-toggle=pill], [data-bs-toggle=tab], [data-bs-toggle=pill], [data-tab],
  .tab, .tab-item, .tab-btn, .tabs > button, .tabs > a, .tabs > li, .nav-tabs a, .layui-tab-title > li`;
const FOLDED = "[aria-expanded=false]:not([aria-haspopup], [role=combobox], nav *, header *), details:not([open]) > summary";
const BUTTONS = "button, a, summary, input, [role=button], [onclick]";
const FIELDS = "label, select, textarea, [contenteditable], [role=switch], [role=checkbox], [role=radio], [aria-pressed]";

const spent = new WeakSet(); // controls that are not to be pressed again
const spentNames = new Set(); // the same, for a page that draws its controls anew
const seenTexts = new Set();
const replaced = new WeakMap(); // from an element to copies of the children that presses took from it
const pressWatch = new MutationObserver((records) => last?.records.push(...records));
let offered, last, presses = 0, hasMoreToPress = false;

const labelOf = (e) => (textOf(e) || e.getAttribute("value") || e.ariaLabel || e.getAttribute("title") || "").trim();
const says = (phrases, label) => label.length < LONGEST_LABEL && phrases.test(label.toLowerCase().replace(/\P{L}+/gu, " ").trim());
const nameOf = (e) => `${e.getAttribute("id")} ${e.getAttribute("aria-controls")} ${labelOf(e)} ${placeOf(e)}`;
const placeOf = (e) => (parentOf(e) ? `${placeOf(parentOf(e))}/${[...e.parentNode.childNodes].indexOf(e)}` : "");

function canBePressed(element) {
  for (let e = element; e; e = parentOf(e)) {
    if (e.matches(`${FIELDS}, :disabled, [aria-disabled=true], input:not([type=button])`)) return false;
    if (e.localName === "button" && e.form && e.type !== "button") return false;
  }
  return element.checkVisibility({ visibilityProperty: true });
}

// The crawl follows a link to another page in any case.
function leadsAway(element) {
  const link = element.closest("a[href]") ?? element.querySelector("a[href]");
  return Boolean(link) && !/^(?:#(?![!/])|javascript:|$)/i.test(link.getAttribute("href").trim());
}

// The controls with such a label. Many are a plain <div> or <span> with a listener.
function labelled(phrases) {
  const found = new Set(everywhere("input[type=button], button[aria-label]").filter((e) => says(phrases, labelOf(e))));
  for (const root of allRoots()) {
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const { data, parentElement: element } = texts.currentNode;
      if (!element || !/more|all|load|show|see|view|read|expand|older|[更展全载載看示读讀]/i.test(data)) continue;
      const button = element.closest(BUTTONS), control = button && labelOf(button).length < LONGEST_LABEL ? button : element;
      if (!says(phrases, labelOf(control))) continue;
      const looksIt = control === button || control.matches("div, span") || getComputedStyle(control).cursor === "pointer";
      if (looksIt && !control.closest("pre, code")) found.add(control);
    }
  }
  return [...found].filter((e) => !leadsAway(e));
}

function loadMoreLabel() {
  const control = labelled(MORE).find((e) => e.checkVisibility() && !e.matches(":disabled"));
  return control ? labelOf(control) : null;
}

// A tab is left only when all that it shows has been opened.
function* controls(click) {
  const as = (kind, elements) => elements.map((element) => ({ kind, element }));
  if (click !== "auto") return yield* as("chosen", everywhere(click));
  yield* as("more", labelled(MORE).filter((e) => e.ariaExpanded !== "true"));
  yield* as("fold", [...labelled(EXPAND), ...everywhere(FOLDED)].filter((e) => e.ariaExpanded !== "true" && !leadsAway(e)));
  const tabs = everywhere(TABS).filter((e) => !e.querySelector(TABS) && !leadsAway(e) && labelOf(e).length < LONGEST_LABEL);
  for (const tab of tabs.filter((e) => e.matches("[aria-selected=true], .active, .is-active, .layui-this"))) spend(tab);
  yield* as("tab", tabs.map((e) => e.querySelector("a, button") ?? e).filter((e, n) => !spent.has(tabs[n])));
  yield* as("chosen", pagers());
}

function spend(element) {
  spent.add(element);
  spentNames.add(nameOf(element));
}

// What the next control says of itself. It is pressed if the next look says so.
function nextControl(click) {
  if (offered) spend(offered.element); // it was refused
  keepWhatWasReplaced();
  offered = null;
  for (const control of controls(click)) {
    const { element } = control;
    if (spent.has(element) || spentNames.has(nameOf(element)) || !canBePressed(element)) continue;
    if ((hasMoreToPress = presses >= MOST_PRESSES)) return null;
    offered = control;
    const button = element.closest(BUTTONS) ?? element, attributes = (...names) => names.flatMap((n) => button.getAttribute(n) ?? []);
    return {
      labels: [labelOf(element), labelOf(button), ...attributes("aria-label", "title")].map((label) => label.slice(0, 200)),
      names: attributes("id", "class", "name", "onclick", "data-action", "data-method").map((name) => name.slice(0, 200)),
      urls: attributes("href", "data-href", "data-url", "hx-get", "hx-post").map((href) => resolved(document, href)),
      folds: button.matches("[aria-expanded=false], summary"),
      asks: button.matches("[data-confirm], [data-turbo-confirm], [hx-confirm], [hx-delete], [hx-put], [hx-patch]"),
    };
  }
  return null;
}

const pageText = () => allRoots().map((root) => textOf(root.body ?? root)).join();

// A short stand-in for a page's text, of which a hundred are kept.
function digest(text) {
  let sum = 0;
  for (let n = 0; n < text.length; n++) sum = (Math.imul(sum, 31) + text.charCodeAt(n)) | 0;
  return `${sum} ${everywhere("*").length}`;
}

function press() {
  const { element, kind } = offered, copies = new Map();
  offered = null;
  if (!element.isConnected || !canBePressed(element)) return;
  flattened(document.documentElement, scrapbook, 0, { copies });
  last = { element, kind, copies, name: nameOf(element), label: labelOf(element), records: [] };
  seenTexts.add(digest(pageText()));
  observe(pressWatch);
  presses++;
  changes = 0;
  if (!hasMoreToScroll) scrolls = 0;
  tell("press");
  // Some libraries change their tabs on mousedown.
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    const Type = type.startsWith("mouse") ? MouseEvent : PointerEvent;
    element.dispatchEvent(new Type(type, { bubbles: true, cancelable: true, composed: true, view: window }));
  }
}

// Ends the last press. Its control is pressed again only if it is of a kind that repeats, and brought something new.
function keepWhatWasReplaced() {
  if (!last) return;
  const { element, kind, copies, name, label, records } = last;
  pressWatch.disconnect();
  last = null;
  if (kind === "tab" || kind === "fold" || seenTexts.has(digest(pageText()))) spent.add(element), spentNames.add(name);
  const losses = records.filter((record) => record.type === "characterData" || record.removedNodes.length);
  const holderOf = ({ target }) => (target instanceof Element ? target : (target.host ?? parentOf(target)));
  for (const holder of new Set(losses.map(holderOf))) {
    if (!holder?.isConnected || !copies.has(holder) || element.contains(holder) || lists.get(holder)?.lost > 1) continue;
    const alive = new Set([...(holder.shadowRoot ?? holder).childNodes].filter((n) => n instanceof Element).map((n) => copies.get(n)));
    const earlier = [...copies.get(holder).childNodes].filter((copy) => !alive.has(copy) && !copy.isReplaced && textOf(copy) !== label);
    const gone = missingFrom(holder, earlier);
    // What a "load more" changes in one place is a counter or a spinner.
    if (kind !== "more" || gone.length > 1) replaced.set(holder, [...(replaced.get(holder) ?? []), ...gone]);
  }
}

// A teaser is not missing once the whole text is there.
function missingFrom(holder, copies) {
  const root = holder.shadowRoot ?? holder, whole = textOf(root), parts = new Set([...root.childNodes].map(textOf));
  return copies.filter((copy) => {
    const text = textOf(copy), teaser = /^(.+?) ?(?:…+|\.{3})/.exec(text)?.[1];
    return text && copy.nodeType !== Node.COMMENT_NODE && !parts.has(text) && !(teaser && whole.includes(teaser));
  });
}

// For snapshot.js: puts back what presses took from an element, and shows it if it is a tab's panel.
function addReplaced(element, copy) {
  if (!presses) return;
  const texts = new Set();
  for (const earlier of replaced.has(element) ? missingFrom(element, replaced.get(element)) : []) {
    if (texts.has(textOf(earlier))) continue;
    texts.add(textOf(earlier));
    copy.appendChild(earlier.cloneNode(true)).isReplaced = true;
    if (earlier.nodeType === Node.TEXT_NODE) copy.append(" ");
  }
  if (element.matches("[role=tabpanel], .tab-pane, .tab-panel, .layui-tab-item") && !element.checkVisibility()) {
    for (const name of ["hidden", "aria-hidden"]) copy.removeAttribute(name);
    copy.setAttribute("style", "display:block;opacity:1");
  }
}
