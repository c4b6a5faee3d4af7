// Links and forms. A click always leads on, whatever the site's router makes of it.
const SEARCH_FIELD = `input:is([type=search], [name=q], [name=s], [name=wd], [name=query], [name^=keyword i],
  [name*=search i]):not([type=hidden], [type=submit], [type=button]), [role=search] input:is([type=text], :not([type]))`;
const KIWIX_BAR = ".kiwix"; // kiwix-serve may put its own links and search box into a page
const ROUTER_S_TURN = 400; // ms

const ownClicks = new WeakSet(); // the links that we are clicking
const isLink = (node) => node.matches?.(":is(a, area)[href]") && !node.closest(KIWIX_BAR);
const linkOf = (event) => event.composedPath().find(isLink);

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
}

// A script may have given the link the site's address. Gives whether the link is right now.
function relink(link) {
  const address = link.getAttribute("href"), file = needsNoFile(address) ? null : knownFile(address);
  if (file === undefined) return false;
  const href = file ? wayTo(file, address) : needsNoFile(address) ? address : (siteUrl(address)?.href ?? address);
  if (href !== address) setAttribute.call(link, "href", href);
  return true;
}

function onClick(event) {
  const link = linkOf(event);
  if (!link) return;
  if (!event.isTrusted && !ownClicks.has(link)) {
    if (refusesClick(link)) event.preventDefault();
  } else if (relink(link)) {
    followIfDead(link, event);
  } else {
    event.preventDefault();
    event.stopImmediatePropagation();
    findFile(link.getAttribute("href")).then(() => {
      ownClicks.add(link);
      link.dispatchEvent(new MouseEvent("click", event));
      ownClicks.delete(link);
    });
  }
}

function leadsToAPage(link) {
  const url = link && parsed(link.getAttribute("href"), OWN_FILE), name = nameOf(url);
  return name ? /\.x?html?$/.test(name) && name !== OWN_NAME : isWeb(url);
}

function inSight() {
  const media = [...document.querySelectorAll("img, iframe, video")].filter((element) => element.checkVisibility());
  return `${document.body?.innerText} ${media.length}`;
}

// The site's scripts may take a click to open a menu or a lightbox. If nothing comes in sight, or a call fails, we go on.
function followIfDead(link, event) {
  const url = parsed(link.getAttribute("href"), OWN_FILE), clickedAt = reader.actedAt;
  if (!leadsToAPage(link)) return;
  const before = inSight();
  const look = (isLast) => {
    if (!event.defaultPrevented || reader.actedAt !== clickedAt || leftAt >= clickedAt) return;
    const isDead = calls.refusedAt >= clickedAt || (isLast && inSight() === before);
    if (isDead) leave(() => nativeOpen(url.href, link.target || "_self"));
    else if (!isLast) setTimeout(look, ROUTER_S_TURN, true);
  };
  setTimeout(look, 50, false);
}

// A script's click on a link is judged as its other moves are.
function refusesClick(link) {
  const address = link.getAttribute("href");
  if (needsNoFile(address)) return !/^\s*(?:#|javascript:|$)/i.test(address) && !reader.hasActed;
  go(address, (href) => nativeOpen(href, link.target || "_self"));
  return true;
}

// The site's own page of results is kept if it is a plain file, since then its scripts do the search. Else ours does.
function submit(form) {
  const written = form.getAttribute("action") ?? "", local = parsed(written, OWN_FILE);
  const url = siteUrl(nameOf(local) ? local.href : written), field = form.querySelector(SEARCH_FIELD);
  const isGet = (form.getAttribute("method") ?? "get").toLowerCase() === "get";
  const isSearch = field && form.querySelectorAll("input:is([type=text], [type=password], [type=email]), textarea").length < 2;
  const open = (href) => leave(() => nativeOpen(href, form.getAttribute("target") || "_self"));
  withFile(`${url?.href.split(/[?#]/)[0]}?${new URLSearchParams(new FormData(form))}`, (file) => {
    const isOwnSearch = isGet && file && /search[^/]*\.html?$/i.test(url.pathname);
    if (isSearch && !isOwnSearch) open(`${ROOT}search.html?${new URLSearchParams({ q: field.value })}`);
    else if (isGet && file) open(file.href);
    else tell("This is an offline copy, so the form was not sent.");
  });
}

function onSubmit(event) {
  const form = event.target;
  if (event.defaultPrevented || form.closest(KIWIX_BAR) || form.getAttribute("method")?.toLowerCase() === "dialog") return;
  event.preventDefault();
  if (reader.hasActed) submit(form);
}

// For a middle click, and for "copy link".
function onPointerDown(event) {
  const link = linkOf(event);
  if (link && !relink(link)) findFile(link.getAttribute("href")).then(() => relink(link));
}

function listenToLinks() {
  watchReader();
  addEventListener("submit", onSubmit);
  addEventListener("click", onClick, true);
  addEventListener("pointerdown", onPointerDown, true);
}

function guardLinks() {
  showSiteAddresses();
  listenToLinks();
  // A document that is written anew has lost its listeners.
  for (const name of ["open", "write", "writeln"]) {
    wrap(Document.prototype, name, (native, self, values) => {
      const result = native.apply(self, values);
      listenToLinks();
      return result;
    });
  }
  wrap(HTMLFormElement.prototype, "submit", (native, form) => (form.closest(KIWIX_BAR) ? native.call(form) : reader.hasActed && submit(form)));
  // The click of a link that is not in the page reaches no listener of ours.
  const isStray = (link) => link && isLink(link) && !link.isConnected && refusesClick(link);
  wrap(HTMLElement.prototype, "click", (native, self) => isStray(self) || native.call(self));
  wrap(EventTarget.prototype, "dispatchEvent", (native, self, [event]) => !(event?.type === "click" && isStray(self)) && native.call(self, event));
}
