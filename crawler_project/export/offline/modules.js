// Browsers refuse modules from file://. So scripts.py marks them and their imports, and they are loaded as blobs.
const MODULE = "sitecrawl-module";
const IMPORT = /(["'])sitecrawl-import:(.*?)\1/g;

const modules = new Map(); // by URL, a promise of the URLs that it imports
const unmapped = {}; // by URL, the blobs that no import map has yet
const started = new WeakSet();
let moduleQueue = Promise.resolve(), inlineModules = 0;

function moduleUrl(name, base) {
  const maps = [...document.querySelectorAll('script[type="sitecrawl-importmap"]')].map((map) => JSON.parse(map.textContent));
  const imports = Object.assign({}, ...maps.flatMap((map) => [...Object.values(map.scopes ?? {}), map.imports]));
  const prefixes = Object.keys(imports).filter((key) => key === name || (key.endsWith("/") && name.startsWith(key)));
  const key = prefixes.sort().at(-1);
  return siteUrl(key ? imports[key] + name.slice(key.length) : base && !parsed(name) ? new URL(name, base).href : name).href;
}

async function prepareModule(url, source, base) {
  const imported = [];
  const linked = (await source).replace(IMPORT, (_, quote, name) => JSON.stringify(imported[imported.push(moduleUrl(name, base)) - 1]));
  unmapped[url] = URL.createObjectURL(new Blob([linked], { type: "text/javascript" }));
  return imported;
}

// Modules may import one another, so an import map links them once all are there.
async function importModule(url) {
  const graph = new Set([url]), fetched = (url) => prepareModule(url, contentOf(url).then((content) => content.text()), url);
  loadsOpen++;
  try {
    for (const member of graph) {
      if (needsNoFile(member)) continue;
      if (!modules.has(member)) modules.set(member, fetched(member));
      for (const other of await modules.get(member)) graph.add(other);
    }
    const map = Object.assign(document.createElement("script"), { type: "importmap", textContent: JSON.stringify({ imports: unmapped }) });
    for (const mapped in unmapped) delete unmapped[mapped];
    document.documentElement.appendChild(map).remove();
    return await import(url);
  } finally {
    loadsOpen--;
  }
}

async function urlOfScript(script) {
  const address = script.getAttribute("src");
  if (address) return script.dataset.sitecrawlUrl ?? siteUrl(address).href;
  const url = new URL(`?sitecrawl-inline=${++inlineModules}`, pageUrl).href;
  modules.set(url, prepareModule(url, script.textContent));
  return url;
}

// They run in order, but later than they would have, when the page may have loaded.
function runModule(script) {
  if (started.has(script)) return;
  started.add(script);
  const run = async () => {
    const { addEventListener: listen } = EventTarget.prototype;
    for (const target of [window, document]) {
      target.addEventListener = (type, listener, options) => {
        const isPast = type === "DOMContentLoaded" || (type === "load" && target === window && document.readyState === "complete");
        if (isPast && typeof listener === "function") setTimeout(() => listener.call(target, new Event(type)));
        else listen.call(target, type, listener, options);
      };
    }
    try {
      await importModule(await urlOfScript(script));
      script.dispatchEvent(new Event("load"));
    } finally {
      for (const target of [window, document]) delete target.addEventListener;
    }
  };
  moduleQueue = moduleQueue.then(run).catch(reportError);
}

sitecrawl.import = async (base, name) => importModule(moduleUrl(`${name}`, base));
sitecrawl.meta = (base) => ({ url: base || pageUrl, resolve: (name) => moduleUrl(name, base) });
