// Shows what a page's own scripts would have shown: text that fades in, and the panels of tabs and accordions.
// It needs covers.js.
const NO_PANEL = `${DIALOG}, nav, [role=navigation], [role=menu], [role=listbox], [role=alert], [role=tooltip],
  :is(header, footer):not(main *, article *)`;
const PANEL_NAME = /(?:^|[^a-z])(?:tab(?!le)|pane|collaps|accordion|answer)/i;
const SLIDE = /carousel|slide|swiper/i;
const MESSAGE_OR_SLIDE = new RegExp(`alert|error|success|empty|message|no-?result|${SLIDE.source}`, "i");

const namesOf = (element) => `${element.id} ${element.getAttribute("class") ?? ""}`;

function wayOfHiding(element) {
  const { display, opacity, visibility, contentVisibility } = getComputedStyle(element);
  if (display === "none" || (contentVisibility === "hidden" && element.hidden)) return "folded";
  if (isClipped(element, 10) && element.clientHeight < 3 && element.clientWidth > 3) return "folded";
  return opacity < 0.1 || visibility !== "visible" || isDrawnAway(element) ? "faded" : null;
}

// Shrunk to nothing, turned round or wiped, as an animation may begin.
function isDrawnAway(element) {
  const { transform, backfaceVisibility, clipPath } = getComputedStyle(element);
  const { a, b, c, d } = transform.startsWith("matrix") ? new DOMMatrix(transform) : { a: 1, b: 0, c: 0, d: 1 }, area = a * d - b * c;
  return Math.abs(area) < 0.01 || (area < 0 && backfaceVisibility === "hidden") || /^inset\(.*100%/.test(clipPath);
}

// The elements that no reader sees, outermost first. Those below one are looked at only if it is shown meanwhile.
function* unseen(root = document.documentElement) {
  for (const element of root.children) {
    if (element === document.head || takenAway.has(element) || element.matches(NO_TEXT)) continue;
    const way = wayOfHiding(element);
    if (way) yield [element, way];
    if (!way || !wayOfHiding(element)) yield* unseen(element);
  }
}

const fadeIn = (element) => force(element, { transition: "none", opacity: "1", visibility: "visible", transform: "none", "clip-path": "none" });

function unfold(element) {
  element.removeAttribute("hidden");
  element.removeAttribute("aria-hidden");
  if (getComputedStyle(element).display === "none") force(element, { display: "revert" });
  unclip(element);
  if (wayOfHiding(element)) fadeIn(element);
}

// A neighbour of the same kind, as one tab's panel is to the next.
function hasTwin(element) {
  const isAlike = (other) => other?.localName === element.localName && other.classList[0] === element.classList[0];
  const before = element.previousElementSibling, after = element.nextElementSibling;
  const beyond = element.classList[0] ? [before?.previousElementSibling, after?.nextElementSibling] : []; // past its tab
  return [before, after, ...beyond].some(isAlike);
}

function liesOnATwin(element) {
  const { left, top } = element.getBoundingClientRect();
  const isThere = (other) => other.getBoundingClientRect().left === left && other.getBoundingClientRect().top === top;
  const others = hasTwin(element) ? [...element.parentElement.children].slice(0, 50) : [];
  return others.some((other) => other !== element && other.offsetHeight && isThere(other) && !wayOfHiding(other));
}

// A menu, a slide or a tooltip lies over other things, and would cover them if it were shown. A headline is meant to.
function waitsToFadeIn(element) {
  if (isOutOfFlow(element)) return element.matches(`:is(h1, h2, :has(h1, h2)):not(${NO_PANEL})`) && !hasTwin(element) && !isLayer(element);
  if (liesOnATwin(element)) return false;
  return lettersOf(element).length > 2 || element.matches("img, :has(img)");
}

// What names a panel as the one that it opens, as a tab does.
function controlOf(panel) {
  const id = CSS.escape(panel.id), label = document.getElementById(panel.getAttribute("aria-labelledby"));
  const ways = `[aria-controls~="${id}"], [href$="#${id}"], [data-target="#${id}"], [data-bs-target="#${id}"], [data-tab="${id}"]`;
  return label ?? (id ? document.querySelector(ways) : null);
}

function followsAControl(element) {
  const before = element.previousElementSibling;
  return Boolean(before) && (before.matches("h2, h3, h4, h5, h6, dt, button, :has(button), [onclick]") || getComputedStyle(before).cursor === "pointer");
}

// A tab's or an accordion's text, unlike a hidden message, has something near it that would open it.
function isPanel(element) {
  if (element === document.body || element.closest(NO_PANEL) || element.querySelector(DIALOG) || lettersOf(element).length < 4) return false;
  if (element.matches("input:is([type=radio], [type=checkbox]) ~ *, input[type=radio] ~ * > *")) return false; // it needs no script
  if (element.matches("[role=tabpanel], [hidden=until-found]")) return !SLIDE.test(namesOf(element));
  const parent = element.parentElement, isNamed = PANEL_NAME.test(namesOf(element));
  if (isOutOfFlow(element)) return isNamed && hasTwin(element);
  if (controlOf(element)) return true;
  if (element.matches("span, b, em, i, strong") || MESSAGE_OR_SLIDE.test(namesOf(element))) return false;
  if (isNamed || PANEL_NAME.test(namesOf(parent))) return true;
  if (parent.childElementCount === 1 && element.checkVisibility()) return isPanel(parent); // as in a grid of no height
  if (element.closest("form")?.querySelector("input:not([type=hidden])") && !holdsThePage(element.closest("form"))) return false;
  return hasTwin(element) ? lettersOf(element).length >= 10 : followsAControl(element) && proseOf(element).length >= 10;
}

function showPanel(panel) {
  const control = controlOf(panel), isBeside = control && panel.previousElementSibling?.contains(control);
  unfold(panel);
  if (isOutOfFlow(panel)) {
    for (const other of panel.parentElement.children) if (hasTwin(other)) force(other, { position: "static" });
    force(panel, { position: "static" });
  }
  // Its box was made for one panel.
  for (let box = panel.parentElement, level = 0; box !== document.body && level < 3; box = box.parentElement, level++) {
    if (box.scrollHeight > box.clientHeight + 5 && !/auto|scroll/.test(getComputedStyle(box).overflowY)) unclip(box);
  }
  if (!control || isBeside || !lettersOf(control) || control.textContent.length > 100 || panel.contains(control)) return;
  const label = panel.insertBefore(document.createElement("div"), panel.firstChild);
  label.textContent = control.textContent;
  label.style.cssText = "margin:1em 0 .3em;font-weight:bold";
}

// As an anti-flicker style or `v-cloak` hides it.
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
    if (way === "faded" && waitsToFadeIn(element)) fadeIn(element);
    else if (element.contains(target) || (isPanel(element) && !isRepeat(element))) showPanel(element);
  }
  // An article that is cut short above "read more".
  for (const box of document.body.querySelectorAll("div, article, section")) {
    if (box.clientHeight > 50 && isClipped(box, 100) && !isOutOfFlow(box) && proseOf(box).length > 200 && !box.closest(NO_PANEL)) unclip(box);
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
  removeConsent();
  showHiddenPage();
  showHiddenParts();
  removeAllCovers();
}

// Style sheets and pictures change what covers what, so it looks again when they have come.
function revealWhenLoaded() {
  addEventListener("DOMContentLoaded", () => (useNoscript(), reveal()));
  addEventListener("load", reveal);
}
