// The only code of ours that runs among the page's own, in every frame and before any of it.
// It keeps the page from acting, and tells settle.js of what the DOM does not show: timers, calls and addresses.
// A page may replace any global or any method. So what runs later uses only syntax and the functions taken here.
const LONGEST_TIMER = 10000; // ms; a later one is not content
const TIMER_TURNS = 24; // that one function is hurried; a turn that asks the network counts for eight
const MOST_ADDRESSES = 200; // changes of address; a flood of them would stall the whole browser

const { apply } = Reflect;
const { clearTimeout, performance, CustomEvent } = window;
const method = (native) => (self, ...values) => apply(native, self, values);
const getter = (type, name) => method(Object.getOwnPropertyDescriptor(type.prototype, name).get);
const dispatch = method(EventTarget.prototype.dispatchEvent);
const preventDefault = method(Event.prototype.preventDefault);
const sourceOf = method(Function.prototype.toString);
const replaceAll = method(String.prototype.replaceAll);
const then = method(Promise.prototype.then);
const has = method(WeakSet.prototype.has);
const add = method(WeakSet.prototype.add);
const now = performance.now.bind(performance);

// The events pass through `performance`, because document.open() drops the listeners of the window.
const tell = (name, detail) => dispatch(performance, new CustomEvent(`sitecrawl-${name}`, { __proto__: null, detail }));
const hear = (name, listener) => performance.addEventListener(`sitecrawl-${name}`, listener);

const timers = { __proto__: null };
const turns = { __proto__: null };
let calls = 0, presses = 0;

// Puts `replacement(native, self, arguments)` in the place of a method.
function wrap(owner, name, replacement) {
  const native = owner[name];
  owner[name] = function (...values) {
    return replacement(native, this, values);
  };
}

function restrain() {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];
  Object.assign(window, { alert() {}, print() {}, confirm: () => false, prompt: () => null, close() {} });
  window.open = (url) => (url && tell("page", `${url}`), null);
  // pager.js sends the form itself, if it has pressed a pager.
  HTMLFormElement.prototype.submit = function () {
    dispatch(this, new CustomEvent("sitecrawl-submit"));
  };
  addEventListener("submit", (event) => preventDefault(event), true);
  navigator.sendBeacon = () => true;
  let addresses = 0;
  for (const name of ["pushState", "replaceState"]) {
    wrap(History.prototype, name, (native, self, values) => {
      if (++addresses > MOST_ADDRESSES) return;
      apply(native, self, values);
      if (name === "pushState" && values[2]) tell("pushed");
    });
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
    const fresh = { __proto__: null }, remove = method(IDBFactory.prototype.deleteDatabase);
    wrap(IDBFactory.prototype, "open", (native, self, values) => {
      fresh[values[0]] ??= remove(self, values[0]);
      return apply(native, self, values);
    });
  } catch {}
}

// A closed shadow root is made open, so that we can read it. To the page it still looks closed.
function openShadowRoots() {
  const closed = new WeakSet(), rootOf = getter(Element, "shadowRoot");
  wrap(Element.prototype, "attachShadow", (native, self, values) => {
    if (values[0]?.mode !== "closed") return apply(native, self, values);
    const root = apply(native, self, [{ __proto__: values[0], mode: "open" }]);
    add(closed, root);
    return root;
  });
  const shown = (root) => (has(closed, root) ? null : root);
  Object.defineProperty(Element.prototype, "shadowRoot", { get() { return shown(rootOf(this)); } });
  Object.defineProperty(ShadowRoot.prototype, "mode", { get() { return shown(this) ? "open" : "closed"; } });
  for (const type of [Element, ShadowRoot]) {
    wrap(type.prototype, "setHTMLUnsafe", (native, self, values) => {
      if (typeof values[0] === "string") values[0] = replaceAll(values[0], 'shadowrootmode="closed"', 'shadowrootmode="open"');
      return apply(native, self, values);
    });
  }
}

// Both would be gone by the time that pictures.js reads them.
function keepPictures() {
  URL.revokeObjectURL = () => {};
  wrap(HTMLCanvasElement.prototype, "getContext", (native, self, values) => {
    if (values[0] !== "2d") values[1] = { ...values[1], preserveDrawingBuffer: true };
    return apply(native, self, values);
  });
}

function watchTimers() {
  const clear = (id) => {
    delete timers[id];
    clearTimeout(id);
  };
  for (const name of ["setTimeout", "setInterval"]) {
    const native = window[name], repeats = name === "setInterval";
    window[name] = function (work, delay = 0, ...rest) {
      if (typeof work !== "function") return native(work, delay);
      const run = () => {
        if (!repeats) clear(id);
        apply(work, window, rest);
      };
      const id = native(run, delay);
      if (delay <= LONGEST_TIMER) timers[id] = { run, work, delay, due: now() + +delay, presses };
      return id;
    };
  }
  window.clearTimeout = window.clearInterval = clear;
}

function watchCalls() {
  const counted = (native, self, values) => (calls++, tell("call"), apply(native, self, values));
  wrap(window, "fetch", (native, self, values) => counted(native, window, values));
  wrap(XMLHttpRequest.prototype, "send", counted);
  for (const name of ["json", "text", "arrayBuffer"]) {
    wrap(Response.prototype, name, (native, self, values) => {
      tell("reading", 1);
      const body = apply(native, self, values), done = () => tell("reading", -1);
      then(body, done, done);
      return body;
    });
  }
}

// A timer that keeps coming back is polling or an animation, and runs out of turns.
function nextTimer() {
  let next = null;
  for (const id in timers) {
    const timer = timers[id];
    timer.source ??= `${timer.presses} ${timer.delay} ${sourceOf(timer.work)}`;
    if ((turns[timer.source] ??= 0) < TIMER_TURNS && !(next?.due <= timer.due)) next = timer;
  }
  return next;
}

// Runs timers without their wait, until one asks the network.
function hurryTimers() {
  const before = calls;
  for (let ran = 0, timer; ran < TIMER_TURNS && calls === before && (timer = nextTimer()); ran++) {
    timer.due += +timer.delay;
    try {
      timer.run();
    } catch {}
    turns[timer.source] += calls > before ? 8 : 1;
    tell("hurried");
  }
}

restrain();
forgetEarlierPages();
openShadowRoots();
keepPictures();
watchTimers();
watchCalls();
hear("hurry", hurryTimers);
hear("press", () => presses++); // what a press sets going has turns of its own
hear("look", () => {
  let count = 0;
  for (const id in timers) count++;
  tell("timers", count);
  if (window.$docsify) tell("docsify");
});
