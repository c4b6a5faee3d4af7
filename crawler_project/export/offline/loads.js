// What the site's scripts load comes from the copy. The page's security policy stops whatever gets past this.
const LOADING = {
  src: [HTMLImageElement, HTMLScriptElement, HTMLIFrameElement, HTMLSourceElement, HTMLMediaElement, HTMLEmbedElement],
  srcset: [HTMLImageElement, HTMLSourceElement],
  href: [HTMLLinkElement],
  poster: [HTMLVideoElement],
};
const OBSTACLE = /^(?:crossorigin|integrity)$/i; // file:// fails the first, and a rewritten file the second
const latest = new WeakMap(); // by element, the values that wait for a look-up

const needsNoFile = (address) => /^\s*(?:$|#|(?!https?:|file:)[a-z][\w+.-]*:)/i.test(address);

// An address that already leads to its file stays as it is, since scripts read it back.
const wayTo = (file, address) => (nameOf(parsed(address, OWN_FILE)) === nameOf(new URL(file.href)) ? address : file.href);

function load(element, name, address) {
  const waiting = latest.get(element) ?? latest.set(element, {}).get(element);
  const set = (value) => waiting[name] === address && setAttribute.call(element, name, value);
  waiting[name] = address;
  if (needsNoFile(address)) set(address);
  else if (name === "srcset") savedSources(address).then(set);
  else if (element.type === "module") setAttribute.call(element, "type", MODULE), set(address);
  else if (element.rel === "modulepreload") set("data:text/javascript,");
  else withFile(address, (file) => set(file ? wayTo(file, address) : element instanceof HTMLIFrameElement ? "about:blank" : NOWHERE));
}

async function savedSources(srcset) {
  const sources = [...srcset.matchAll(/([^\s,]\S*?)(?:,(?=\s)|(\s+[^,]*),?|$)/g)];
  const found = await Promise.all(sources.map(([, address]) => (needsNoFile(address) ? { href: address } : findFile(address))));
  return sources.flatMap(([, , size = ""], n) => (found[n] ? found[n].href + size : [])).join(", ");
}

function loadFromTheCopy() {
  for (const [name, types] of Object.entries(LOADING)) {
    for (const { prototype } of types) {
      Object.defineProperty(prototype, name, { set(value) { load(this, name, `${value}`); } });
      for (const other of Object.keys(prototype).filter((key) => OBSTACLE.test(key))) Object.defineProperty(prototype, other, { set() {} });
    }
  }
  wrap(Element.prototype, "setAttribute", (native, self, [name, value]) => {
    if (OBSTACLE.test(name)) return;
    const isLoad = Object.hasOwn(LOADING, name) && LOADING[name].some((type) => self instanceof type);
    return isLoad ? load(self, name, `${value}`) : native.call(self, name, value);
  });
}

// Markup is mended before the browser sees it. From file://, `//host/x` would name a network drive.
function savedMarkup(markup) {
  if (typeof markup !== "string") return markup;
  const loads = /(<(?:img|script|iframe|link|source|video|audio|embed)\s(?:[^<>]*?\s)?(?:src|href)=["']?)([^\s"'<>]+)/gi;
  const obstacles = /(?<=<(?:img|script|link)\s[^<>]{0,500})\b(?=(?:crossorigin|integrity)[\s=>])/gi;
  return (/crossorigin|integrity/i.test(markup) ? markup.replace(obstacles, "data-") : markup).replace(loads, (whole, start, written) => {
    const address = written.replaceAll("&amp;", "&"), file = !needsNoFile(address) && knownFile(address);
    return start + (file ? wayTo(file, written) : written.replace(/^\/\//, "https://"));
  });
}

function mendMarkup() {
  for (const name of ["write", "writeln"]) {
    wrap(Document.prototype, name, (native, self, values) => native.apply(self, values.map(savedMarkup)));
  }
  wrap(Element.prototype, "insertAdjacentHTML", (native, self, [place, markup]) => native.call(self, place, savedMarkup(markup)));
  const { set } = Object.getOwnPropertyDescriptor(Element.prototype, "innerHTML");
  Object.defineProperty(Element.prototype, "innerHTML", { set(markup) { set.call(this, savedMarkup(markup)); } });
  addEventListener("error", ({ target: image }) => {
    const address = image instanceof HTMLImageElement && image.getAttribute("src");
    if (address && !address.startsWith(ROOT)) withFile(address, (file) => file && setAttribute.call(image, "src", file.href));
  }, true);
}

// The pictures and fonts in a `style` attribute, or in a <style>.
function mendStyle(element) {
  const isSheet = element instanceof HTMLStyleElement;
  const read = () => (isSheet ? element.textContent : (element.getAttribute("style") ?? ""));
  for (const [written, , address] of read().matchAll(/url\(\s*(["']?)(.*?)\1\s*\)/g)) {
    if (needsNoFile(address) || address.startsWith(ROOT)) continue;
    withFile(address, (file) => {
      if (!file || wayTo(file, address) === address) return;
      const css = read().replace(written, () => `url("${file.href}")`);
      Object.assign(isSheet ? element : element.style, isSheet ? { textContent: css } : { cssText: css });
    });
  }
}

// For what no setter shows.
function watchAdditions() {
  const mend = (root) => {
    for (const element of [root, ...root.querySelectorAll(`style, [style*="url("], script[type="${MODULE}"]`)]) {
      element.type === MODULE ? runModule(element) : mendStyle(element);
    }
  };
  mend(document.documentElement);
  new MutationObserver((records) => {
    for (const { type, target, addedNodes } of records) {
      if (type === "attributes" || target instanceof HTMLStyleElement) mendStyle(target);
      else for (const node of addedNodes) if (node instanceof Element) mend(node);
    }
  }).observe(document, { subtree: true, childList: true, attributeFilter: ["style"] });
}
