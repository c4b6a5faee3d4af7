// The guard runs first in each page of a mirror. It is this file, the other scripts that runtime.py names, and FILES.
// The site's scripts see the site's addresses, as they did on the web. Each is turned into its file when it is used.
const guard = document.currentScript;
const OWN_FOLDER = new URL(".", guard.src).href, ROOT = new URL("..", guard.src).href;
const OWN_FILE = location.href.split(/[?#]/)[0];
const NOWHERE = `${OWN_FOLDER}unsaved`;
const STATIC_FILE = /\.(?:html?|m?js|css|json|png|jpe?g|gif|webp|avif|svg)$/i;

// By URL, and by name in the mirror: [the file's name, the number of its data]. The rest of FILES lies in shards.
const files = new Map(Object.entries(FILES.first));
const urlsByName = new Map([...files].reverse().flatMap(([url, [name]]) => (url === name ? [] : [[name, url]])));
const ownScripts = new Map(); // a promise of the value that each gives
const setAttribute = Element.prototype.setAttribute;
let pageUrl = guard.dataset.url, loadsOpen = 0;

const sitecrawl = (window.sitecrawl = {});
const parsed = (address, base) => (URL.canParse(address, base) ? new URL(address, base) : null);
const isWeb = (url) => /^https?:$/.test(url?.protocol);

// A file's name in the mirror, escaped as names.py does it. Null for a URL that lies outside.
function nameOf(url) {
  if (!url?.href.startsWith(ROOT)) return null;
  const path = url.href.slice(ROOT.length).split(/[?#]/)[0], byte = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return unescape(path).replace(/[^\w.~@/-]/g, byte);
}
const OWN_NAME = nameOf(new URL(OWN_FILE));

// Puts `replacement(native, self, arguments)` in the place of a method.
function wrap(owner, name, replacement) {
  const native = owner[name];
  owner[name] = function (...values) {
    return replacement(native, this, values);
  };
}

// From file://, a script is the only kind of file that a page may read. Each of ours calls `sitecrawl.give`.
function valueOfScript(name) {
  const load = (resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { give: resolve, onerror: reject });
    for (const type of ["load", "error"]) script.addEventListener(type, () => (loadsOpen--, script.remove()));
    setAttribute.call(script, "src", `${OWN_FOLDER}${name}.js`);
    document.documentElement.append(script);
    loadsOpen++;
  };
  if (!ownScripts.has(name)) ownScripts.set(name, new Promise(load));
  return ownScripts.get(name);
}
sitecrawl.give = (value) => document.currentScript.give(value);

function siteLocation() {
  const url = new URL(pageUrl);
  return Object.assign(url, { search: location.search || url.search, hash: location.hash });
}

// The address on the site that a file of the mirror stands for, as far as its name tells.
function urlOfName(name) {
  if (name === OWN_NAME) return siteLocation().href.split("#")[0];
  if (urlsByName.has(name)) return urlsByName.get(name);
  const [folder, ...path] = name.replace(/~[a-z2-7]{12}\b/g, "").split("/"), [host, marks = ""] = folder.split("@");
  const port = marks.match(/\d+/)?.[0];
  return `${marks.startsWith("http") ? "http" : "https"}://${host}${port ? `:${port}` : ""}/${path.join("/").replace(/(^|\/)index\.html$/, "$1")}`;
}

// An address may be one that the export wrote, one of the site's, or one that a script has built on a file's.
function siteUrl(address) {
  const name = nameOf(parsed(address)), url = parsed(address, siteLocation());
  return name ? parsed(url.search + url.hash, urlOfName(name)) : url;
}

// The ways to look an address up, each with what is to follow the file's name.
function keysOf(address) {
  const local = parsed(address, OWN_FILE), url = siteUrl(address);
  const keys = nameOf(local) && !/^[/?]/.test(address) ? [[nameOf(local), local.search + local.hash]] : [];
  if (!isWeb(url)) return keys;
  const path = url.origin + url.pathname;
  keys.push([path + url.search, url.hash]);
  if (STATIC_FILE.test(path)) keys.push([path, url.search + url.hash]);
  // A script may have resolved a rewritten link against the site's address.
  if (url.origin === siteLocation().origin) keys.push([OWN_NAME.split("/")[0] + url.pathname, url.search + url.hash]);
  return keys;
}

// Null if it was not saved, and undefined if only a shard can tell.
function knownFile(address) {
  let isOpen = false;
  for (const [key, rest] of keysOf(address)) {
    const [name, data] = files.get(key) ?? [];
    if (name && (!isOpen || /\.(?:m?js|css)$/.test(name))) return { href: ROOT + name + rest, data };
    isOpen ||= FILES.shards > 0 && !files.has(key);
  }
  return isOpen ? undefined : null;
}

// runtime.py has the same sum.
const shardOf = (key) => [...key].reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) % 1000003, 0) % FILES.shards;

async function findFile(address) {
  for (const [key] of keysOf(address)) {
    if (knownFile(address) !== undefined) break;
    if (!files.has(key)) files.set(key, (await valueOfScript(`files/${shardOf(key)}`).catch(() => ({})))[key]);
  }
  return knownFile(address);
}

// Calls `use` with the file, or with null if it was not saved. It does so at once if it can, so scripts keep their order.
function withFile(address, use) {
  const file = knownFile(address);
  if (file !== undefined) use(file);
  else findFile(address).then(use);
}

// The content of a saved file, as a Blob. It fails as a call does when there is no network.
async function contentOf(address) {
  const file = await findFile(address);
  if (!file) throw new TypeError(`The offline copy does not have ${address}`);
  if (!file.data) return (await nativeFetch(file.href)).blob();
  const [type, encoded] = await valueOfScript(`data/${file.data}`), bytes = atob(encoded);
  return new Blob([new Uint8Array(bytes.length).map((_, place) => bytes.charCodeAt(place))], { type });
}
const nativeFetch = fetch.bind(window);
