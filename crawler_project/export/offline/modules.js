// Browsers refuse modules from file://. So scripts.py marks them and their imports, and they are loaded as blobs.
const MODULE = "sitecrawl-module";
const INLINE = "sitecrawl-inline";
const LONGEST_MODULE = 3000; // ms for which one may keep the next waiting
const IMPORT = /(["'])sitecrawl-import:(.*?)\1/g;

const sources = new Map(), blobs = new Map(); // by URL: a promise of a module's text, and the blob of what is linked
const started = new WeakSet();
let moduleQueue = Promise.resolve(), inlineModules = 0;

function moduleUrl(name, base) {
  const maps = [...document.querySelectorAll('script[type="sitecrawl-importmap"]')].map((map) => JSON.parse(map.textContent));
  const imports = Object.assign({}, ...maps.flatMap((map) => [...Object.values(map.scopes ?? {}), map.imports]));
  const prefixes = Object.keys(imports).filter((key) => key === name || (key.endsWith("/") && name.startsWith(key)));
  const key = prefixes.sort().at(-1), isInFile = base && !base.includes(INLINE);
  return siteUrl(key ? imports[key] + name.slice(key.length) : isInFile && !parsed(name) ? new URL(name, base).href : name).href;
}

const sourceOf = (url) => sources.get(url) ?? sources.set(url, contentOf(url).then((content) => content.text())).get(url);

// By URL, the text of a module and of all that it imports.
async function graphOf(url, graph = new Map()) {
  if (graph.has(url) || blobs.has(url) || needsNoFile(url)) return graph;
  graph.set(url, "").set(url, await sourceOf(url));
  await Promise.all([...graph.get(url).matchAll(IMPORT)].map(([, , name]) => graphOf(moduleUrl(name, url), graph)));
  return graph;
}

// Gives a module's blob. One that is part of a cycle has none yet, so it keeps its URL, and is added to `cycles`.
function linked(url, graph, cycles, above = []) {
  if (above.includes(url)) return cycles.add(url), url;
  if (!blobs.has(url) && graph.has(url)) {
    const replacement = (_, quote, name) => JSON.stringify(linked(moduleUrl(name, url), graph, cycles, [...above, url]));
    const type = new URL(url).pathname.endsWith(".json") ? "application/json" : "text/javascript";
    blobs.set(url, URL.createObjectURL(new Blob([graph.get(url).replace(IMPORT, replacement)], { type })));
  }
  return blobs.get(url) ?? url;
}

async function importModule(url) {
  loadsOpen++;
  const cycles = new Set(), blob = linked(url, await graphOf(url).finally(() => loadsOpen--), cycles);
  if (cycles.size) {
    const imports = Object.fromEntries([...cycles].map((member) => [member, blobs.get(member)]));
    const map = Object.assign(document.createElement("script"), { type: "importmap", textContent: JSON.stringify({ imports }) });
    document.documentElement.appendChild(map).remove();
  }
  return import(blob);
}

function urlOfScript(script) {
  const address = script.getAttribute("src");
  if (address) return script.dataset.sitecrawlUrl ?? siteUrl(address).href;
  const url = new URL(`?${INLINE}=${++inlineModules}`, pageUrl).href;
  sources.set(url, script.textContent);
  return url;
}

// A deferred script that follows a module may need it, so pages.py puts it in the same queue.
function runDeferred(script) {
  const copy = document.createElement("script");
  for (const { name, value } of script.attributes) if (name !== "type") setAttribute.call(copy, name, value);
  script.after(copy);
  return new Promise((resolve) => ["load", "error"].forEach((type) => copy.addEventListener(type, resolve)));
}

function runModule(script) {
  if (started.has(script)) return;
  started.add(script);
  const run = async () => {
    if ("sitecrawlDeferred" in script.dataset) return runDeferred(script);
    await importModule(urlOfScript(script));
    script.dispatchEvent(new Event("load"));
  };
  const patience = () => new Promise((resolve) => setTimeout(resolve, LONGEST_MODULE));
  moduleQueue = moduleQueue.then(() => Promise.race([run().catch(reportError), patience()]));
}

// A browser runs modules before it says that the page has loaded, so those events wait for ours.
function holdLoadEvents() {
  let isHolding = false;
  const hold = (event) => {
    const target = event.type === "load" ? window : document;
    if (!event.isTrusted) return;
    for (const script of document.querySelectorAll(`script[type="${MODULE}"]`)) (isHolding = true), runModule(script);
    if (!isHolding) return;
    event.stopImmediatePropagation();
    moduleQueue = moduleQueue.then(() => target.dispatchEvent(new Event(event.type, { bubbles: event.bubbles })));
  };
  for (const type of ["DOMContentLoaded", "load"]) addEventListener(type, hold, true);
}

sitecrawl.import = async (base, name) => importModule(moduleUrl(`${name}`, base));
sitecrawl.meta = (base) => ({ url: base || pageUrl, resolve: (name) => moduleUrl(name, base) });
