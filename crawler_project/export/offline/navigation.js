// Only the reader leaves a page, and only the reader's click on an outside link leaves the copy.
const OPENS_SOMETHING = `[onclick], [aria-expanded], [aria-haspopup], [aria-controls], [role=button], [role=tab],
  [data-toggle], [data-bs-toggle], button`;
const SEARCH_FIELD = `input:is([type=search], [name=q], [name=s], [name=wd], [name=query], [name^=keyword i],
  [name*=search i]):not([type=hidden], [type=submit], [type=button]), [role=search] input:is([type=text], :not([type]))`;
const MOMENT = 1500; // ms after the reader's click or key in which a script acts for the reader

const nativeOpen = window.open.bind(window);
const nativeClick = (link, event) => EventTarget.prototype.dispatchEvent.call(link, new MouseEvent("click", event));
const ownClicks = new WeakSet(); // the links that we are clicking
let lastAct = -Infinity, lastTarget = null, isLeaving = false;

const readerHasActed = () => performance.now() - lastAct < MOMENT;
const isThisPage = (url) => url.href.split("#")[0] === siteLocation().href.split("#")[0];

// A page with next to no text is there to send its reader on.
const onlyLeadsOn = () => document.readyState !== "loading" && (!document.body || proseOf(document.body).length < 60);

// As `onclick="location = 'https://…'"` does, or a menu of links.
function readerAskedFor(url) {
  const control = readerHasActed() && lastTarget?.closest?.("[onclick], a[href^='javascript:'], select, option");
  return Boolean(control) && `${control.getAttribute("onclick")} ${control.getAttribute("href")} ${control.value}`.includes(url.host + url.pathname.replace(/^\/$/, ""));
}

// A script wants to go somewhere. `open` takes the reader there.
function go(address, open) {
  const url = siteUrl(address), hasActed = readerHasActed();
  if (!isWeb(url)) return void (hasActed && url?.protocol !== "file:" && open(address));
  const leave = (href) => ((isLeaving = true), open(href));
  const decide = () =>
    withFile(address, (file) => {
      if (file && nameOf(new URL(file.href)) === OWN_NAME && !hasActed) return;
      if (file ? hasActed || onlyLeadsOn() : readerAskedFor(url)) leave(file?.href ?? url.href);
      else if (hasActed || onlyLeadsOn()) tell("This leads out of the offline copy:", url.href);
    });
  document.readyState === "loading" ? addEventListener("DOMContentLoaded", decide) : decide();
}

function tell(words, href) {
  const note = document.createElement("div"), link = Object.assign(document.createElement("a"), { textContent: href ?? "" });
  note.style.cssText = `all:initial;position:fixed;z-index:2147483647;left:12px;bottom:12px;max-width:80vw;padding:10px 14px;
    border-radius:8px;font:14px/1.4 system-ui,sans-serif;overflow-wrap:anywhere;color:#fff;background:#1d2430`;
  link.style.cssText = "all:unset;text-decoration:underline;cursor:pointer";
  if (href) link.href = href;
  Object.assign(note, { role: "status" }).append(`${words} `, link);
  document.documentElement.append(note);
  if (!onlyLeadsOn()) setTimeout(() => note.remove(), 8000);
}

// What a script gets in place of `location`. `view` is this window, or another that it sends somewhere.
function standIn(view) {
  const move = (how) => (address) => {
    const url = siteUrl(`${address}`), isAnchor = view === window && url && isThisPage(url) && `${address}`.includes("#");
    if (isAnchor) location[how](url.hash || "#");
    else go(`${address}`, (href) => (how === "replace" || !readerHasActed() ? view.location.replace(href) : (view.location.href = href)));
  };
  const reload = () => readerHasActed() && location.reload();
  const stand = { assign: move("assign"), replace: move("replace"), reload, toString: () => siteLocation().href };
  for (const name of ["href", "origin", "protocol", "host", "hostname", "port", "pathname", "search", "hash"]) {
    const changed = (value) => (name === "href" ? value : Object.assign(siteLocation(), { [name]: value }).href);
    const set = (value) => (name === "hash" ? (location.hash = value) : stand.assign(changed(value)));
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

// Scripts compare these with `location`, to tell a tab from a link, or an outside link from the site's own.
function showSiteAddresses() {
  const { get: hrefOf } = Object.getOwnPropertyDescriptor(HTMLAnchorElement.prototype, "href");
  const addressOf = (link) => {
    const written = link.getAttribute("href"), name = nameOf(parsed(hrefOf.call(link)));
    if (written === null || !name || /^[/?]/.test(written)) return written === null ? null : siteUrl(written);
    const url = siteUrl(hrefOf.call(link)), key = url?.href.split("#")[0];
    if (FILES.shards && /~[a-z2-7]{12}\b/.test(name) && !files.get(key)) files.set(key, [name]); // so that it leads back
    return url;
  };
  for (const name of ["href", "origin", "protocol", "host", "hostname", "port", "pathname"]) {
    Object.defineProperty(HTMLAnchorElement.prototype, name, { get() { return addressOf(this)?.[name] ?? ""; } });
  }
  HTMLAnchorElement.prototype.toString = function () { return this.href; };
  for (const name of ["URL", "documentURI"]) Object.defineProperty(document, name, { get: () => here.href });
}

// A file's address cannot change. If the reader asked for another page, a router gets no chance to fail at drawing it.
function keepHistory() {
  for (const name of ["pushState", "replaceState"]) {
    wrap(History.prototype, name, (native, self, [state, title, address]) => {
      const url = address == null ? null : siteUrl(`${address}`);
      native.call(self, state, title, url ? location.href.split("#")[0] + url.hash : null);
      if (!url || isThisPage(url) || url.origin !== here.origin) return;
      const isAnotherPage = name === "pushState" && readerHasActed() && url.pathname !== here.pathname;
      if (isAnotherPage) withFile(url.href, (file) => file && ((isLeaving = true), location.replace(file.href)));
      pageUrl = url.href;
    });
  }
  addEventListener("popstate", () => (pageUrl = guard.dataset.url));
}

const linkOf = (event) => event.composedPath().find((node) => node.matches?.(":is(a, area)[href]"));

// A script may have given the link the site's address. Gives whether the link is right now.
function relink(link) {
  const address = link.getAttribute("href"), file = needsNoFile(address) ? null : knownFile(address);
  if (file === undefined) return false;
  const isRight = needsNoFile(address) || (file && nameOf(parsed(address, OWN_FILE)) === nameOf(new URL(file.href)));
  if (!isRight) setAttribute.call(link, "href", file?.href ?? siteUrl(address)?.href ?? address);
  return true;
}

function onClick(event) {
  const link = linkOf(event);
  if (!link) return;
  const stop = () => (event.preventDefault(), event.stopImmediatePropagation());
  const again = () => (ownClicks.add(link), nativeClick(link, event), ownClicks.delete(link));
  if (!ownClicks.has(link) && !event.isTrusted) return void (refusesClick(link) && event.preventDefault());
  if (!relink(link)) return stop(), void findFile(link.getAttribute("href")).then(again);
  // The site's router must not see a plain link to another page, but its menus and lightboxes must see theirs.
  const name = nameOf(parsed(link.getAttribute("href"), OWN_FILE)), control = event.composedPath()[0].closest(OPENS_SOMETHING);
  if (/\.x?html?$/.test(name) && name !== OWN_NAME && !link.contains(control)) event.stopImmediatePropagation();
}

// A script's click on a link is judged as its other moves are.
function refusesClick(link) {
  const address = link.getAttribute("href");
  if (needsNoFile(address)) return !/^\s*(?:#|javascript:|$)/i.test(address) && !readerHasActed();
  go(address, (href) => nativeOpen(href, link.target || "_self"));
  return true;
}

// The site's own page of results is kept if it is a plain file, since then its scripts do the search. Else ours does.
function onSubmit(form, event) {
  const isGet = (form.getAttribute("method") ?? "get").toLowerCase() === "get", field = form.querySelector(SEARCH_FIELD);
  if (form.getAttribute("method")?.toLowerCase() === "dialog") return;
  event?.preventDefault();
  if (!readerHasActed()) return;
  const written = form.getAttribute("action") ?? "", local = parsed(written, OWN_FILE);
  const query = `?${new URLSearchParams(new FormData(form))}`, url = siteUrl(nameOf(local) ? local.href : written);
  const isSearch = field && form.querySelectorAll("input:is([type=text], [type=password], [type=email]), textarea").length < 2;
  withFile(`${url?.href.split(/[?#]/)[0]}${query}`, (file) => {
    const isOwnSearch = isGet && file && written && /search[^/]*\.html?$/i.test(url.pathname);
    if (isSearch && !isOwnSearch) location.href = `${ROOT}search.html?${new URLSearchParams({ q: field.value })}`;
    else if (isGet && file) location.href = file.href;
    else tell("This is an offline copy, so the form was not sent.");
  });
}

function watchReader() {
  for (const type of ["click", "keydown", "change", "touchend"]) {
    addEventListener(type, (event) => event.isTrusted && ([lastAct, lastTarget] = [performance.now(), event.target]), true);
  }
  addEventListener("submit", (event) => event.defaultPrevented || onSubmit(event.target, event));
}

function guardNavigation() {
  addEventListener("click", onClick, true);
  // For a middle click, and for "copy link".
  addEventListener("pointerdown", (event) => {
    const link = linkOf(event);
    if (link && !relink(link)) findFile(link.getAttribute("href")).then(() => relink(link));
  }, true);
  HTMLFormElement.prototype.submit = function () { onSubmit(this); };
  // The click of a link that is not in the page reaches no listener of ours.
  const isStray = (link) => link.matches?.(":is(a, area)[href]") && !link.isConnected && refusesClick(link);
  wrap(HTMLElement.prototype, "click", (native, self) => isStray(self) || native.call(self));
  wrap(EventTarget.prototype, "dispatchEvent", (native, self, [event]) => !(event?.type === "click" && self && isStray(self)) && native.call(self, event));
  window.open = (address, ...rest) => (address && readerHasActed() && go(`${address}`, (href) => nativeOpen(href, ...rest)), null);
  wrap(window, "alert", (native, self, values) => readerHasActed() && native.apply(window, values));
  // For the moves that scripts.py could not see, as in `eval`.
  window.navigation?.addEventListener("navigate", (event) => {
    const url = new URL(event.destination.url), isLink = event.sourceElement?.matches("a, area");
    const isOurs = isLeaving || event.userInitiated || event.navigationType === "traverse" || (readerHasActed() && (isLink || nameOf(url)));
    isLeaving = false;
    if (!isOurs && !event.destination.sameDocument) event.preventDefault();
  });
}
