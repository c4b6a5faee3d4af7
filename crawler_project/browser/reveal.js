// Shows what a page's own scripts would have shown, and takes away what they would have taken away.
// It goes by computed styles, so it needs no site's class names. It presses nothing, and so agrees to nothing.
const CONSENT = /cookie|consent|gdpr|personal data|隐私|隱私|个人信息|個人資料/i;
const ANSWER = /^\W*(?:i )?(?:accept|agree|allow|reject|decline|got it|understand|ok(?:ay)?\b)|同意|接受|允[许許]|拒[绝絕]|知道了/i;
const DIALOG = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]";
const NO_PANEL = `${DIALOG}, nav, [role=navigation], [role=menu], [role=listbox], [role=alert], [role=tooltip],
  :is(header, footer):not(main *, article *)`;
const NO_TEXT = "script, style, template, noscript, svg, math, select, textarea";

const force = (element, styles) => {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value, "important");
};
const isOutOfFlow = (element) => /absolute|fixed/.test(getComputedStyle(element).position);
const isSeen = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
const lettersIn = (text) => text.replace(/[^\p{L}\p{N}]+/gu, "");

function* textNodes(root, leftOut = NO_TEXT) {
  const filter = (node) => (node instanceof Element && node.matches(leftOut) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT);
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, filter);
  while (walker.nextNode()) if (walker.currentNode instanceof Text) yield walker.currentNode;
}

const wordsOf = (root, leftOut) => Array.from(textNodes(root, leftOut), (node) => node.data).join(" ");
const lettersOf = (root, leftOut) => lettersIn(wordsOf(root, leftOut));
const proseOf = (root) => lettersOf(root, `${NO_TEXT}, a`);

// The outermost elements that stay in sight as the page scrolls.
function floating(root = document.body) {
  return [...root.children].flatMap((element) => {
    const { display, position } = getComputedStyle(element);
    if (display === "none" || element.matches(NO_TEXT)) return [];
    const floats = /fixed|sticky/.test(position) || element.matches(DIALOG);
    return floats && !element.querySelector("main, article, h1 ~ p ~ p") ? [element] : floating(element);
  });
}

function asksForConsent(box) {
  const names = [box, ...box.querySelectorAll("iframe")].map((e) => `${e.id} ${e.getAttribute("class")} ${e.title}`).join();
  if (/cookie|consent|gdpr/i.test(names)) return true;
  const buttons = [...box.querySelectorAll("button, a, input, [role=button], [onclick]")];
  const words = wordsOf(box, `${NO_TEXT}, a`), isDialog = box.matches(DIALOG) || Boolean(box.querySelector(DIALOG));
  if (isDialog && /cookie/i.test(words)) return buttons.length > 0;
  return CONSENT.test(words) && buttons.some((button) => ANSWER.test(button.textContent.trim() || button.value || ""));
}

function takeAway(box) {
  force(box, { display: "none" });
  for (const dialog of [box, ...box.querySelectorAll("dialog")]) if (dialog.matches("dialog:modal")) dialog.close();
}

function fillsWindow(element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return left < innerWidth * 0.1 && top < innerHeight * 0.15 && right > innerWidth * 0.9 && bottom > innerHeight * 0.85;
}

// What lies over the text that is in sight: a backdrop, or a preloader. A fixed background lies below it.
function coverOverText() {
  const covers = new Set();
  let samples = 0;
  for (const { data, parentElement: element } of textNodes(document.body)) {
    const { left, top, width, height } = data.trim() ? element.getBoundingClientRect() : {};
    if (!(width > 1 && top >= 0 && top < innerHeight) || !isSeen(element)) continue;
    let cover = document.elementFromPoint(Math.min(left + width / 2, innerWidth - 1), top + Math.min(height / 2, 8));
    while (cover && !cover.contains(element) && !(isOutOfFlow(cover) && fillsWindow(cover))) cover = cover.parentElement;
    if (cover && !cover.contains(element)) covers.add(cover);
    if (!element.closest(DIALOG) && ++samples >= 30) break;
  }
  const whole = covers.size && lettersOf(document.body).length;
  return [...covers].find((cover) => lettersOf(cover).length <= Math.max(whole / 2, 40));
}

function unlockScrolling() {
  for (const box of [document.documentElement, document.body]) {
    const { position, overflowY, pointerEvents } = getComputedStyle(box);
    if (position === "fixed" && box.scrollHeight > innerHeight) force(box, { position: "static" });
    if (/hidden|clip/.test(overflowY) && box.scrollHeight > innerHeight + 20) force(box, { "overflow-y": "auto" });
    if (pointerEvents === "none") force(box, { "pointer-events": "auto" });
  }
  for (const part of document.querySelectorAll("body > *, body > * > *, main")) {
    if (part.inert && !isOutOfFlow(part)) part.inert = false;
    if (getComputedStyle(part).filter.includes("blur") && proseOf(part)) force(part, { filter: "none" });
  }
}

// Takes away covers for as long as `mayGo` says so, each with the dialog that stands on it.
function removeCovers(mayGo) {
  for (let round = 0, cover; round < 5 && (cover = coverOverText()) && mayGo(cover); round++) {
    const above = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    const dialog = above && floating().find((box) => box.contains(above));
    if (dialog && !mayGo(dialog)) return;
    for (const box of [cover, dialog ?? cover]) takeAway(box);
    unlockScrolling();
  }
}

const isBlank = (box) => lettersOf(box).length <= 40 && !box.querySelector("input, button, a, iframe, video");

function removeConsent() {
  const dialogs = floating().filter(asksForConsent);
  dialogs.forEach(takeAway);
  if (!dialogs.length) return;
  removeCovers(isBlank);
  unlockScrolling();
}

// The elements that no reader sees, outermost first. Those below one are looked at only if it is shown meanwhile.
function* unseen(root = document.documentElement) {
  for (const element of root.children) {
    if (element === document.head || element.matches(NO_TEXT)) continue;
    const way = wayOfHiding(element);
    if (way) yield [element, way];
    if (!way || !wayOfHiding(element)) yield* unseen(element);
  }
}

function wayOfHiding(element) {
  const { display, opacity, visibility, overflowY, contentVisibility } = getComputedStyle(element);
  if (display === "none" || (contentVisibility === "hidden" && element.hidden)) return "folded";
  if (/hidden|clip/.test(overflowY) && element.clientHeight < 3 && element.clientWidth > 3 && element.scrollHeight > 10) return "folded";
  return opacity < 0.1 || visibility !== "visible" ? "faded" : null;
}

function fadeIn(element) {
  force(element, { transition: "none", opacity: "1", visibility: "visible", transform: "none" });
}

function unfold(element) {
  element.removeAttribute("hidden");
  element.removeAttribute("aria-hidden");
  if (getComputedStyle(element).display === "none") force(element, { display: "revert" });
  force(element, { transition: "none", height: "auto", "max-height": "none", overflow: "visible" });
  if (wayOfHiding(element)) fadeIn(element);
}

// A menu, a slide or a tooltip lies over other things, and would cover them if it were shown.
const waitsToFadeIn = (element) => !isOutOfFlow(element) && Boolean(lettersOf(element)[2] || element.matches("img, :has(img)"));

// What opens a panel, as a tab does.
function controlOf(panel) {
  const id = CSS.escape(panel.id), label = document.getElementById(panel.getAttribute("aria-labelledby"));
  const ways = `[aria-controls~="${id}"], :is([href$="#${id}"], [data-target="#${id}"], [data-bs-target="#${id}"], [data-tab="${id}"])`;
  return label ?? (id ? document.querySelector(ways) : null);
}

// A tab's or an accordion's text, unlike a hidden message, has something beside it that would open it.
function isPanel(element) {
  if (element === document.body || element.closest(NO_PANEL) || isOutOfFlow(element) || element.matches(`:has(${DIALOG})`) || !lettersOf(element)[3]) return false;
  // Radio buttons switch such tabs without any script.
  if (element.matches("input:is([type=radio], [type=checkbox]) ~ *, input[type=radio] ~ * > *")) return false;
  if (element.matches("[role=tabpanel], [hidden=until-found]") || controlOf(element)) return true;
  if (element.parentElement.childElementCount === 1 && element.checkVisibility() && isPanel(element.parentElement)) return true;
  const kind = (e) => `${e.localName} ${e.classList[0] ?? ""}`, before = element.previousElementSibling;
  const hasTwin = [before, element.nextElementSibling].some((e) => e && kind(e) === kind(element));
  const names = `${element.id} ${element.getAttribute("class")} ${element.parentElement.getAttribute("class")}`;
  if (/(?:^|[^a-z])(?:tab(?!le)|pane|collaps|accordion|answer)/i.test(names) || (hasTwin && element.classList[0])) return true;
  const opens = before && (before.matches("h2, h3, h4, h5, h6, dt, button, :has(button), [onclick]") || getComputedStyle(before).cursor === "pointer");
  return Boolean(opens || hasTwin) && !element.closest("form") && proseOf(element).length >= 10;
}

function showPanel(panel) {
  const control = controlOf(panel), isBeside = control && panel.previousElementSibling?.contains(control);
  unfold(panel);
  if (!control || isBeside || !lettersOf(control) || control.textContent.length > 100 || panel.contains(control)) return;
  const label = panel.insertBefore(document.createElement("div"), panel.firstChild);
  label.textContent = control.textContent;
  label.style.cssText = "margin:1em 0 .3em;font-weight:bold";
}

// As an anti-flicker style or `v-cloak` does.
function showHiddenPage() {
  const half = lettersOf(document.body).length / 2;
  for (const [element, way] of unseen()) {
    if (lettersOf(element).length > half && !element.matches(NO_PANEL)) (way === "faded" ? fadeIn : unfold)(element);
  }
}

function showHiddenParts() {
  const shown = lettersIn(document.body.innerText), target = document.getElementById(location.hash.slice(1));
  // A page may hold its text twice, for wide and for narrow screens.
  const isRepeat = (element) => !element.checkVisibility() && !controlOf(element) && shown.includes(lettersOf(element).slice(0, 300));
  for (const [element, way] of unseen()) {
    if (way === "faded" && (waitsToFadeIn(element) || element.contains(target))) fadeIn(element);
    else if (way === "folded" && (element.contains(target) || (isPanel(element) && !isRepeat(element)))) showPanel(element);
  }
  if (target && !scrollY) target.scrollIntoView();
}

// A browser that could run scripts ignores <noscript>.
function useNoscript() {
  for (const noscript of document.querySelectorAll("noscript")) {
    const holder = Object.assign(document.createElement("template"), { innerHTML: noscript.textContent });
    for (const meta of holder.content.querySelectorAll("meta")) meta.remove();
    noscript.replaceWith(holder.content);
  }
}

// For a page whose scripts will not run again.
function reveal() {
  if (!(document.body instanceof HTMLBodyElement)) return;
  showHiddenPage();
  removeConsent();
  showHiddenParts();
  const half = lettersOf(document.body).length / 2;
  floating().filter((box) => box.matches(DIALOG) && isOutOfFlow(box) && lettersOf(box).length < half).forEach(takeAway);
  removeCovers(() => true);
  unlockScrolling();
}

// Style sheets and pictures change what covers what, so it looks again when they have come.
function revealWhenLoaded() {
  addEventListener("DOMContentLoaded", () => (useNoscript(), reveal()));
  addEventListener("load", reveal);
}
