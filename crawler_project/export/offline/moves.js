// A script may take the reader to another page only when the reader asks, and to the web only by a link's own address.
const nativeOpen = window.open.bind(window);
let isLeaving = false, leftAt = -Infinity; // whether the next navigation is ours, and when we last began one

const isThisPage = (url) => url.href.split("#")[0] === siteLocation().href.split("#")[0];
const isThisFile = (file) => nameOf(new URL(file.href)) === OWN_NAME;

function leave(how) {
  [isLeaving, leftAt] = [true, performance.now()];
  return how();
}

// As `onclick="location = 'https://…'"` does, or a menu of links.
function readerAskedFor(url) {
  const control = reader.hasActed && reader.target.closest("[onclick], a[href], select, option");
  const written = control && `${control.getAttribute("onclick")} ${control.getAttribute("href")} ${control.value}`;
  return Boolean(control) && written.includes(url.host + url.pathname.replace(/^\/$/, ""));
}

// A script wants to go somewhere, and `open` would do it. In a frame, it may show any saved page.
function go(address, open, { isInFrame = false } = {}) {
  const url = siteUrl(address), isAsked = reader.hasActed && calls.refusedAt < reader.actedAt;
  if (!isWeb(url)) {
    if (isAsked && url?.protocol !== "file:") open(address);
    return;
  }
  const decide = (file) => {
    if (isInFrame && file) return open(file.href);
    const isWanted = isAsked || (onlyLeadsOn() && calls.refusedAt < 0 && !(file && isThisFile(file)));
    if (file ? isWanted : readerAskedFor(url)) leave(() => open(file?.href ?? url.href));
    else if (isAsked && leadsToAPage(reader.target.closest("a[href]"))) calls.refusedAt = performance.now(); // a router's way failed
    else if (isWanted) tell("This leads out of the offline copy:", url.href);
  };
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", () => withFile(address, decide));
  else withFile(address, decide);
}

// What a script gets in place of `location`. `view` is this window, or another that it sends somewhere.
function standIn(view) {
  const isInFrame = view !== window && view !== top && view !== parent;
  const move = (replaces) => (given) => {
    const address = `${given}`, url = siteUrl(address);
    const open = (href) => (replaces || !reader.hasActed ? view.location.replace(href) : (view.location.href = href));
    if (view === window && url && isThisPage(url) && address.includes("#")) open(url.hash || "#");
    else go(address, open, { isInFrame });
  };
  const reload = () => reader.hasActed && leave(() => view.location.reload());
  const stand = { assign: move(false), replace: move(true), reload, toString: () => siteLocation().href };
  for (const name of ["href", "origin", "protocol", "host", "hostname", "port", "pathname", "search", "hash"]) {
    const changed = (value) => (name === "href" ? value : Object.assign(siteLocation(), { [name]: value }).href);
    const set = (value) => (name === "hash" ? (view.location.hash = value) : stand.assign(changed(value)));
    Object.defineProperty(stand, name, { enumerable: true, get: () => siteLocation()[name], set });
  }
  return stand;
}

// scripts.py writes `sitecrawl.at(x).location` for `x.location`, and `sitecrawl.as(location)` for `location`.
const here = standIn(window);
sitecrawl.as = (value) => (value === location ? here : value);
sitecrawl.at = (owner) => {
  const isView = owner === document || (owner && typeof owner === "object" && owner.window === owner);
  const stand = isView && (owner === window || owner === document ? here : standIn(owner));
  return stand ? { get location() { return stand; }, set location(address) { stand.assign(address); } } : owner;
};

// A file's address cannot change. If the reader asked for another page, its file is opened.
function keepHistory() {
  for (const name of ["pushState", "replaceState"]) {
    wrap(History.prototype, name, (native, self, [state, title, address]) => {
      const url = address == null ? null : siteUrl(`${address}`);
      native.call(self, state, title, url ? location.href.split("#")[0] + url.hash : null);
      if (!url || isThisPage(url) || url.origin !== here.origin) return;
      const isAnotherPage = name === "pushState" && reader.hasActed;
      if (isAnotherPage) withFile(url.href, (file) => file && !isThisFile(file) && leave(() => location.replace(file.href)));
      pageUrl = url.href;
    });
  }
  addEventListener("popstate", () => (pageUrl = guard.dataset.url));
  for (const name of ["URL", "documentURI"]) Object.defineProperty(document, name, { get: () => here.href });
}

// A script that gets no window may fail halfway, so one that is refused gets a dummy.
function openWindow(address, ...rest) {
  let opened = { closed: true, focus() {}, blur() {}, close() {}, location: {} };
  const open = (href) => (opened = nativeOpen(href, ...rest));
  if (reader.hasActed) address && address !== "about:blank" ? go(`${address}`, open) : open("");
  return opened;
}

function guardMoves() {
  keepHistory();
  window.open = openWindow;
  const { get: windowOf } = Object.getOwnPropertyDescriptor(HTMLIFrameElement.prototype, "contentWindow");
  Object.defineProperty(HTMLIFrameElement.prototype, "contentWindow", {
    get() {
      if (this.contentDocument?.URL === "about:blank") windowOf.call(this).open = openWindow;
      return windowOf.call(this);
    },
  });
  wrap(window, "alert", (native, self, values) => reader.hasActed && native.apply(window, values));
  // Old pages give their timers a string.
  const named = /(?<![\w$.])(?:(top|parent|window|self|document)\.)?location\b/g;
  const guarded = (work) => (typeof work === "string" ? work.replace(named, (_, owner = "window") => `sitecrawl.at(${owner}).location`) : work);
  wrap(window, "setTimeout", (native, self, [work, ...rest]) => native.call(window, guarded(work), ...rest));
  // For the moves that scripts.py could not see, as in `eval`.
  window.navigation?.addEventListener("navigate", (event) => {
    const staysOrIsLink = event.sourceElement?.matches("a, area, form, button, input") || nameOf(new URL(event.destination.url));
    const isAllowed = isLeaving || event.userInitiated || event.navigationType === "traverse" || (reader.hasActed && staysOrIsLink);
    isLeaving = false;
    if (!isAllowed && !event.destination.sameDocument) event.preventDefault();
  });
}
