// Takes away what lies over a page: consent dialogs, preloaders and backdrops. It presses nothing, so it agrees to nothing.
// Like reveal.js, it goes by computed styles, and needs no site's class names.
const DIALOG = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]";
const NO_TEXT = "script, style, template, noscript, svg, math, select, textarea";
const BUTTON = "button, input:is([type=button], [type=submit]), [role=button], [onclick], a:is([href='#'], [href^=javascript], :not([href]))";
const PRIVACY = /consent|gdpr|personal data|隐私|隱私|个人信息|個人資料/i;
const ANSWER = /^\W*(?:(?:i )?(?:accept|agree|allow|reject|decline|got it|understand|ok|okay)(?: |\W*$)|我?不?(?:同意|接受|允[许許]|拒[绝絕]|知道了))/i;
const LONGEST_LABEL_OF_ANSWER = 30, MOST_LINKS_OF_NOTICE = 6, MOST_LETTERS_OF_NOTICE = 400, MOST_LETTERS_OF_BLANK = 40;

const takenAway = new WeakSet();

const force = (element, styles) => {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value, "important");
};
const isOutOfFlow = (element) => /absolute|fixed/.test(getComputedStyle(element).position);
const isClipped = (element, by) => /hidden|clip/.test(getComputedStyle(element).overflowY) && element.scrollHeight > element.clientHeight + by;
const unclip = (element) => force(element, { transition: "none", height: "auto", "max-height": "none", overflow: "visible" });
const lettersIn = (text) => text.replace(/[^\p{L}\p{N}]+/gu, "");

function wordsOf(root, leftOut = NO_TEXT) {
  const filter = (node) => (node instanceof Element && node.matches(leftOut) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT);
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, filter), pieces = [];
  while (walker.nextNode()) if (walker.currentNode instanceof Text) pieces.push(walker.currentNode.data);
  return pieces.join(" ");
}

const lettersOf = (root, leftOut) => lettersIn(wordsOf(root, leftOut));
const proseOf = (root) => lettersOf(root, `${NO_TEXT}, a`);
const holdsThePage = (box) => lettersOf(box).length > Math.max(lettersOf(document.body).length / 2, MOST_LETTERS_OF_BLANK);
const isBlank = (box) => lettersOf(box).length <= MOST_LETTERS_OF_BLANK && !box.querySelector("input, button, a, iframe, video, h1, h2");

// The outermost elements that stay in sight as the page scrolls, but for a frame around the whole page.
function floating(root = document.body) {
  return [...root.children, ...(root.shadowRoot?.children ?? [])].flatMap((element) => {
    const { display, position } = getComputedStyle(element);
    if (display === "none" || element.matches(NO_TEXT)) return [];
    const floats = /fixed|sticky/.test(position) || element.matches(DIALOG);
    return floats && !element.querySelector("main, article") ? [element] : floating(element);
  });
}

// The button tells what a notice is. In another language, the word "cookie" in a box that is fixed to the window does.
function asksForConsent(box) {
  const labels = (selector) => [...box.querySelectorAll(selector)].map((button) => button.textContent.trim() || button.value || "");
  const isAnswer = (label) => label.length < LONGEST_LABEL_OF_ANSWER && ANSWER.test(label);
  const words = wordsOf(box, `${NO_TEXT}, a, button, h1, h2, h3, h4`), namesCookies = /cookie/i.test(words);
  const isNotice = box.matches(DIALOG) || (getComputedStyle(box).position === "fixed" && !box.closest("main, article, aside"));
  if (namesCookies && isNotice && labels(BUTTON).length) return true;
  return (namesCookies || PRIVACY.test(words)) && labels(`${BUTTON}, a`).some(isAnswer);
}

// The whole box, unless it also holds a menu or the page.
function consentIn(box) {
  const names = [box, ...box.querySelectorAll("iframe")].map((e) => `${e.id} ${e.getAttribute("class")} ${e.title}`).join();
  const isNamed = /cookie|consent|gdpr/i.test(names) && box.querySelector(`${BUTTON}, a, iframe`), asks = asksForConsent(box);
  if (!isNamed && !asks && ![...box.querySelectorAll(DIALOG)].some(asksForConsent)) return null;
  const hasMenu = box.querySelector("nav") || box.querySelectorAll("a[href]:not([href^='#'])").length > MOST_LINKS_OF_NOTICE;
  const isShared = box.matches("header") || (hasMenu && !box.querySelector(DIALOG)) || holdsThePage(box);
  if (box.matches(DIALOG) || !isShared) return box;
  const inner = [...box.children].find(asksForConsent);
  // On a short page, a notice may well have most of the text.
  return inner ? consentIn(inner) : asks && !hasMenu && lettersOf(box).length < MOST_LETTERS_OF_NOTICE ? box : null;
}

function takeAway(box) {
  force(box, { display: "none" });
  takenAway.add(box);
  for (const dialog of [box, ...box.querySelectorAll("dialog")]) if (dialog.matches("dialog:modal")) dialog.close();
}

function shareOfWindow(element) {
  const { width, height } = element.getBoundingClientRect();
  return (width * height) / (innerWidth * innerHeight);
}

// It fills much of the window, as half of a curtain does. What is placed within the page is a part of it.
function isLayer(element) {
  const { position } = getComputedStyle(element);
  const isOnThePage = position === "absolute" && element.offsetParent === document.body && isBlank(element);
  return (position === "fixed" || isOnThePage) && shareOfWindow(element) > 0.4;
}

const hasContent = (element) => element.matches("img, video") || [...element.childNodes].some((node) => node instanceof Text && node.data.trim());

// A fixed background has nothing below it, a side panel only a margin, and a slide other slides.
function coverAt(x, y) {
  const [top, ...below] = document.elementsFromPoint(x, y);
  let layer = top;
  while (layer && !isLayer(layer)) layer = layer.parentElement;
  if (!layer || holdsThePage(layer) || layer.matches("header, :has(nav)")) return null;
  const others = below.filter((element) => !element.contains(layer) && !layer.contains(element));
  const hidesSomething = others.some(hasContent) || (others.length > 0 && shareOfWindow(layer) > 0.9);
  return hidesSomething && (isBlank(layer) || !others.some(isLayer) || layer.querySelector("button")) ? layer : null;
}

// Takes away the covers that `mayGo`, each with the dialog that stands on it.
function removeCovers(mayGo) {
  const points = [0.5, 0.25, 0.75].flatMap((x) => [20, 45, 100, innerHeight / 2].map((y) => [x * innerWidth, y]));
  for (const point of [...points, ...points]) {
    const cover = coverAt(...point), middle = cover && document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    const boxes = cover ? [cover, ...floating().filter((box) => box.contains(middle) && !holdsThePage(box))] : [];
    if (!boxes.length || !boxes.every(mayGo)) continue;
    boxes.forEach(takeAway);
    unlockScrolling();
  }
}

// As `body.loading::before` is.
function removeDrawnCovers() {
  for (const box of ["html", "body"]) {
    for (const part of ["::before", "::after"]) {
      const { content, position, zIndex, height } = getComputedStyle(document.querySelector(box), part);
      if (content === "none" || position !== "fixed" || !(zIndex > 0) || parseFloat(height) < innerHeight / 2) continue;
      document.head.appendChild(document.createElement("style")).textContent = `${box}${part} { display: none !important }`;
    }
  }
}

function unlockScrolling() {
  for (const box of [document.documentElement, document.body]) {
    const { position, overflowY, pointerEvents } = getComputedStyle(box);
    if (position === "fixed" && box.scrollHeight > innerHeight) force(box, { position: "static" });
    if (/hidden|clip/.test(overflowY) && box.scrollHeight > innerHeight + 20) force(box, { "overflow-y": "auto" });
    if (pointerEvents === "none") force(box, { "pointer-events": "auto" });
  }
  for (const part of document.querySelectorAll("body > *, body > * > *, main")) {
    if (isClipped(part, 100) && part.clientHeight > innerHeight / 2 && holdsThePage(part)) unclip(part);
    if (part.inert && !isOutOfFlow(part)) part.inert = false;
    if (getComputedStyle(part).filter.includes("blur") && proseOf(part)) force(part, { filter: "none" });
  }
}

function removeConsent() {
  const notices = floating().map(consentIn).filter(Boolean);
  if (!notices.length) return;
  notices.forEach(takeAway);
  unlockScrolling();
  removeCovers(isBlank);
}

function removeAllCovers() {
  floating().filter((box) => box.matches(DIALOG) && isOutOfFlow(box) && !holdsThePage(box)).forEach(takeAway);
  unlockScrolling();
  removeCovers(() => true);
  removeDrawnCovers();
}
