// Tells when the page is quiet. This file and the others that scripts.py names run in an isolated world:
// they share the DOM with the page, but none of its globals or prototypes.
const TICK = 25; // ms
const EMPTY_PATIENCE = 1500; // ms for which a page with no text must be quiet
const MOST_CHANGES = 15; // with no request between; more is an animation

const pages = new Set(); // that the page tried to go to, or linked to for a while
const pushed = new Set(); // addresses that it gave itself
let calls = 0; // of fetch and XMLHttpRequest
let bodiesUnread = 0, hurried = 0, timers = 0, isDocsify = false, wasParsed = false;
let lastShape, changes = 0, lastCalls = 0, lastChange = 0, busyUntil = 0;

// A page can cancel a timer of ours by guessing its number, but not this.
const later = (ms) => new Promise((resolve) => AbortSignal.timeout(ms).addEventListener("abort", resolve));
const frame = () => Promise.race([new Promise(requestAnimationFrame), later(200)]);

// The other end is hooks.js.
const tell = (name) => performance.dispatchEvent(new Event(`sitecrawl-${name}`));
const hear = (name, listener) => performance.addEventListener(`sitecrawl-${name}`, (event) => listener(event.detail));
const timersWaiting = () => (tell("look"), timers);

function hurryTimers() {
  const before = hurried;
  if (calls === lastCalls) tell("hurry");
  return hurried > before;
}

function notePage(url) {
  if (url && pages.size < 100000 && URL.canParse(url, document.baseURI)) pages.add(new URL(url, document.baseURI).href);
}

function shadowRoots(root) {
  const own = [...root.querySelectorAll("*")].flatMap((element) => element.shadowRoot ?? []);
  return own.flatMap((shadow) => [shadow, ...shadowRoots(shadow)]);
}

const allRoots = () => [document, ...shadowRoots(document)];
const everywhere = (selector) => allRoots().flatMap((root) => [...root.querySelectorAll(selector)]);
const parentOf = (node) => node.parentElement ?? node.parentNode?.host;
const textOf = (node) => node.textContent.replace(/\s+/g, " ").trim();

function observe(observer) {
  for (const root of allRoots()) observer.observe(root, { subtree: true, childList: true, characterData: true });
}

// Clocks and counters change only digits.
function shape() {
  const body = document.body ?? document.documentElement;
  const roots = body ? [body, ...shadowRoots(body)] : [];
  return roots.map((root) => `${root.querySelectorAll("*").length} ${root.textContent.replace(/\d/g, "").length}`).join();
}

function isBusy() {
  const current = shape(), now = performance.now();
  const asked = calls > lastCalls, changed = current !== lastShape;
  if (changed) (lastChange = now), changes++;
  if (changed && asked) changes = 0;
  [lastCalls, lastShape] = [calls, current];
  const arriving = (bodiesUnread || document.readyState !== "complete") && now < lastChange + 1000;
  const loading = !isParsed() || formsOpen > 0 || now < busyUntil || arriving;
  return loading || (changed && changes < MOST_CHANGES);
}

// A document that a script has opened again is "loading" for ever.
const isParsed = () => wasParsed || document.readyState !== "loading";
const lacks = (selector) => Boolean(selector) && !everywhere(selector).length;

function lacksContent(selector, held) {
  if (selector) return lacks(selector);
  return allRoots().length === 1 && !document.body?.innerText.trim() && (held || performance.now() < EMPTY_PATIENCE);
}

// On a busy machine a request, or its answer, may still be on its way. Ours comes back after it.
const catchUp = (marker) => fetch(location.origin + marker).catch(() => {});

// One look at the page, taken while none of its requests is open but the `held` ones.
// Gives { snapshot } once it is quiet, or { control } for something to press. `moves` counts our scrolls and presses.
async function settle({ scriptBytes, selector, held, marker, click, mayPress }) {
  if (mayPress) press();
  const result = (found) => ({ ...found, moves: steps + presses });
  busyUntil = Math.max(busyUntil, performance.now() + Math.min(scriptBytes / 5000, 300));
  const callsKnown = mayPress ? lastCalls : calls;
  await frame();
  await later(TICK);
  // A timer that runs while the server holds a call is likely its time-out.
  if (isBusy() || (!held && calls === callsKnown && hurryTimers())) return result();
  if (awaitsRows) {
    await catchUp(marker);
    [awaitsRows, lastChange] = [false, performance.now()];
    return result();
  }
  // What RENDER_WAIT_FOR names may come only after a press.
  if ((await scrollsOn()) || lacksContent(click ? null : selector, held)) return result();
  await catchUp(marker);
  await frame();
  if (isBusy() || (mayPress && calls > callsKnown)) return result();
  const control = click && nextControl(click);
  return result(control ? { control } : lacks(selector) ? {} : { snapshot: findings({ selector, click }) });
}

// The page as it stands, with what is known to be missing from it.
function findings({ selector, click }) {
  tell("look");
  keepWhatWasReplaced();
  return {
    ...snapshot(),
    pages: [...pages].map(withAnchor),
    pushed: [...pushed].map(withAnchor),
    address: location.href,
    isParsed: isParsed(),
    lacksSelector: lacks(selector),
    scrolls: hasMoreToScroll ? MOST_SCROLLS : 0,
    presses: hasMoreToPress ? MOST_PRESSES : 0,
    unpressed: click ? null : loadMoreLabel(),
  };
}

hear("page", notePage);
hear("pushed", () => pushed.add(location.href));
hear("call", () => calls++);
hear("reading", (count) => (bodiesUnread += count));
hear("hurried", () => hurried++);
hear("timers", (count) => (timers = count));
hear("docsify", () => (isDocsify = true));
document.addEventListener("readystatechange", () => (wasParsed = isParsed()));
// Leaving would stop the page from loading.
navigation.addEventListener("navigate", (event) => {
  if (event.destination.sameDocument) return;
  if (!event.formData) notePage(event.destination.url);
  event.preventDefault();
});
globalThis.sitecrawl = { settle, findings, isParsed, prepareScreenshot };
