// Runs in every frame before the page's own scripts. It tells when the page is quiet, and keeps it from acting.
const TICK = 25; // ms
const EMPTY_PATIENCE = 1500; // ms for which a page with no text must be quiet
const LONGEST_TIMER = 10000; // ms; a later one is not content
const TIMER_TURNS = 24; // that one function is hurried; a turn that asks the network counts for eight
const MOST_CHANGES = 15; // with no request between; more is an animation
const MOST_SCROLLS = 30;

const native = { setTimeout, setInterval, clearTimeout, fetch, stringOf: Function.prototype.toString };
const later = (ms) => new Promise((resolve) => native.setTimeout.call(window, resolve, ms));
const pages = new Set();
const timers = new Map();
const turns = new Map();
let calls = 0; // of fetch and XMLHttpRequest
let bodiesUnread = 0;

function notePage(url) {
  try {
    if (url && pages.size < 100000) pages.add(new URL(url, document.baseURI).href);
  } catch {}
}

function restrain() {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];
  Object.assign(window, { alert() {}, print() {}, confirm: () => false, prompt: () => null, close() {} });
  window.open = (url) => (notePage(url), null);
  HTMLFormElement.prototype.submit = () => {};
  addEventListener("submit", (event) => event.preventDefault(), true);
  navigator.sendBeacon = () => true;
  // Leaving would stop the page from loading.
  window.navigation?.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument || window !== top) return;
    notePage(event.destination.url);
    event.preventDefault();
  });
  for (const name of ["pushState", "replaceState"]) {
    const change = history[name];
    history[name] = function (state, title, url) {
      if (name === "pushState") notePage(url);
      return change.apply(this, arguments);
    };
  }
}

function forgetEarlierPages() {
  try {
    if (window !== top) return;
    window.name = "";
    localStorage.clear();
    sessionStorage.clear();
    for (const [area, items] of Object.entries(givenStorage[location.origin] ?? {})) {
      for (const [name, value] of Object.entries(items)) window[area].setItem(name, value);
    }
    const open = IDBFactory.prototype.open;
    const fresh = new Set();
    IDBFactory.prototype.open = function (name) {
      if (!fresh.has(name)) this.deleteDatabase(name), fresh.add(name);
      return open.apply(this, arguments);
    };
  } catch {}
}

function watchTimers() {
  for (const name of ["setTimeout", "setInterval"]) {
    window[name] = function (work, delay = 0, ...rest) {
      if (typeof work !== "function") return native[name].call(window, work, delay);
      const run = () => {
        if (name === "setTimeout") window.clearTimeout(id);
        work.apply(window, rest);
      };
      const id = native[name].call(window, run, delay);
      if (delay <= LONGEST_TIMER) timers.set(id, { run, work, delay, due: performance.now() + +delay });
      return id;
    };
  }
  window.clearTimeout = window.clearInterval = (id) => {
    timers.delete(id);
    native.clearTimeout.call(window, id);
  };
}

function watchCalls() {
  window.fetch = function () {
    calls++;
    return native.fetch.apply(window, arguments);
  };
  const send = XMLHttpRequest.prototype.send;
  XMLHttpRequest.prototype.send = function () {
    calls++;
    return send.apply(this, arguments);
  };
  for (const name of ["json", "text", "arrayBuffer"]) {
    const read = Response.prototype[name];
    Response.prototype[name] = function () {
      bodiesUnread++;
      return read.call(this).finally(() => bodiesUnread--);
    };
  }
}

// Runs the timer that is due next, without the wait. One that keeps coming back is polling or an animation.
function hurryTimer() {
  for (const timer of [...timers.values()].sort((a, b) => a.due - b.due)) {
    const source = `${timer.delay} ${native.stringOf.call(timer.work)}`;
    const used = turns.get(source) ?? 0;
    if (used >= TIMER_TURNS) continue;
    const before = calls;
    timer.due += +timer.delay;
    try {
      timer.run();
    } catch {}
    turns.set(source, used + (calls > before ? 8 : 1));
    return true;
  }
  return false;
}

// Clocks and counters change only digits.
function shape() {
  const body = document.body ?? document.documentElement;
  const roots = [body, ...shadowRoots(body)];
  return roots.map((root) => `${root.querySelectorAll("*").length} ${root.textContent.replace(/\d/g, "").length}`).join();
}

function shadowRoots(root) {
  const own = [...root.querySelectorAll("*")].flatMap((element) => element.shadowRoot ?? []);
  return own.flatMap((shadow) => [shadow, ...shadowRoots(shadow)]);
}

let lastShape, shapeAtScroll;
let changes = 0, lastCalls = 0, scrolls = 0, lastChange = 0, busyUntil = 0;

const frame = () => Promise.race([new Promise(requestAnimationFrame), later(200)]);

// Goes to the end of the page and of each list in it, past what may wait to be seen.
async function scroll() {
  const page = document.scrollingElement ?? document.documentElement;
  const inner = [...document.querySelectorAll("body *")].filter(
    (box) => box.scrollHeight > box.clientHeight + 50 && /auto|scroll/.test(getComputedStyle(box).overflowY));
  let moved = false;
  for (const link of scrolls ? document.links : []) notePage(link.getAttribute("href")); // a long list drops its rows
  for (const box of [page, ...inner.slice(0, 10)]) {
    const end = box.scrollHeight - box.clientHeight;
    const step = Math.max(box.clientHeight, (end - box.scrollTop) / 40);
    for (let place = box.scrollTop; place < end - 1; moved = true) {
      box.scrollTo({ top: (place = Math.min(place + step, end)), behavior: "instant" });
      await frame();
    }
  }
  if (!moved) dispatchEvent(new Event("scroll")); // a list that is still short listens all the same
  return moved;
}

function isBusy() {
  const current = shape(), now = performance.now();
  const asked = calls > lastCalls, changed = current !== lastShape;
  if (changed) (lastChange = now), changes++;
  if (changed && asked) changes = 0;
  [lastCalls, lastShape] = [calls, current];
  const arriving = (bodiesUnread || document.readyState !== "complete") && now < lastChange + 1000;
  const loading = document.readyState === "loading" || now < busyUntil || arriving;
  return loading || (changed && changes < MOST_CHANGES);
}

// Runs timers until one changes the page or asks the network; gives whether any ran.
function hurryTimers() {
  let ran = 0;
  while (ran < TIMER_TURNS && calls === lastCalls && hurryTimer()) ran++;
  return ran > 0;
}

async function scrollsOn() {
  if (lastShape === shapeAtScroll || scrolls >= MOST_SCROLLS || changes >= MOST_CHANGES) return false;
  shapeAtScroll = lastShape;
  const waiting = timers.size, moved = await scroll();
  scrolls++;
  if (moved) changes = 0;
  return moved || timers.size > waiting || calls > lastCalls || shape() !== lastShape;
}

function lacksContent(selector, held) {
  const roots = [document, ...shadowRoots(document)];
  if (selector) return !roots.some((root) => root.querySelector(selector));
  return roots.length === 1 && !document.body?.innerText.trim() && (held || performance.now() < EMPTY_PATIENCE);
}

// One look at the page, taken while none of its requests is open but the `held` ones. Gives null until it is quiet.
async function settle({ scriptBytes, selector, held, marker }) {
  busyUntil = Math.max(busyUntil, performance.now() + Math.min(scriptBytes / 5000, 300));
  const callsKnown = calls;
  await frame();
  await later(TICK);
  // A timer that runs while the server holds a call is likely its time-out.
  if (isBusy() || (!held && calls === callsKnown && hurryTimers())) return null;
  if ((await scrollsOn()) || lacksContent(selector, held)) return null;
  // On a busy machine a request, or its answer, may still be on its way. Ours comes back after it.
  await native.fetch.call(window, location.origin + marker).catch(() => {});
  await frame();
  return isBusy() ? null : snapshot();
}

restrain();
forgetEarlierPages();
watchTimers();
watchCalls();
Object.defineProperty(window, "__sitecrawl", { value: { settle, snapshot } });
